#include "solvers/krylov/dense_matrix.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace dspmv {
namespace {

Decomposition eigenpairs(const DenseMatrix& a) {
  const Eigen::SelfAdjointEigenSolver<DenseMatrix> solver(DenseMatrix(a.transpose()));
  if (solver.info() != Eigen::Success) throw failure("the small eigenproblem of {} rows did not converge", a.rows());
  return {solver.eigenvalues(), solver.eigenvectors(), solver.eigenvectors()};
}

/// The eigenvectors of A^T A have lost the digits of small values, but leave Jacobi's method little to do.
Decomposition singular_triplets(const DenseMatrix& a) {
  const DenseMatrix guess = eigenpairs(a.transpose() * a).right.rowwise().reverse();
  const Eigen::HouseholderQR<DenseMatrix> qr(DenseMatrix(a * guess));
  const Eigen::JacobiSVD<DenseMatrix, Eigen::NoQRPreconditioner> svd(
      DenseMatrix(qr.matrixQR().triangularView<Eigen::Upper>()), Eigen::ComputeFullU | Eigen::ComputeFullV);
  return {svd.singularValues(), guess * svd.matrixV(), qr.householderQ() * svd.matrixU()};
}

}  // namespace

Eigen::VectorXd least_singular_vector(const DenseMatrix& a) {
  constexpr int steps = 3;  // of inverse iteration; where they are too few, many vectors are nearly as good
  DenseMatrix r = Eigen::HouseholderQR<DenseMatrix>(a).matrixQR().topRows(a.cols());
  const double least_pivot = 1e-30 * a.norm();
  for (double& pivot : r.diagonal()) pivot = std::copysign(std::max(std::abs(pivot), least_pivot), pivot);
  Eigen::VectorXd x = Eigen::VectorXd::Ones(a.cols());
  for (int step = 0; step < steps; ++step) {
    x = r.triangularView<Eigen::Upper>().transpose().solve(x).normalized();
    x = r.triangularView<Eigen::Upper>().solve(x).normalized();
  }
  return x;
}

void Decomposition::reorder(const std::vector<int>& order) {
  *this = {values(order), right(Eigen::indexing::all, order), left(Eigen::indexing::all, order)};
}

Decomposition decompose(const Comm& comm, const DenseMatrix& a, int sides) {
  const Count n = a.rows();
  Decomposition result{Eigen::VectorXd(n), DenseMatrix(n, n), DenseMatrix(n, n)};
  on_root(comm, [&] {
    if (!a.allFinite()) throw failure("a product with the matrix overflowed or is not a number");
    result = sides == 1 ? eigenpairs(a) : singular_triplets(a);
  });
  comm.broadcast_each(std::span(result.values.data(), n));
  comm.broadcast_each(std::span(result.right.data(), n * n));
  comm.broadcast_each(std::span(result.left.data(), n * n));
  return result;
}

}  // namespace dspmv
