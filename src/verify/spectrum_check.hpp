#pragma once

#include <optional>
#include <span>

#include "verify/reference_operator.hpp"

namespace dspmv {

/// What a solver says of some eigenpairs or singular triplets, in the units of the reference.
template <Scalar T>
struct SpectrumClaim {
  std::vector<double> values{};
  std::vector<double> residuals{};
  std::vector<std::span<const T>> v{};  ///< Whole, and in the file's order.
  std::vector<std::span<const T>> u{};  ///< None for eigenpairs.
  double norm = 0;
  std::optional<double> tolerance{};  ///< Unless it has not converged.

  // Only from a method that judges each pair on its own scale.
  std::vector<double> bounds{};           ///< On the errors of the values.
  std::vector<double> imaginary_parts{};  ///< Of the values. If there are any, the vectors need only have length 1.
  double mass_norm = 0;
};

/// Recomputes the residuals and the inner products of the vectors.
template <Scalar T>
Verdict check_spectrum(const ReferenceOperator<T>& a, const SpectrumClaim<T>& claim);

/// The same for a claim that has `bounds`, on A x = value M x. `mass` is null for the identity, and may be
/// divided by any power of two.
template <Scalar T>
Verdict check_pencil(const ReferenceOperator<T>& a, const ReferenceOperator<T>* mass, const SpectrumClaim<T>& claim);

/// Adds the means of the columns, and the sum of the squares about them, to a verdict. Both are in the source's units.
template <Scalar T>
void check_centering(const ReferenceOperator<T>& a, std::span<const Wide<T>> means, Extended squares, Verdict& verdict);

/// About the most that such a claim, its reference and its check hold, with so many pairs.
template <Scalar T>
double spectrum_check_bytes(Shape shape, Count pairs, bool is_singular);

}  // namespace dspmv
