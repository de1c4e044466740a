#include "solvers/multigrid/coarsest.hpp"

#include <Eigen/QR>

#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {
namespace {

/// On every rank.
template <Scalar T>
DenseMatrix<Wide<T>> scaled_matrix(const Level<T>& level) {
  using V = Wide<T>;
  const DistributedCsr<T>& a = level.a;
  const Comm& comm = a.context->comm;
  const std::vector<T> scales = comm.concatenate(download(a.device(), level.scales.view()));
  const std::vector<Count> starts = download(a.device(), a.local.starts.view());
  const std::vector<LocalIndex> columns = download(a.device(), a.local.columns.view());
  const std::vector<T> values = download(a.device(), a.local.values.view());
  std::vector<Entry<V>> mine;
  for (Index i = 0; i < a.local.rows; ++i) {
    for (Count k = starts[i]; k < starts[i + 1]; ++k) {
      const Index row = a.rows().owned().begin + i;
      const Index col = a.map().global(columns[k]);
      mine.push_back({row, col, V(scales[row]) * magnitude(V(scales[col])) * V(values[k])});
    }
  }
  DenseMatrix<V> whole = DenseMatrix<V>::Zero(a.shape().rows, a.shape().cols);
  for (const auto& [row, col, value] : comm.concatenate(mine)) whole(row, col) = *as_standard(&value);
  return whole;
}

/// Of a matrix whose norm is near 1, or that is nothing but `noise`.
template <WideScalar V>
DenseMatrix<V> pseudo_inverse(const DenseMatrix<V>& a, double noise) {
  const double largest = a.colwise().norm().maxCoeff();
  if (!(largest > noise)) return DenseMatrix<V>::Zero(a.rows(), a.cols());
  Eigen::CompleteOrthogonalDecomposition<DenseMatrix<V>> factors;
  return factors.setThreshold(noise / largest).compute(a).pseudoInverse();
}

}  // namespace

template <Scalar T>
DistributedCsr<Single<T>> dense_inverse(const Level<T>& level) {
  const DistributedCsr<T>& a = level.a;
  const Comm& comm = a.context->comm;
  const DenseMatrix<Wide<T>> whole = scaled_matrix(level);
  const std::vector<double> growths = download(a.device(), level.growths.view());
  const double growth = comm.max(growths.empty() ? 1 : std::ranges::max(growths));
  return collectively(comm, [&]() -> DistributedCsr<Single<T>> {
    const Range own = a.rows().owned();
    const Index size = own.size() > 0 ? whole.rows() : 0;
    constexpr double single_noise = 1e-6;  // a larger inverse would drown the other directions in the cycle's rounding
    const DenseMatrix<Wide<T>> inverse =
        size > 0 ? pseudo_inverse<Wide<T>>(whole, std::max(single_noise, growth / most_growth<T>)) : whole;
    Csr<Single<T>> rows{size};
    for (Index row = own.begin; row < own.end; ++row) {
      for (Index col = 0; col < size; ++col) {
        rows.columns.push_back(static_cast<LocalIndex>(col));
        rows.values.push_back(static_cast<Single<T>>(from_standard(inverse(row, col))));
      }
      rows.starts.push_back(std::ssize(rows.columns));
    }
    std::vector<Index> ghosts;
    for (Index col = 0; col < size; ++col) {
      if (!own.contains(col)) ghosts.push_back(col);
    }
    return {a.context, std::make_shared<Distribution>(a.rows(), a.rows(), ColumnMap(own, std::move(ghosts))),
            DeviceCsr<Single<T>>(a.device(), rows)};
  });
}

DSPMV_INSTANTIATE(dense_inverse);

}  // namespace dspmv
