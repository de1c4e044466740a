#pragma once

#include "solvers/direct/shifted_inverse.hpp"
#include "solvers/pencil/pencil.hpp"
#include "solvers/schur/krylov_schur.hpp"

namespace dspmv {

/// Keeps the pole of a shift-and-invert search near its target, but off the eigenvalues. A value that lies far nearer
/// to the pole than the rest of the list would drown them in its rounding errors. Every member is collective.
template <Scalar T>
class Pole {
 public:
  /// The references must outlive it.
  Pole(ShiftedInverse<T>& inverse, Transformation<T>& transformation, const PencilScales& scales)
      : inverse_(inverse), transformation_(transformation), scales_(scales) {}

  /// Puts it on the target. It will leave that in the `direction` 1 or -1.
  void place(double direction) {
    direction_ = direction;
    move(0);
  }

  /// The factors may have been made for another shift, or by another run.
  void factorize() { inverse_.shift_to(transformation_.pole); }

  /// Starts the search anew if its last look calls for another pole.
  void adapt(KrylovSchur<T>& search) {
    constexpr int most_moves = 6;
    const auto [largest, beyond_list] = search.image_sizes();
    if (moves_ == most_moves || largest <= by_precision<T>(3e2, 1e4) * beyond_list) return;
    const double distance = std::min(1 / beyond_list, scales_.stiffest + std::abs(transformation_.pole));
    move(distance / (30 + (7 * moves_++)));
    search.start();
  }

  void list_fields(auto& visit) { visit("direction", direction_, "moves", moves_); }

 private:
  void move(double offset) {
    const std::complex<double> target = transformation_.wanted.near.value_or(0);
    const double nudge = 1e-12 * (scales_.softest + std::abs(target));
    transformation_.pole = inverse_.shift_beside(target + (direction_ * offset), direction_ * nudge);
  }

  ShiftedInverse<T>& inverse_;
  Transformation<T>& transformation_;
  const PencilScales& scales_;
  double direction_ = -1;
  int moves_ = 0;
};

}  // namespace dspmv
