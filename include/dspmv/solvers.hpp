#pragma once

// Every function here is collective, and takes the same options on all ranks. solvers.md and linear-systems.md in the
// manual say what a result means. A solver that does not converge returns the best that it has, so look at `converged`.

#include <complex>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "dspmv/operators.hpp"

namespace dspmv {

namespace library {
template <Number T>
struct PreconditionerState;
}  // namespace library

/// eigenvalues.md in the manual describes them. One that is named is never replaced, and is refused where it does not
/// apply.
enum class EigsMethod : std::uint8_t { automatic, iterative, dense, preconditioned, shift_invert, jacobi, power };

struct EigsOptions {
  int k = 6;
  Which which = Which::largest;
  std::optional<double> tolerance{};  ///< Of each residual, relative to the 2-norm. By default 1e-8, or 1e-4 in floats.
  std::optional<Count> max_iterations{};  ///< By default a million.
  std::optional<int> basis{};             ///< Vectors to hold; at least k + 3.
  std::uint64_t seed = 1;
  std::optional<std::complex<double>> near{};  ///< Asks for the values nearest to it, in the place of `which`.
  EigsMethod method = EigsMethod::automatic;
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

enum class SolveMethod : std::uint8_t { automatic, cg, minres, gmres, bicgstab, direct };

/// `amg` is algebraic multigrid. `given` is only for results, where it stands for the operator that `solve` was given.
enum class PreconditionerKind : std::uint8_t { automatic, amg, jacobi, none, given };

/// What you may know of a matrix that multigrid cannot see in its entries. A node is a group of neighbouring rows.
template <Number T>
struct NodeHints {
  std::optional<int> block_size{};  ///< The rows of a node, up to 16. By default it is detected.

  /// For the rigid-body modes of an elastic body: `dimensions` numbers for each node. Each rank has consecutive nodes,
  /// which need not be those of its rows. If a node has two unknowns, a third coordinate must be constant.
  std::span<const double> coordinates{};
  int dimensions = 3;

  /// In their place, this rank's rows of up to 16 vectors that the matrix nearly annihilates, side by side.
  std::span<const T> near_null{};
};

/// A method or a preconditioner that is named is never replaced, and is refused where it does not apply.
template <Number T>
struct SolveOptions {
  SolveMethod method = SolveMethod::automatic;
  PreconditionerKind preconditioner = PreconditionerKind::automatic;
  std::optional<double> tolerance{};      ///< Of the true residual, relative to b. By default 1e-8, or 1e-5 in floats.
  std::optional<Count> max_iterations{};  ///< By default 10,000.
  std::optional<int> restart{};           ///< Of GMRES, up to 1,000. By default 30.
  int vectors = 1;                        ///< Right-hand sides, side by side as for `multiply`.
  NodeHints<T> nodes{};
};

/// Why a solver has not converged.
enum class Obstacle : std::uint8_t {
  none,
  iterations,  ///< `max_iterations` ran out, perhaps only in the search for missing values.
  rounding,    ///< The precision allows neither the tolerance nor, without one, a result that is known to be right.
  condition,   ///< `lsqr` met its `condition_limit`, or `general_eigs` found a value too sensitive to be trusted.
  stalled,     ///< The last method that was tried has stalled or broken down.
  singular,    ///< `solve` found that the system has no solution. `lsqr` finds the nearest.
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

/// Without symmetry. The values ascend by their real parts, and then by their imaginary ones. A real matrix may have
/// k + 1 of them, so that no conjugate pair is split.
template <std::floating_point Part>
struct GeneralEigenpairs {
  bool converged = false;  ///< Every value has three correct digits, and a second search has found no other.
  Obstacle obstacle = Obstacle::none;
  bool splits_tie = false;
  Count iterations = 0;
  std::vector<std::complex<double>> values{};
  std::vector<double> residuals{};
  std::vector<double> conditions{};  ///< A value's error is about that times its residual.
  std::vector<std::vector<std::complex<Part>>>
      vectors{};  ///< This rank's part of each, on the host. They have length 1.
};

template <Number T>
using GeneralEigenpairsOf = GeneralEigenpairs<decltype(std::real(T()))>;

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

/// The same on all ranks.
struct LinearSolution {
  bool converged = false;  ///< For every right-hand side.
  Obstacle obstacle = Obstacle::none;
  SolveMethod method = SolveMethod::automatic;  ///< The last that was used, as is the preconditioner.
  PreconditionerKind preconditioner = PreconditionerKind::automatic;
  Count iterations = 0;                  ///< Of the right-hand side that took most.
  std::vector<double> residual_norms{};  ///< |b - A x| for each, measured with a product.
  std::vector<double> rhs_norms{};
  int levels = 0;         ///< Of multigrid, if that was used.
  double complexity = 0;  ///< The entries of all those levels, over those of A.
};

/// About the inverse of a square matrix, kept for many solves. It is also an operator like any other. Copies are the
/// same preconditioner.
template <Number T>
class DSPMV_EXPORT MatrixPreconditioner : public LinearOperator<T> {
 public:
  /// Collective. `kind` is `amg` or `jacobi`. It keeps the pattern of `a`, and needs neither `a` nor `nodes` later.
  explicit MatrixPreconditioner(const SparseMatrix<T>& a, PreconditionerKind kind = PreconditionerKind::amg,
                                const NodeHints<T>& nodes = {});

