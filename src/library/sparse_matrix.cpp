#include "dist/complexified.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "library/arguments.hpp"
#include "library/operator_state.hpp"
#include "library/product_plan.hpp"
#include "library/user_rows.hpp"

namespace dspmv {
namespace library {
namespace {

/// The user's array as a Block: in place if the kernels can use it there, and else a copy. An empty one has no address,
/// since OpenCL takes none of the host.
template <typename Element>
class Operand {
 public:
  using T = ScalarOf<std::remove_const_t<Element>>;
  using Value = std::conditional_t<std::is_const_v<Element>, const T, T>;

  Operand(Device& device, std::span<Element> array, int width, bool is_read)
      : device_(device), array_(array.empty() ? std::span<Element>() : array), width_(width) {
    constexpr std::uintptr_t widest_load = 64;
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(array.data()) % (width == 1 ? alignof(T) : widest_load) == 0;
    if (array.empty() || (device.can_address(array.data()) && is_aligned)) return;
    copy_ = {device, std::ssize(array)};
    if (is_read) device.transfer(copy_.data(), array.data(), copy_.bytes());
  }

  [[nodiscard]] Block<Value> block() {
    return {is_in_place() ? reinterpret_cast<Value*>(array_.data()) : copy_.data(), std::ssize(array_) / width_,
            width_};
  }

  [[nodiscard]] bool is_in_place() const { return copy_.empty(); }
  void copy_back() const { device_.transfer(array_.data(), copy_.data(), copy_.bytes()); }

 private:
  Device& device_;
  std::span<Element> array_;
  int width_;
  Buffer<T> copy_;
};

/// Alpha or beta, which all ranks share, for vectors of T.
template <Scalar T>
T factor_of(std::complex<double> given) {
  const Complex<double> number = from_standard(given);
  Wide<T> factor = number.re;
  if constexpr (is_complex<T>) {
    factor = number;
  } else if (number.im != 0) {
    throw SharedError(bad_input("alpha and beta must be real if x and y are, and {} is not", number));
  }
  if (fits<T>(factor)) return static_cast<T>(factor);
  throw SharedError(
      bad_input("alpha and beta must lie in the range of {}, and {} does not", precision_name<T>, factor));
}

template <Number T>
void require_operands(const Operator<ScalarOf<T>>& a, std::span<const T> x, std::span<const T> y, int vectors) {
  if (vectors < 1 || vectors > most_vectors) {
    throw bad_input("a product takes 1 to {} vectors, not {}", most_vectors, vectors);
  }
  require_length("x", x.size(), a.domain(), vectors);
  require_length("y", y.size(), a.range(), vectors);
  constexpr std::less<const T*> precedes;
  if (!x.empty() && !y.empty() && precedes(x.data(), y.data() + y.size()) && precedes(y.data(), x.data() + x.size())) {
    throw bad_input("rank {}: x and y overlap", a.context().comm.rank());
  }
}

/// Collective. Enters the session, and returns the matrix in the orientation that the options name.
template <Number T>
Operator<ScalarOf<T>>& operator_for(const SparseMatrix<T>& a, const MultiplyOptions& options) {
  const auto& [alpha, beta, transpose, vectors, adjoint] = options;
  require_same(session_of(a)->enter().comm, "options",
               {alpha.real(), alpha.imag(), beta.real(), beta.imag(), transpose ? 1.0 : 0.0, 1.0 * vectors,
                adjoint ? 1.0 : 0.0});
  if (transpose && adjoint) throw SharedError(bad_input("transpose excludes adjoint, which is itself a transposition"));
  if (adjoint) return *matrix_of(a).product(Orientation::adjoint);
  return *matrix_of(a).product(transpose ? Orientation::transposed : Orientation::plain);
}

/// Collective.
template <Number T>
void multiply_arrays(Operator<ScalarOf<T>>& a, std::span<const T> x, std::span<T> y, const MultiplyOptions& options) {
  const Context& context = a.context();
  const Epilogue<ScalarOf<T>> epilogue{factor_of<ScalarOf<T>>(options.alpha), factor_of<ScalarOf<T>>(options.beta)};
  auto [in, out] = collectively(context.comm, [&] {
    require_operands<T>(a, x, y, options.vectors);
    return std::pair(Operand(*context.device, x, options.vectors, true),
                     Operand(*context.device, y, options.vectors, epilogue.beta != 0));
  });
  a.multiply(in.block(), out.block(), epilogue);
  if (out.is_in_place() && context.device->hand_back()) return;
  context.synchronize();
  out.copy_back();
}

/// Collective.
template <Number T>
SparseMatrix<T> reflected(const SparseMatrix<T>& a, Orientation orientation) {
  static_cast<void>(session_of(a)->enter());
  return make_matrix(session_of(a), oriented_csr(matrix_of(a).csr(), orientation), matrix_of(a).largest_magnitude());
}

}  // namespace
}  // namespace library

template <Number T>
SparseMatrix<T>::SparseMatrix(const Session& session, Index cols, Integers starts, Integers columns,
                              std::span<const T> values, std::optional<Count> local_cols)
    : SparseMatrix(
          library::make_matrix(library::Access::state_of(session),
                               library::adopt_rows<library::ScalarOf<T>>(library::Access::state_of(session)->enter(),
                                                                         cols, starts, columns, values, local_cols))) {}

template <Number T>
void SparseMatrix<T>::multiply(std::span<const T> x, std::span<T> y, const MultiplyOptions& options) const {
  library::multiply_arrays(library::operator_for(*this, options), x, y, options);
}

template <Number T>
void SparseMatrix<T>::multiply(std::span<const std::complex<T>> x, std::span<std::complex<T>> y,
                               const MultiplyOptions& options) const
  requires std::floating_point<T>
{
  Complexified<T> a(library::operator_for(*this, options));
  library::multiply_arrays(a, x, y, options);
}

template <Number T>
SparseMatrix<T> SparseMatrix<T>::times(const SparseMatrix& b, const TimesOptions& options) const {
  return library::PlanState<T>(*this, b, options).form();
}

template <Number T>
SparseMatrix<T> SparseMatrix<T>::transposed() const {
  return library::reflected(*this, Orientation::transposed);
}

template <Number T>
SparseMatrix<T> SparseMatrix<T>::adjoint() const {
  return library::reflected(*this, Orientation::adjoint);
}

template <Number T>
void SparseMatrix<T>::diagonal(std::span<T> elements) const {
  const Context& context = library::session_of(*this)->enter();
  const auto& a = library::matrix_of(*this).csr();
  library::Operand out = collectively(context.comm, [&] {
    library::require_length("the diagonal", elements.size(), a.rows());
    return library::Operand(*context.device, elements, 1, false);
  });
  context.device->copy(out.block().data, diagonal_of(a).view().data, std::ssize(elements) * size_of<T>);
  context.synchronize();
  out.copy_back();
}

template <Number T>
Count SparseMatrix<T>::entries() const {
  return library::matrix_of(*this).entries();
}

template <Number T>
LocalCsr<T> SparseMatrix<T>::local_csr() const {
  const auto& a = library::matrix_of(*this).csr();
  auto rows = download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows});
  return {std::move(rows.starts), std::move(rows.columns), library::to_numbers<T>(std::move(rows.values))};
}

DSPMV_INSTANTIATE_FOR_NUMBERS(SparseMatrix);

}  // namespace dspmv
