#pragma once

#include <vector>

#include "dist/composition.hpp"

namespace dspmv {

/// The sizes by which the pairs of a pencil are judged. A row's stiffness is the length of its row of A over its mass.
struct PencilScales {
  // Of this rank's rows.
  std::vector<double> lengths{};  ///< In A, or without symmetry those of its columns.
  std::vector<double> masses{};   ///< The diagonal of M, if there is one.
  std::vector<double> weights{};  ///< The masses. A row that a penalty holds, or that has no mass, gets more.

  // Lower bounds on the 2-norms. That of M is 0 if there is none.
  double norm = 0;
  double mass_norm = 0;

  double softest = 1;  ///< Only a few rows are less stiff.
  double typical = 1;  ///< The median.
  double stiffest = 1;
  double infinity = 1;       ///< Beyond it, rounding in M could make an infinite eigenvalue look finite.
  Index rows_with_mass = 0;  ///< There are no more finite eigenvalues.

  /// A penalty or a row without mass weighs as one that is so many times as stiff as a typical row.
  static constexpr double held_stiffness = 100;
};

/// For when rounding decides which values are finite.
template <Scalar T>
Error unclear_mass() {
  return bad_input(
      "the mass matrix is singular to within rounding, so its huge eigenvalues cannot be told from infinite ones; {}",
      is_single_precision<T> ? "use --precision f64" : "ask for the smallest values, or for those near a point");
}

/// A x = value M x, where M is Hermitian and positive semidefinite.
template <Scalar T>
struct Pencil {
  Operator<T>& a;
  Operator<T>* mass;  ///< Null for the identity.
  const PencilScales& scales;

  [[nodiscard]] const Context& context() const { return a.context(); }
  [[nodiscard]] const Layout& layout() const { return a.domain(); }

  /// Of the blocks that products should take.
  [[nodiscard]] int width() const { return a.is_foreign() ? 1 : block_width; }

  /// Collective.
  void apply_mass(Block<const T> x, Block<T> y) const {
    mass != nullptr ? mass->multiply(x, y, {}) : combine<T>(context(), 1, x, 0, y);
  }

  /// Collective. Element i is `element(i)`, a double, for each of this rank's rows.
  [[nodiscard]] Vector<T> vector_of(const auto& element) const {
    std::vector<T> local = collectively(context().comm, [&] { return std::vector<T>(layout().local_size()); });
    for (std::size_t i = 0; i < local.size(); ++i) local[i] = static_cast<T>(element(i));
    return {context(), layout(), local};
  }
};

}  // namespace dspmv
