#include "solvers/direct/factorization.hpp"

namespace dspmv {
namespace {

/// Collective. Otherwise rows should be matched with columns. A weak diagonal delays pivots, which can fill the factors
/// completely, and without the scales from a matching a small row passes for a null pivot.
template <WideScalar V>
bool has_strong_diagonal(const Layout& rows, const Triplets<V>& entries) {
  double largest = 0;
  for (const V& value : entries.values) largest = std::max(largest, magnitude(value));
  const double bar = 1e-4 * rows.comm().max(largest);
  Count strong = 0;
  for (std::size_t k = 0; k < entries.values.size(); ++k) {
    if (entries.rows[k] == entries.columns[k] && magnitude(entries.values[k]) > bar) ++strong;
  }
  return rows.comm().sum(strong) == rows.total();
}

/// Collective.
template <Scalar T>
MumpsMatrix<Wide<T>> matrix_for_mumps(const DistributedCsr<T>& a, bool is_hermitian) {
  const Comm& comm = a.context->comm;
  MumpsMatrix<Wide<T>> matrix{static_cast<int>(a.rows().total()), is_hermitian && !is_complex<T>};
  Triplets<Wide<T>>& entries = matrix.entries;
  for_each_nonzero(a, [&](const Entry<Wide<T>>& entry) { matrix.add(entry.row, entry.col, entry.value); });
  matrix.is_on_root = !has_strong_diagonal(a.rows(), entries);
  if (!matrix.is_on_root) return matrix;
  entries = {gather_stretches(comm, entries.rows), gather_stretches(comm, entries.columns),
             gather_stretches(comm, entries.values)};
  if (entries.values.empty()) entries = {{1}, {1}, {0}};  // MUMPS wants at least one
  return matrix;
}

/// Collective.
template <Scalar T>
MatrixOutline outline_of_square(const DistributedCsr<T>& a) {
  const auto [rows, cols] = a.shape();
  if (rows != cols) throw SharedError(bad_input("the direct method needs a square matrix, not {} x {}", rows, cols));
  return outline_of(a);
}

}  // namespace

template <Scalar T>
Factorization<T>::Factorization(const DistributedCsr<T>& a, bool is_hermitian)
    : Operator<T>(*a.context, a.rows(), a.rows()),
      factors_(a.context->comm, outline_of_square(a), [&] { return matrix_for_mumps(a, is_hermitian); }) {}

template <Scalar T>
void Factorization<T>::multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) {
  multiply_on_hosts(this->context(), x, y, epilogue,
                    [&](std::vector<Wide<T>> b) { return factors_.solve(std::move(b), x.width); });
}

DSPMV_INSTANTIATE_CLASS(Factorization);

}  // namespace dspmv
