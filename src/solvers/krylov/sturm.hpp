#pragma once

#include <cmath>

#include "core/types.hpp"

namespace dspmv {

/// That a random vector has so small a part along an eigenvector that a search rules it out. A complex part is that
/// small only if its real and imaginary parts both are, which has about the square of this chance.
inline constexpr double chance_of_a_miss = 1e-6;

/// The logarithm of the factor by which a search must magnify a part of a random vector to rule it out.
inline double growth_to_rule_out(Index dimension) {
  return std::log(std::sqrt(static_cast<double>(dimension)) / chance_of_a_miss);
}

/// What the Lanczos coefficients of a random vector say of the eigenvalues beyond a bar.
///
/// Each Lanczos vector is a polynomial in A times the first. If the polynomials change sign at the bar, a Ritz value
/// has passed it, and so there is an eigenvalue beyond it. If not, an eigenvector beyond the bar has at least their
/// value there times its first part in the last vector. That has length 1, so the first part must have been minute.
class SturmSequence {
 public:
  SturmSequence(double bar, Index dimension) : bar_(bar), growth_left_(growth_to_rule_out(dimension)) {}

  /// beta v' = (A - alpha) v - what lies along the vector before v. Both are real for any Hermitian A.
  void add(double alpha, double beta) {
    if (is_passed() || is_ruled_out()) return;
    pivot_ = bar_ - alpha - (beta_ == 0 ? 0 : beta_ * beta_ / pivot_);
    beta_ = beta;
    if (!is_passed()) growth_left_ -= std::log(pivot_ / beta);
  }

  /// The last of the LDL^T factors of bar - T, where T is the tridiagonal matrix of the coefficients.
  [[nodiscard]] double pivot() const { return pivot_; }

  [[nodiscard]] bool is_passed() const { return pivot_ <= 0; }
  [[nodiscard]] bool is_ruled_out() const { return growth_left_ <= 0; }

  void list_fields(auto& visit) { visit("bar", bar_, "growth_left", growth_left_, "pivot", pivot_, "beta", beta_); }

 private:
  double bar_;
  double growth_left_;  ///< A logarithm.
  double pivot_ = 1;
  double beta_ = 0;
};

}  // namespace dspmv
