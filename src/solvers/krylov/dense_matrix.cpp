#include "solvers/krylov/dense_matrix.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace dspmv {
namespace {

template <WideScalar V>
Decomposition<V> eigenpairs(const DenseMatrix<V>& a) {
  const Eigen::SelfAdjointEigenSolver<DenseMatrix<V>> solver(DenseMatrix<V>(a.adjoint()));
  if (solver.info() != Eigen::Success) throw failure("the small eigenproblem of {} rows did not converge", a.rows());
  return {solver.eigenvalues(), solver.eigenvectors(), solver.eigenvectors()};
}

/// The eigenvectors of A^H A have lost the digits of small values, but leave Jacobi's method little to do.
template <WideScalar V>
Decomposition<V> singular_triplets(const DenseMatrix<V>& a) {
  const DenseMatrix<V> guess = eigenpairs<V>(a.adjoint() * a).right.rowwise().reverse();
  const Eigen::HouseholderQR<DenseMatrix<V>> qr(DenseMatrix<V>(a * guess));
  const Eigen::JacobiSVD<DenseMatrix<V>, Eigen::NoQRPreconditioner> svd(
      DenseMatrix<V>(qr.matrixQR().template triangularView<Eigen::Upper>()), Eigen::ComputeFullU | Eigen::ComputeFullV);
  return {svd.singularValues(), guess * svd.matrixV(), qr.householderQ() * svd.matrixU()};
}

}  // namespace

template <WideScalar V>
DenseVector<V> least_singular_vector(const DenseMatrix<V>& a) {
  constexpr int steps = 3;  // of inverse iteration; where they are too few, many vectors are nearly as good
  DenseMatrix<V> r = Eigen::HouseholderQR<DenseMatrix<V>>(a).matrixQR().topRows(a.cols());
  const double least_pivot = 1e-30 * a.norm();
  for (Standard<V>& pivot : r.diagonal()) pivot = phase_of(pivot) * std::max(std::abs(pivot), least_pivot);
  DenseVector<V> x = DenseVector<V>::Ones(a.cols());
  for (int step = 0; step < steps; ++step) {
    x = r.template triangularView<Eigen::Upper>().adjoint().solve(x).normalized();
    x = r.template triangularView<Eigen::Upper>().solve(x).normalized();
  }
  return x;
}

template <WideScalar V>
Decomposition<V> decompose(const Comm& comm, const DenseMatrix<V>& a, int sides) {
  const Count n = a.rows();
  Decomposition<V> result{Eigen::VectorXd(n), DenseMatrix<V>(n, n), DenseMatrix<V>(n, n)};
  on_root(comm, [&] {
    if (!a.allFinite()) throw failure("a product with the matrix overflowed or is not a number");
    result = sides == 1 ? eigenpairs<V>(a) : singular_triplets<V>(a);
  });
  comm.broadcast_each(std::span(result.values.data(), n));
  for (DenseMatrix<V>* vectors : {&result.right, &result.left}) share_from_root(comm, *vectors);
  return result;
}

DSPMV_INSTANTIATE_WIDE(least_singular_vector);
DSPMV_INSTANTIATE_WIDE(decompose);

}  // namespace dspmv
