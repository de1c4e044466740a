#include <cmath>

#include "dist/matrix/matrix.hpp"
#include "dist/matrix/transforms.hpp"
#include "dist/spgemm/evaluate.hpp"
#include "library/arguments.hpp"
#include "library/map.hpp"

namespace dspmv {
namespace library {
namespace {

/// The hosts keep the rows, from which each orientation is put on the devices when it is first used.
template <Scalar T>
class MatrixMap final : public Map<T> {
 public:
  /// Collective.
  MatrixMap(const std::shared_ptr<Ranks>& ranks, DistributedRows a, const Layout& cols)
      : Map<T>(ranks, {cols.comm(), a.partition}, cols),
        stored_(std::move(a)),
        entries_(cols.comm().sum(stored_.local.entries())) {}

  [[nodiscard]] const DistributedRows& stored() const { return stored_; }
  [[nodiscard]] Count entries() const { return entries_; }

  Operator<T>& plain() override { return built(plain_, Orientation::plain); }
  Operator<T>& transposed() override { return built(transposed_, Orientation::transposed); }

  void require_symmetric_entries() const override {
    const std::optional<Entry> worst = find_asymmetry(this->rows().comm(), stored_, symmetry_tolerance<T>, false);
    if (!worst) return;
    throw SharedError(bad_input("the matrix is not symmetric: {}", describe_asymmetry(*worst)));
  }

 private:
  Operator<T>& built(std::optional<Matrix<T>>& matrix, Orientation orientation) {
    if (matrix) return *matrix;
    PhaseClock clock;
    return matrix.emplace(this->ranks()->context(), split_by<T>(stored_, this->rows(), this->cols()), orientation,
                          Format::automatic, clock);
  }

  DistributedRows stored_;
  Count entries_;
  std::optional<Matrix<T>> plain_;
  std::optional<Matrix<T>> transposed_;
};

template <Scalar T>
MatrixMap<T>& matrix_of(const SparseMatrix<T>& a) {
  return dynamic_cast<MatrixMap<T>&>(map_of(a));
}

/// Collective.
template <Scalar T>
std::shared_ptr<Map<T>> map_from(const std::shared_ptr<Ranks>& ranks, Index cols, Integers starts, Integers columns,
                                 std::span<const T> values, std::optional<Count> local_cols) {
  const Context& context = ranks->enter();
  const Comm& comm = context.comm;
  require_same(comm, "numbers of columns; give that of the whole matrix", {static_cast<double>(cols)});
  require_same(comm, "arguments: only one has local_cols", {local_cols ? 1.0 : 0.0});
  GlobalCsr local = collectively(comm, [&] { return rows_from(context, cols, starts, columns, values); });
  const Partition rows = layout_of(comm, local.rows(), "rows").partition();
  const Count usual_cols = column_partition(rows, cols).range(comm.rank()).size();
  const Layout domain = layout_of(comm, local_cols.value_or(usual_cols), "columns");
  if (domain.total() != cols) {
    throw SharedError(bad_input("local_cols add up to {}, but the matrix has {} columns", domain.total(), cols));
  }
  return std::make_shared<MatrixMap<T>>(ranks, DistributedRows{rows, std::move(local)}, domain);
}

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
    : SparseMatrix(library::map_from(library::Access::state_of(session), cols, starts, columns, values, local_cols)) {}

template <Scalar T>
void SparseMatrix<T>::multiply(std::span<const T> x, std::span<T> y, const MultiplyOptions& options) const {
  library::Map<T>& map = library::map_of(*this);
  const Context& context = map.ranks()->enter();
  library::require_same(context.comm, "options",
                        {options.alpha, options.beta, options.transpose ? 1.0 : 0.0, 1.0 * options.vectors});
  Operator<T>& a = options.transpose ? map.transposed() : map.plain();
  auto [in, out] = collectively(context.comm, [&] {
    library::require_operands<T>(a, x, y, options);
    return std::pair(library::Operand(*context.device, x, options.vectors, true),
                     library::Operand(*context.device, y, options.vectors, options.beta != 0));
  });
  a.multiply(in.block(), out.block(), {static_cast<T>(options.alpha), static_cast<T>(options.beta)});
  context.synchronize();
  out.copy_back();
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::times(const SparseMatrix& b, const TimesOptions& options) const {
  const library::MatrixMap<T>& left = library::matrix_of(*this);
  const library::MatrixMap<T>& right = library::matrix_of(b);
  const Context& context = left.ranks()->enter();
  if (left.ranks() != right.ranks()) throw SharedError(bad_input("the factors belong to different sessions"));
  collectively(context.comm, [&] {
    const auto memory = options.memory.value_or(1);
    if (memory < 1) throw bad_input("memory must be positive, unlike {}", memory);
  });
  const ProductSettings settings{Balance::rows, options.deterministic ? SumOrder::fixed : SumOrder::fastest};
  return SparseMatrix(std::make_shared<library::MatrixMap<T>>(
      left.ranks(), dspmv::multiply<T>(context, {&left.stored(), &right.stored()}, settings, options.memory),
      right.cols()));
}

template <Scalar T>
SparseMatrix<T> SparseMatrix<T>::transposed() const {
  const library::MatrixMap<T>& a = library::matrix_of(*this);
  return SparseMatrix(std::make_shared<library::MatrixMap<T>>(
      a.ranks(), transpose(a.ranks()->enter().comm, a.stored(), a.cols().partition()), a.rows()));
}

template <Scalar T>
Count SparseMatrix<T>::entries() const {
  return library::matrix_of(*this).entries();
}

template <Scalar T>
LocalCsr<T> SparseMatrix<T>::local_csr() const {
  const GlobalCsr& rows = library::matrix_of(*this).stored().local;
  return {rows.starts, rows.columns, {rows.values.begin(), rows.values.end()}};
}

DSPMV_INSTANTIATE_CLASS(SparseMatrix);

}  // namespace dspmv
