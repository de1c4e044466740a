#pragma once

#include <functional>
#include <optional>

#include "core/random.hpp"
#include "dist/vector/basis.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

template <Scalar T>
struct ProbeOutcome {
  bool is_definite = false;
  std::optional<Vector<T>> witness{};  ///< A vector whose Rayleigh quotient is below the bar.
};

/// Collective. Asks whether A - bar M is positive definite on the vectors that are M-orthogonal to the first `count`
/// columns. If so, at most `count` eigenvalues lie below the bar. Lanczos' method, from a random vector and with a
/// definite preconditioner, either shows a witness or rules one out as a SturmSequence does. It gives up with neither
/// answer when `may_step()` says no.
template <Scalar T>
ProbeOutcome<T> probe_definiteness(const Pencil<T>& pencil, Operator<T>& preconditioner, Basis<T>& basis, int count,
                                   double bar, Random random, const std::function<bool()>& may_step);

}  // namespace dspmv
