#include "dist/matrix/row_transfer.hpp"
#include "library/arguments.hpp"
#include "library/operator_state.hpp"
#include "library/product_plan.hpp"
#include "library/user_rows.hpp"

namespace dspmv {
namespace library {
namespace {

/// The user's array as a Block: in place if the kernels can use it there, and else a copy.
template <typename T>
class Operand {
 public:
  Operand(Device& device, std::span<T> array, int width, bool is_read) : device_(device), array_(array), width_(width) {
    constexpr std::uintptr_t widest_load = 64;
    const bool is_aligned = width == 1 || reinterpret_cast<std::uintptr_t>(array.data()) % widest_load == 0;
    if (array.empty() || (device.can_address(array.data()) && is_aligned)) return;
    copy_ = {device, std::ssize(array)};
    if (is_read) device.transfer(copy_.data(), array.data(), copy_.bytes());
  }

  [[nodiscard]] Block<T> block() {
    return {copy_.empty() ? array_.data() : copy_.data(), std::ssize(array_) / width_, width_};
  }

  [[nodiscard]] bool is_in_place() const { return copy_.empty(); }
  void copy_back() const { device_.transfer(array_.data(), copy_.data(), copy_.bytes()); }

 private:
  Device& device_;
  std::span<T> array_;
  int width_;
  Buffer<std::remove_const_t<T>> copy_;
};

template <Scalar T>
void require_operands(const Operator<T>& a, std::span<const T> x, std::span<const T> y,
                      const MultiplyOptions& options) {
  if (options.vectors < 1 || options.vectors > most_vectors) {
    throw bad_input("a product takes 1 to {} vectors, not {}", most_vectors, options.vectors);
  }
  for (const double factor : {options.alpha, options.beta}) {
    if (!fits<T>(factor)) {
      throw bad_input("alpha and beta must lie in the range of {}, and {} does not", precision_name<T>, factor);
    }
  }
  require_length("x", x.size(), a.domain(), options.vectors);
  require_length("y", y.size(), a.range(), options.vectors);
  constexpr std::less<const T*> precedes;
  if (!x.empty() && !y.empty() && precedes(x.data(), y.data() + y.size()) && precedes(y.data(), x.data() + x.size())) {
    throw bad_input("rank {}: x and y overlap", a.context().comm.rank());
  }
}

}  // namespace
}  // namespace library

template <Scalar T>
SparseMatrix<T>::SparseMatrix(const Session& session, Index cols, Integers starts, Integers columns,
                              std::span<const T> values, std::optional<Count> local_cols)
    : SparseMatrix(library::make_matrix(library::Access::state_of(session),
                                        library::adopt_rows(library::Access::state_of(session)->enter(), cols, starts,
                                                            columns, values, local_cols))) {}

template <Scalar T>
void SparseMatrix<T>::multiply(std::span<const T> x, std::span<T> y, const MultiplyOptions& options) const {
  const Context& context = library::session_of(*this)->enter();
  library::require_same(context.comm, "options",
                        {options.alpha, options.beta, options.transpose ? 1.0 : 0.0, 1.0 * options.vectors});
  Operator<T>& a = *library::matrix_of(*this).product(options.transpose ? Orientation::transposed : Orientation::plain);
  auto [in, out] = collectively(context.comm, [&] {
    library::require_operands<T>(a, x, y, options);
    return std::pair(library::Operand(*context.device, x, options.vectors, true),
                     library::Operand(*context.device, y, options.vectors, options.beta != 0));
  });
  a.multiply(in.block(), out.block(), {static_cast<T>(options.alpha), static_cast<T>(options.beta)});
  if (out.is_in_place() && context.device->hand_back()) return;
  context.synchronize();
  out.copy_back();
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::times(const SparseMatrix& b, const TimesOptions& options) const {
  return library::PlanState<T>(*this, b, options).form();
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::transposed() const {
  static_cast<void>(library::session_of(*this)->enter());
  const StoredMatrix<T>& a = library::matrix_of(*this);
  return library::make_matrix(library::session_of(*this), transposed_csr(a.csr()), a.largest_magnitude());
}

template <Scalar T>
void SparseMatrix<T>::diagonal(std::span<T> elements) const {
  const Context& context = library::session_of(*this)->enter();
  const DistributedCsr<T>& a = library::matrix_of(*this).csr();
  library::Operand out = collectively(context.comm, [&] {
    library::require_length("the diagonal", elements.size(), a.rows());
    return library::Operand(*context.device, elements, 1, false);
  });
  context.device->copy(out.block().data, diagonal_of(a).view().data, std::ssize(elements) * size_of<T>);
  context.synchronize();
  out.copy_back();
}

template <Scalar T>
Count SparseMatrix<T>::entries() const {
  return library::matrix_of(*this).entries();
}

template <Scalar T>
LocalCsr<T> SparseMatrix<T>::local_csr() const {
  const DistributedCsr<T>& a = library::matrix_of(*this).csr();
  GlobalCsr rows = download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows});
  return {std::move(rows.starts), std::move(rows.columns), {rows.values.begin(), rows.values.end()}};
}

DSPMV_INSTANTIATE_CLASS(SparseMatrix);

}  // namespace dspmv
