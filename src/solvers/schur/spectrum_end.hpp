#pragma once

#include "solvers/direct/shifted_inverse.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

/// A point just beyond all finite eigenvalues of a Hermitian pencil.
struct SpectrumEnd {
  double shift = 0;
  Count negative_pivots = 0;  ///< Of A - shift M.
};

/// Collective. Finds it by counting negative pivots, on the low `side` (-1) or on the high one (1). It is about as near
/// to the last value as that is to the `count` values before it. For a semidefinite A, one factorisation finds the low
/// end.
template <Scalar T>
SpectrumEnd find_spectrum_end(ShiftedInverse<T>& inverse, const PencilScales& scales, double side, int count) {
  const auto pivots_at = [&](double shift) {
    inverse.shift_beside(shift, 1e-3 * shift);
    return inverse.negative_pivots();
  };
  double outer = side < 0 ? -1e-11 * scales.softest : scales.stiffest;
  Count pivots = pivots_at(outer);
  if (side < 0 && pivots == 0) return {inverse.shift().real(), 0};

  // Unknowns without mass have negative pivots of their own, at any shift.
  const Count at_infinity = pivots_at(side * scales.infinity);
  // The factors are in double precision, and so see the values that single precision cannot vouch for.
  if (is_single_precision<T> && pivots_at(side * 1e7 * scales.infinity) != at_infinity) {
    throw SharedError(unclear_mass<T>());
  }
  double inner = 0;
  std::optional<double> within_list;  // a shift that leaves at most `count` values beyond it
  for (double growth = side < 0 ? 64 : 4; pivots != at_infinity && std::abs(outer) < scales.infinity; growth *= 2) {
    inner = outer;
    if (!within_list && std::abs(pivots - at_infinity) <= count) within_list = inner;
    outer = side * std::min(growth * std::abs(outer), scales.infinity);
    pivots = pivots_at(outer);
  }
  const auto is_wide = [&] { return inner != 0 && outer / inner > 4; };
  constexpr int most_halvings = 14;
  for (int i = 0; i < most_halvings && std::abs(outer - inner) > std::abs(inner - within_list.value_or(inner)); ++i) {
    const double middle = is_wide() ? side * std::sqrt(outer * inner) : (outer + inner) / 2;
    const Count beyond = std::abs(pivots_at(middle) - at_infinity);
    (beyond == 0 ? outer : inner) = inverse.shift().real();
    if (!within_list && beyond > 0 && beyond <= count) within_list = inner;
  }
  return {outer, at_infinity};
}

}  // namespace dspmv
