// Jacobi's method in the round-robin order. A round rotates disjoint pairs, so it can go through the matrix column by
// column, where one rotation at a time would stride across its rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include <Eigen/Core>
#include <Eigen/Jacobi>

#include "device/cpu/dense.hpp"

namespace dspmv::cpu {
namespace {

using Square = Eigen::Map<Eigen::MatrixXd>;

struct Rotation {
  Count p;
  Count q;
  Eigen::JacobiRotation<double> angle{};

  /// To one column's elements of the two rows, for which Eigen's applyOnTheLeft is too slow to start.
  void apply(double& at_p, double& at_q) const {
    std::tie(at_p, at_q) = std::pair(angle.c() * at_p - angle.s() * at_q, angle.s() * at_p + angle.c() * at_q);
  }
};

double norm_off_diagonal(const Square& a) {
  double squares = 0;
  for (Count column = 1; column < a.cols(); ++column) squares += 2 * a.col(column).head(column).squaredNorm();
  return std::sqrt(squares);
}

/// Rotates every pair whose entry is not `negligible`.
void sweep(Square& a, Square& vectors, double negligible) {
  std::vector<Count> seats(a.cols() + a.cols() % 2);  // with an odd number, whoever faces the extra one rests
  std::iota(seats.begin(), seats.end(), 0);
  for (Count round = 1; round < std::ssize(seats); ++round) {
    std::vector<Rotation> rotations;
    for (std::size_t i = 0; i < seats.size() / 2; ++i) {
      const auto [p, q] = std::minmax(seats[i], seats[seats.size() - 1 - i]);
      if (q < a.cols() && std::abs(a(p, q)) > negligible) {
        rotations.emplace_back(Rotation{p, q}).angle.makeJacobi(a, p, q);
      }
    }
    for (const auto& [p, q, angle] : rotations) {
      a.applyOnTheRight(p, q, angle);
      vectors.applyOnTheRight(p, q, angle);
    }
    for (auto column : a.colwise()) {
      for (const Rotation& rotation : rotations) rotation.apply(column[rotation.p], column[rotation.q]);
    }
    for (const auto& [p, q, angle] : rotations) a(p, q) = a(q, p) = 0;
    std::rotate(seats.begin() + 1, seats.begin() + 2, seats.end());
  }
}

}  // namespace

Diagonalization jacobi(std::vector<double> a, int n, double tolerance, int most_sweeps) {
  Diagonalization result{.values = std::vector<double>(n), .vectors = std::vector<double>(a.size())};
  Square matrix(a.data(), n, n);
  Square vectors(result.vectors.data(), n, n);
  vectors.setIdentity();

  const double goal = tolerance * matrix.norm();
  for (; result.sweeps < most_sweeps && norm_off_diagonal(matrix) > goal; ++result.sweeps) {
    sweep(matrix, vectors, goal / n);
  }
  result.is_converged = norm_off_diagonal(matrix) <= goal;
  Eigen::VectorXd::Map(result.values.data(), n) = matrix.diagonal();
  return result;
}

}  // namespace dspmv::cpu
