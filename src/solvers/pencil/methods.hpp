#pragma once

// The eigensolvers that take a pencil. docs/eigenvalues.md describes them. Everything here is collective, and expects
// operators whose norms are near 1.

#include "solvers/direct/shifted_inverse.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/pencil/mass.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

// For a Hermitian A.

/// Rank 0 solves the dense problem.
template <Scalar T>
Spectrum<T> dense_hermitian(const Pencil<T>& pencil, const SpectrumOptions& options);

/// The vectors that `lobpcg` works on at once. Three times as many must have finite values.
inline int lobpcg_block_size(int count) {
  return static_cast<int>(ceil_div(count + std::max(block_width, count / 4), block_width)) * block_width;
}

/// The smallest values of a positive semidefinite A. The preconditioner is about its inverse, and is definite.
template <Scalar T>
Spectrum<T> lobpcg(const Pencil<T>& pencil, Operator<T>& preconditioner, const SpectrumOptions& options,
                   const Monitor<T>& monitor = {});

/// Those near a point, or the smallest or the largest.
template <Scalar T>
Spectrum<T> shift_invert(const Pencil<T>& pencil, ShiftedInverse<T>& inverse, const SpectrumOptions& options,
                         const Monitor<T>& monitor = {});

/// Any values, from products alone. `root` is M^-1/2, or null without a mass. For values near a point, it first tells
/// `on_forecast` about how many iterations it will take.
template <Scalar T>
Spectrum<T> reduced_lanczos(const Pencil<T>& pencil, MassPower<T>* root, const SpectrumOptions& options,
                            const std::function<void(double)>& on_forecast, const Monitor<T>& monitor = {});

// For any A.

template <Scalar T>
Spectrum<ComplexOf<T>> dense_general(const Pencil<T>& pencil, const SpectrumOptions& options);

/// At an end of the spectrum. `inverse_mass` is null without a mass.
template <Scalar T>
Spectrum<ComplexOf<T>> general_at_end(const Pencil<T>& pencil, Operator<T>& adjoint, Operator<T>* inverse_mass,
                                      const SpectrumOptions& options, const Monitor<T>& monitor = {});

/// Near a point, which is real if T is.
template <Scalar T>
Spectrum<ComplexOf<T>> general_near(const Pencil<T>& pencil, ShiftedInverse<T>& inverse, const SpectrumOptions& options,
                                    const Monitor<T>& monitor = {});

}  // namespace dspmv
