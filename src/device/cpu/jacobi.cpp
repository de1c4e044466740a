// Jacobi's method in the round-robin order. A round rotates disjoint pairs, so it can go through the matrix column by
// column, where one rotation at a time would stride across its rows.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "device/cpu/dense.hpp"

namespace dspmv::cpu {
namespace {

struct Rotation {
  Count p;
  Count q;
  double cosine;
  double sine;

  void apply(double& at_p, double& at_q) const {
    const double former = at_p;
    at_p = cosine * former - sine * at_q;
    at_q = sine * former + cosine * at_q;
  }
};

struct Square {
  std::vector<double> elements;
  Count n;

  double& operator()(Count row, Count column) { return elements[column * n + row]; }

  /// The smaller of the two rotations that make entry (p, q) zero.
  Rotation rotation_for(Count p, Count q) {
    const double cotangent = ((*this)(q, q) - (*this)(p, p)) / (2 * (*this)(p, q));  // of twice the angle
    const double tangent = std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::hypot(1.0, cotangent));
    const double cosine = 1 / std::hypot(1.0, tangent);
    return {p, q, cosine, tangent * cosine};
  }

  void rotate_columns(std::span<const Rotation> rotations) {
    for (const Rotation rotation : rotations) {
      for (Count row = 0; row < n; ++row) rotation.apply((*this)(row, rotation.p), (*this)(row, rotation.q));
    }
  }

  void rotate_rows(std::span<const Rotation> rotations) {
    for (Count column = 0; column < n; ++column) {
      for (const Rotation rotation : rotations) {
        rotation.apply((*this)(rotation.p, column), (*this)(rotation.q, column));
      }
    }
  }

  double norm_off_diagonal() {
    double squares = 0;
    for (Count column = 0; column < n; ++column) {
      for (Count row = 0; row < column; ++row) squares += 2 * (*this)(row, column) * (*this)(row, column);
    }
    return std::sqrt(squares);
  }
};

/// Rotates every pair whose entry is not `negligible`.
void sweep(Square& a, Square& vectors, double negligible) {
  std::vector<Count> seats(a.n + a.n % 2);  // with an odd number, whoever faces the extra one rests
  std::iota(seats.begin(), seats.end(), 0);
  for (Count round = 1; round < std::ssize(seats); ++round) {
    std::vector<Rotation> rotations;
    for (std::size_t i = 0; i < seats.size() / 2; ++i) {
      const auto [p, q] = std::minmax(seats[i], seats[seats.size() - 1 - i]);
      if (q < a.n && std::abs(a(p, q)) > negligible) rotations.push_back(a.rotation_for(p, q));
    }
    a.rotate_columns(rotations);
    a.rotate_rows(rotations);
    vectors.rotate_columns(rotations);
    for (const Rotation& rotation : rotations) a(rotation.p, rotation.q) = a(rotation.q, rotation.p) = 0;
    std::rotate(seats.begin() + 1, seats.begin() + 2, seats.end());
  }
}

}  // namespace

Diagonalization jacobi(std::vector<double> a, int n, double tolerance, int most_sweeps) {
  const double goal = tolerance * std::sqrt(std::inner_product(a.begin(), a.end(), a.begin(), 0.0));
  Square vectors{std::vector<double>(a.size()), n};
  Square matrix{std::move(a), n};
  for (Count i = 0; i < n; ++i) vectors(i, i) = 1;

  Diagonalization result;
  for (; result.sweeps < most_sweeps && matrix.norm_off_diagonal() > goal; ++result.sweeps) {
    sweep(matrix, vectors, goal / n);
  }
  result.is_converged = matrix.norm_off_diagonal() <= goal;
  for (Count i = 0; i < n; ++i) result.values.push_back(matrix(i, i));
  result.vectors = std::move(vectors.elements);
  return result;
}

}  // namespace dspmv::cpu
