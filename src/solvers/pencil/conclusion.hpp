#pragma once

// From a solver's vectors to a judged Spectrum. Everything here that takes a pencil is collective.

#include "dist/complexified.hpp"
#include "solvers/dense/conditions.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/pencil/gauge.hpp"

namespace dspmv {

/// U^H A V, for the first columns of two bases. A null operator is the identity.
template <Scalar T>
DenseMatrix<Wide<T>> projected(const Pencil<T>& pencil, Operator<T>* a, Basis<T>& left, int left_count, Basis<T>& right,
                               int count);

/// Turns the first `count` columns into the M-orthonormal Ritz vectors of a Hermitian pencil, best first.
template <Scalar T>
void rayleigh_ritz(const Pencil<T>& pencil, Basis<T>& basis, int count, const SpectrumOptions& options);

/// The first `count` columns, in a basis of their own.
template <Scalar To, Scalar T>
Basis<To> copy_columns(const Context& context, Basis<T>& basis, int count) {
  Basis<To> copy(context, basis.layout(), count);
  for (int i = 0; i < count; ++i) {
    if constexpr (std::same_as<To, T>) {
      basis.load(i, copy[i]);
    } else {
      const std::vector<T> column = basis.local_column(i);
      copy.assign(i, {column.begin(), column.end()});
    }
  }
  return copy;
}

/// For a list of nothing but zeros, beside which no other value is known. It is told how far their bounds reach, and
/// how large rounding may make a value, and says whether a gap follows.
using GapTest = std::function<bool(double reach, double noise)>;

/// Of the first columns of `vectors`, which these `pairs` describe. It has converged if they are accurate, which says
/// nothing of completeness. `others` are the sizes of some values that come next.
template <Scalar T>
Spectrum<T> judged(const Pencil<T>& pencil, Basis<T> vectors, std::span<const PairMeasure> pairs,
                   std::span<const double> others, const SpectrumOptions& options, const GapTest& has_gap = nullptr);

/// The same without symmetry. It measures the vectors, and gives them length 1.
template <Scalar T>
Spectrum<ComplexOf<T>> judged_general(const Pencil<T>& pencil, Basis<ComplexOf<T>> vectors, const ComplexValues& values,
                                      std::vector<double> conditions, std::span<const double> others,
                                      const SpectrumOptions& options);

/// Whether it does no harm if the values beyond the list are known only to within this `uncertainty`.
template <Scalar T>
bool is_fine_enough(double uncertainty, const Spectrum<T>& spectrum, const PencilScales& scales,
                    const SpectrumOptions& options) {
  if (options.tolerance) return uncertainty <= *options.tolerance * scales.stiffest;
  const double last = std::abs(spectrum.value(std::ssize(spectrum.values) - 1));
  return uncertainty <= std::max(1e-3 * last, zero_share<T> * scales.softest);
}

}  // namespace dspmv