  /// Collective. Adapts it to a matrix with new values, which is quicker than making another. It refuses a matrix whose
  /// pattern or spread differs.
  void set_values(const SparseMatrix<T>& a);

  /// Collective. Sets x to about A^-1 b, for so many vectors side by side. They do not overlap.
  void apply(std::span<const T> b, std::span<T> x, int vectors = 1) const;

  // As in a LinearSolution.
  [[nodiscard]] int levels() const;
  [[nodiscard]] double complexity() const;

 private:
  explicit MatrixPreconditioner(std::shared_ptr<library::PreconditionerState<T>> state);
  std::shared_ptr<library::PreconditionerState<T>> kept_;
};

/// Solves A x = b for a square A. It starts from the x given. An operator with a single product is taken to be
/// Hermitian, unless the method is `gmres` or `bicgstab`. No adjoint is ever called.
template <Number T>
[[nodiscard]] DSPMV_EXPORT LinearSolution solve(const LinearOperator<T>& a, std::span<const std::type_identity_t<T>> b,
                                                std::span<std::type_identity_t<T>> x,
                                                const SolveOptions<std::type_identity_t<T>>& options = {});

/// The same with an operator that is about the inverse of A: a MatrixPreconditioner, a matrix, or your own.
template <Number T>
[[nodiscard]] DSPMV_EXPORT LinearSolution solve(const LinearOperator<T>& a, const LinearOperator<T>& preconditioner,
                                                std::span<const std::type_identity_t<T>> b,
                                                std::span<std::type_identity_t<T>> x,
                                                const SolveOptions<std::type_identity_t<T>>& options = {});

/// The same two for a real operator and complex vectors. It solves for their two parts, each to the tolerance.
template <std::floating_point T>
[[nodiscard]] DSPMV_EXPORT LinearSolution solve(const LinearOperator<T>& a,
                                                std::span<const std::complex<std::type_identity_t<T>>> b,
                                                std::span<std::complex<std::type_identity_t<T>>> x,
                                                const SolveOptions<std::type_identity_t<T>>& options = {});
template <std::floating_point T>
[[nodiscard]] DSPMV_EXPORT LinearSolution solve(const LinearOperator<T>& a, const LinearOperator<T>& preconditioner,
                                                std::span<const std::complex<std::type_identity_t<T>>> b,
                                                std::span<std::complex<std::type_identity_t<T>>> x,
                                                const SolveOptions<std::type_identity_t<T>>& options = {});

/// Eigenpairs of a Hermitian, or real symmetric, operator, with every copy of a repeated value. `nodes` are for the
/// preconditioned method.
template <Number T>
[[nodiscard]] DSPMV_EXPORT Eigenpairs<T> eigs(const LinearOperator<T>& a, const EigsOptions& options = {},
                                              const NodeHints<std::type_identity_t<T>>& nodes = {});

/// The same for the finite values of A x = value M x, where M is positive semidefinite and has the rows and columns of
/// A on each rank. The vectors are M-orthonormal.
template <Number T>
[[nodiscard]] DSPMV_EXPORT Eigenpairs<T> eigs(const LinearOperator<T>& a, const SparseMatrix<T>& mass,
                                              const EigsOptions& options = {},
                                              const NodeHints<std::type_identity_t<T>>& nodes = {});

/// The same two for any square A. `largest` and `smallest` go by the real part. An operator needs its adjoint.
template <Number T>
[[nodiscard]] DSPMV_EXPORT GeneralEigenpairsOf<T> general_eigs(const LinearOperator<T>& a,
                                                               const EigsOptions& options = {});
template <Number T>
[[nodiscard]] DSPMV_EXPORT GeneralEigenpairsOf<T> general_eigs(const LinearOperator<T>& a, const SparseMatrix<T>& mass,
                                                               const EigsOptions& options = {});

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
