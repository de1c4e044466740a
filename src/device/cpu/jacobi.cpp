// Jacobi's method in the round-robin order. A round rotates disjoint pairs, so it can go through the matrix column by
// column, where one rotation at a time would stride across its rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include <Eigen/Core>
#include <Eigen/Jacobi>

#include "core/standard.hpp"
#include "device/cpu/dense.hpp"

namespace dspmv::cpu {
namespace {

template <typename Number>
using Square = Eigen::Map<Eigen::MatrixX<Number>>;

template <typename Number>
struct Rotation {
  Count p;
  Count q;
  Eigen::JacobiRotation<Number> angle{};

  /// Its adjoint, to one column's elements of the two rows, for which Eigen's applyOnTheLeft is too slow to start.
  void apply(Number& at_p, Number& at_q) const {
    const double c = std::real(angle.c());
    const Number s = angle.s();
    std::tie(at_p, at_q) = std::pair((c * at_p) - (Eigen::numext::conj(s) * at_q), (s * at_p) + (c * at_q));
  }
};

template <typename Number>
double norm_off_diagonal(const Square<Number>& a) {
  double squares = 0;
  for (Count column = 1; column < a.cols(); ++column) squares += 2 * a.col(column).head(column).squaredNorm();
  return std::sqrt(squares);
}

/// Rotates every pair whose entry is not `negligible`.
template <typename Number>
void sweep(Square<Number>& a, Square<Number>& vectors, double negligible) {
  std::vector<Count> seats(a.cols() + a.cols() % 2);  // with an odd number, whoever faces the extra one rests
  std::iota(seats.begin(), seats.end(), 0);
  for (Count round = 1; round < std::ssize(seats); ++round) {
    std::vector<Rotation<Number>> rotations;
    for (std::size_t i = 0; i < seats.size() / 2; ++i) {
      const auto [p, q] = std::minmax(seats[i], seats[seats.size() - 1 - i]);
      if (q < a.cols() && std::abs(a(p, q)) > negligible) {
        rotations.emplace_back(Rotation<Number>{p, q}).angle.makeJacobi(a, p, q);
      }
    }
    for (const auto& [p, q, angle] : rotations) {
      a.applyOnTheRight(p, q, angle);
      vectors.applyOnTheRight(p, q, angle);
    }
    for (auto column : a.colwise()) {
      for (const Rotation<Number>& rotation : rotations) rotation.apply(column[rotation.p], column[rotation.q]);
    }
    for (const auto& [p, q, angle] : rotations) a(p, q) = a(q, p) = 0;
    std::rotate(seats.begin() + 1, seats.begin() + 2, seats.end());
  }
}

}  // namespace

template <WideScalar V>
Diagonalization<V> jacobi(std::vector<V> a, int n, double tolerance, int most_sweeps) {
  Diagonalization<V> result{.values = std::vector<double>(n), .vectors = std::vector<V>(a.size())};
  Square<Standard<V>> matrix(as_standard(a.data()), n, n);
  Square<Standard<V>> vectors(as_standard(result.vectors.data()), n, n);
  vectors.setIdentity();

  const double goal = tolerance * matrix.norm();
  for (; result.sweeps < most_sweeps && norm_off_diagonal(matrix) > goal; ++result.sweeps) {
    sweep(matrix, vectors, goal / n);
  }
  result.is_converged = norm_off_diagonal(matrix) <= goal;
  Eigen::VectorXd::Map(result.values.data(), n) = matrix.diagonal().real();
  return result;
}

DSPMV_INSTANTIATE_WIDE(jacobi);

}  // namespace dspmv::cpu
