#pragma once

#include <algorithm>
#include <complex>
#include <limits>
#include <span>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// The border of a region of the complex plane: a circle, or without a radius the vertical line through `center`.
struct Border {
  std::complex<double> center;
  double radius = 0;

  [[nodiscard]] std::complex<double> nearest_to(std::complex<double> z) const {
    if (radius == 0) return {center.real(), z.imag()};
    return center + std::polar(radius, std::arg(z - center));
  }
};

/// The last Arnoldi vector is p(A) v, where v is the first. The roots of p are the Ritz values, with those that
/// restarts have discarded. Since that vector has length 1, the part of v along a left eigenvector is at most
/// 1 / |p(value)|. So where p is large, a random v leaves no room for an eigenvalue.
class ResidualPolynomial {
 public:
  using Number = std::complex<double>;

  /// For each step, the length that its new vector had. It is 0 if the space is invariant.
  void divide_by(double length) { log_divisor_ += std::log(std::max(length, std::numeric_limits<double>::min())); }
  void add_root(Number discarded) { roots_.insert(roots_.end(), {discarded.real(), discarded.imag()}); }

  /// Whether log |p| reaches `growth` in a region without roots. It is least on the border, and there near a root.
  [[nodiscard]] bool reaches(double growth, const Border& border, std::span<const Number> ritz_values) {
    constexpr Count sampled_roots = 256;
    const Count discarded = std::ssize(roots_) / 2;
    if (discarded < next_test_) return false;
    next_test_ = discarded + (discarded / 32);  // or a long search would spend most of its time here

    std::vector<Number> roots(ritz_values.begin(), ritz_values.end());
    for (Count i = discarded - 1; i >= 0; --i) roots.emplace_back(roots_[2 * i], roots_[(2 * i) + 1]);
    const auto is_large_beside = [&](Number sample) {
      const Number z = border.nearest_to(sample);
      double sum = -log_divisor_;
      for (const Number root : roots) sum += std::log(std::norm(z - root)) / 2;
      return sum >= growth;
    };
    return std::ranges::all_of(std::span(roots).first(ritz_values.size() + std::min(discarded, sampled_roots)),
                               is_large_beside);
  }

  void list_fields(auto& visit) { visit("roots", roots_, "log_divisor", log_divisor_, "next_test", next_test_); }

 private:
  std::vector<double> roots_;  ///< The two parts of each one that was discarded.
  double log_divisor_ = 0;
  Count next_test_ = 0;
};

}  // namespace dspmv
