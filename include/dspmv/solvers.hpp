#pragma once

// Every function here is collective, and takes the same options on all ranks. solvers.md in the manual says what a
// result means. A solver that does not converge returns the best that it has, so look at `converged`.

#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "dspmv/operators.hpp"

namespace dspmv {

struct EigsOptions {
  int k = 6;
  Which which = Which::largest;
  std::optional<double> tolerance{};  ///< Of each residual, relative to the 2-norm. By default 1e-8, or 1e-4 in floats.
  std::optional<Count> max_iterations{};  ///< By default a million.
  std::optional<int> basis{};             ///< Vectors to hold; at least k + 3.
  std::uint64_t seed = 1;
};

/// As for `eigs`.
struct SvdsOptions {
  int k = 6;
  std::optional<double> tolerance{};
  std::optional<Count> max_iterations{};
  std::optional<int> basis{};
  std::uint64_t seed = 1;
};

struct LsqrOptions {
  double damp = 0;

  /// Paige and Saunders' atol and btol, which bound only the residual. By default the run goes on until x is right.
  std::optional<double> tolerance{};
  std::optional<Count> max_iterations{};    ///< By default a million.
  std::optional<double> condition_limit{};  ///< By default 1e17, or 1e12 with a tolerance; 1e8 in floats.
};

/// Why a solver has not converged.
enum class Obstacle : std::uint8_t {
  none,
  iterations,  ///< `max_iterations` ran out, perhaps only in the search for missing values.
  rounding,    ///< The precision allows neither the tolerance nor, without one, a result that is known to be right.
  condition,   ///< `lsqr` met its `condition_limit`.
};

/// What is the same on all ranks.
struct SpectralValues {
  bool converged = false;  ///< Every residual is small, and a search has shown that no value is missing.
  Obstacle obstacle = Obstacle::none;
  bool splits_tie = false;  ///< The innermost value occurs again beyond the list, so its vectors are arbitrary.
  Count iterations = 0;
  std::vector<double> values{};
  std::vector<double> residuals{};  ///< Measured with a product.
};

/// The values ascend.
template <Number T>
struct Eigenpairs : SpectralValues {
  std::vector<std::vector<T>> vectors{};  ///< This rank's part of each, on the host.
};

/// The values descend. A v = value u, and A^H u = value v.
template <Number T>
struct SingularTriplets : SpectralValues {
  std::vector<std::vector<T>> u{};  ///< This rank's part of each, on the host.
  std::vector<std::vector<T>> v{};
};

/// The same on all ranks.
struct LeastSquares {
  bool converged = false;
  Obstacle obstacle = Obstacle::none;
  Count iterations = 0;
  double residual_norm = 0;  ///< |b - A x|, measured with a product.
  double condition = 0;      ///< An estimate, in the Frobenius norm, or 0 if the steps were too few to show any.
};

/// Eigenpairs of a Hermitian, or real symmetric, operator, with every copy of a repeated value.
template <Number T>
[[nodiscard]] DSPMV_EXPORT Eigenpairs<T> eigs(const LinearOperator<T>& a, const EigsOptions& options = {});

/// The largest singular values, complete in the same way.
template <Number T>
[[nodiscard]] DSPMV_EXPORT SingularTriplets<T> svds(const LinearOperator<T>& a, const SvdsOptions& options = {});

/// Minimises |A x - b|^2 + damp^2 |x|^2, which solves A x = b if that has a solution. It starts from the x given.
template <Number T>
[[nodiscard]] DSPMV_EXPORT LeastSquares lsqr(const LinearOperator<T>& a, std::span<const std::type_identity_t<T>> b,
                                             std::span<std::type_identity_t<T>> x, const LsqrOptions& options = {});

/// The same for a real matrix and complex vectors. The matrix stays real.
template <std::floating_point T>
[[nodiscard]] DSPMV_EXPORT LeastSquares lsqr(const SparseMatrix<T>& a,
                                             std::span<const std::complex<std::type_identity_t<T>>> b,
                                             std::span<std::complex<std::type_identity_t<T>>> x,
                                             const LsqrOptions& options = {});

}  // namespace dspmv
