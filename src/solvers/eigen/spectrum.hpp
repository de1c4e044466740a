#pragma once

// Eigenpairs and singular triplets. docs/solvers.md describes the methods. Everything here is collective, and expects
// an operator whose norm is not so far from 1 that its square leaves the range of T: see `normalize`.

#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "dist/operator.hpp"
#include "dist/vector/basis.hpp"
#include "solvers/krylov/which.hpp"
#include "solvers/monitor.hpp"

namespace dspmv {

struct SpectrumOptions {
  int count = 6;
  Which which = Which::largest;

  /// Of each residual, relative to the norm. Without it the default holds, and small values get smaller residuals.
  std::optional<double> tolerance{};
  Count most_iterations = default_most_iterations;
  int most_sweeps = 100;
  std::optional<int> basis{};
  std::uint64_t seed = 1;

  std::optional<std::complex<double>> near{};  ///< In the place of `which`, for a method that takes a pencil.
  bool takes_fewer = false;                    ///< Than `count`, if there are no more finite values.
  bool may_give_way = false;                   ///< To another method, so it stalls if it is slow.

  /// How much a value is wanted.
  [[nodiscard]] double level(std::complex<double> value) const {
    if (near) return -std::abs(value - *near);
    return which == Which::magnitude ? std::abs(value) : level_of(value.real(), which);
  }

  /// The places of `values`, from the highest level down.
  [[nodiscard]] std::vector<int> best_first(std::span<const double> values) const {
    std::vector<double> levels(values.size());
    std::ranges::transform(values, levels.begin(), [&](double value) { return level(value); });
    return dspmv::best_first(levels, Which::largest);
  }

  /// How many values to find, if so many are `finite`.
  [[nodiscard]] int count_among(Index finite) const {
    if (finite == 0 || (count > finite && !takes_fewer)) {
      throw bad_input("the mass matrix leaves only {} finite eigenvalues, and {} are wanted", finite, count);
    }
    return static_cast<int>(std::min<Index>(count, finite));
  }
};

template <Scalar T>
inline constexpr double default_tolerance = by_precision<T>(1e-4, 1e-8);

/// How far a value of a Hermitian operator, or a singular value, may lie from a true one.
template <Scalar T>
double error_bound(double residual, double norm) {
  return residual + (4 * std::numeric_limits<Real<T>>::epsilon() * norm);
}

/// Without a tolerance, the most that such a bound may be of a value that is not zero.
inline constexpr double widest_bound = 1e-2;

/// A value that is not known so well passes for a zero only below this share of the size of its rows.
template <Scalar T>
inline constexpr double zero_share = by_precision<T>(1e-5, 1e-10);

/// Stands for the condition number of a value whose left vector has not been found.
inline constexpr double unknown_condition = 1e100;

enum class Algorithm : std::uint8_t { krylov, jacobi, power, dense, preconditioned, shift_invert, folded, schur };

enum class Ending : std::uint8_t {
  converged,
  out_of_iterations,
  unconfirmed,  ///< The iterations ran out during the search for values that are missing.
  out_of_sweeps,
  at_rounding,  ///< The precision allows neither the tolerance nor, without one, a value that is known to be right.
  stalled,
  indefinite,       ///< The preconditioned method has met a negative value.
  miscounted,       ///< The inertia of the factors shows values that the search does not find.
  ill_conditioned,  ///< Without symmetry, a small residual leaves a value uncertain.
  only_zeros,       ///< All values that are known lie within rounding of 0, and nothing shows that a gap follows.
};

/// The values come best first, in the sense of `which`, and the vectors in their order.
template <Scalar T>
struct Spectrum {
  std::vector<Basis<T>> bases{};  ///< The eigenvectors, or V and then U.
  std::vector<double> values{};
  std::vector<double> residuals{};  ///< Measured with a product, never estimated.
  double norm = 0;                  ///< A lower bound on the 2-norm.
  Ending ending = Ending::converged;
  bool splits_tie = false;  ///< A value that is left out cannot be told from the last one.

  // Only from a method that takes a pencil.
  std::vector<double> bounds{};           ///< On the errors of the values.
  std::vector<double> imaginary_parts{};  ///< Of the values, without symmetry.
  std::vector<double> conditions{};       ///< Likewise.
  double mass_norm = 0;                   ///< A lower bound on the 2-norm of M, or 0 without one.

  Algorithm algorithm = Algorithm::krylov;
  Count iterations = 0;
  int sweeps = 0;
  int basis = 0;
  int width = 1;
  int degree = 1;  ///< Of the Chebyshev filter; 1 is none.
  int factorizations = 0;
  History history{};

  [[nodiscard]] std::complex<double> value(Count i) const {
    return {values[i], imaginary_parts.empty() ? 0 : imaginary_parts[i]};
  }
};

/// Of a Hermitian operator, with every copy of a repeated value.
template <Scalar T>
Spectrum<T> lanczos(Operator<T>& a, const SpectrumOptions& options, const Monitor<T>& monitor = {});

/// The largest singular values, complete in the same way: A V = U S.
template <Scalar T>
Spectrum<T> golub_kahan(Operator<T>& a, Operator<T>& adjoint, const SpectrumOptions& options,
                        const Monitor<T>& monitor = {});

/// The one dominant pair of any square operator. It converges only if that value is real. `adjoint` may be null if the
/// operator is Hermitian, or with a tolerance.
template <Scalar T>
Spectrum<T> power_iteration(Operator<T>& a, Operator<T>* adjoint, const SpectrumOptions& options,
                            const Monitor<T>& monitor = {});

/// For a method that works on the dense matrix.
inline constexpr Index most_rows_as_dense = 4096;

/// Rank 0 diagonalises all of a Hermitian operator as a dense matrix.
template <Scalar T>
Spectrum<T> jacobi(Operator<T>& a, const SpectrumOptions& options);

}  // namespace dspmv
