#pragma once

// Changes to the rows on the hosts. All of this is collective.

#include <string>

#include "core/transforms.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// (A + A^H) / 2, or one triangle and its adjoint. The result is Hermitian, so its diagonal is the real part of A's.
template <WideScalar V>
DistributedRows<V> symmetrized(const Comm& comm, DistributedRows<V> a, Symmetrization how, Balance balance);

/// The same, but it refuses the matrix `name` rather than drop imaginary parts: any on the diagonal when it mirrors,
/// or all of them when it averages. Those within the `tolerance` of the largest entry do not count. Nor does the
/// diagonal, if a Laplacian is to follow.
template <WideScalar V>
DistributedRows<V> symmetrized_unless_lossy(const Comm& comm, DistributedRows<V> a, Transforms transforms,
                                            Balance balance, double tolerance, const std::string& name);

/// D - W, or D^-1/2 (D - W) D^-1/2. It ignores self-loops. A degree is the sum of the magnitudes in a row, so complex
/// weights give the magnetic Laplacian. It refuses negative weights if the matrix `name` is real.
template <WideScalar V>
DistributedRows<V> laplacian_of(const Comm& comm, const DistributedRows<V>& w, Laplacian kind, const std::string& name);

}  // namespace dspmv
