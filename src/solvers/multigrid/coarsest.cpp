#include "solvers/multigrid/coarsest.hpp"

#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {
namespace {

/// On every rank.
template <Scalar T>
DenseMatrix<Wide<T>> scaled_matrix(const DistributedCsr<T>& a, const std::vector<T>& scales) {
  using V = Wide<T>;
  const Comm& comm = a.context->comm;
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

/// A scaled matrix that is not Hermitian may have huge entries. The similarity with these factors moves all the scaling
/// to its rows, whose lengths are then near 1.
template <Scalar T>
Eigen::VectorXd row_units(const std::vector<T>& scales) {
  Eigen::ArrayXd units(scales.size());
  std::ranges::transform(scales, units.begin(), [](T scale) { return magnitude(Wide<T>(scale)); });
  const double largest = units.maxCoeff();
  const double middle = std::sqrt(largest) * std::sqrt((units > 0).select(units, largest).minCoeff());
  return (units > 0).select(units / middle, 1);
}

/// A square matrix that every rank has, spread as `a` is.
template <Scalar T>
DistributedCsr<Single<T>> spread_like(const DistributedCsr<T>& a, const DenseMatrix<Wide<T>>& whole) {
  const Range own = a.rows().owned();
  const Index size = own.size() > 0 ? whole.cols() : 0;
  Csr<Single<T>> rows{size};
  for (Index row = own.begin; row < own.end; ++row) {
    for (Index col = 0; col < size; ++col) {
      rows.columns.push_back(static_cast<LocalIndex>(col));
      rows.values.push_back(static_cast<Single<T>>(from_standard(whole(row, col))));
    }
    rows.starts.push_back(std::ssize(rows.columns));
  }
  std::vector<Index> ghosts;
  for (Index col = 0; col < size; ++col) {
    if (!own.contains(col)) ghosts.push_back(col);
  }
  return {a.context, std::make_shared<Distribution>(a.rows(), a.rows(), ColumnMap(own, std::move(ghosts))),
          DeviceCsr<Single<T>>(a.device(), rows)};
}

}  // namespace

template <Scalar T>
PseudoInverse<Single<T>> pseudo_inverse(const Level<T>& level, bool keeps_signs) {
  const DistributedCsr<T>& a = level.a;
  const Comm& comm = a.context->comm;
  std::vector<T> scales = comm.concatenate(download(a.device(), level.scales.view()));
  if (!keeps_signs) std::ranges::transform(scales, scales.begin(), [](T scale) { return magnitude(scale); });
  const DenseMatrix<Wide<T>> whole = scaled_matrix(a, scales);
  // The eigenvectors of a Hermitian matrix serve as well, and take a quarter of the time.
  const bool is_hermitian =
      !keeps_signs || comm.broadcast(whole.isApprox(whole.adjoint(), 1 / most_rounding_growth<T>));
  const Eigen::VectorXd units = is_hermitian ? Eigen::VectorXd::Ones(whole.rows()) : row_units(scales);
  const Eigen::VectorXd inverse_units = units.cwiseInverse();
  const Decomposition<Wide<T>> svd =
      decompose<Wide<T>>(comm, units.asDiagonal() * whole * inverse_units.asDiagonal(), is_hermitian ? 1 : 2);

  // Each direction has the rounding errors of the rows that it lies in.
  std::vector<double> growths = comm.concatenate(download(a.device(), level.growths.view()));
  growths.resize(whole.rows());
  const Eigen::ArrayXd noise =
      (svd.right.cwiseAbs2().transpose() * Eigen::VectorXd::Map(growths.data(), whole.rows()).cwiseMax(1)) /
      most_rounding_growth<T>;
  const Eigen::ArrayXd sizes = svd.values.array().abs();
  const Eigen::VectorXd roots = (sizes > noise).select(sizes.rsqrt(), 0);
  const Eigen::VectorXd signed_roots = keeps_signs ? Eigen::VectorXd(roots.array() * svd.values.array().sign()) : roots;
  return collectively(comm, [&]() -> PseudoInverse<Single<T>> {
    return {spread_like(a, inverse_units.asDiagonal() * svd.right * signed_roots.asDiagonal()),
            spread_like(a, roots.asDiagonal() * svd.left.adjoint() * units.asDiagonal())};
  });
}

DSPMV_INSTANTIATE(pseudo_inverse);

}  // namespace dspmv
