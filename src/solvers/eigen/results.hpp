#pragma once

#include <vector>

#include "core/host_columns.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace dspmv {

/// A Spectrum as the user gets it: on the hosts and in the source's units, with eigenvalues ascending by their real and
/// then their imaginary parts, singular values descending, and the signs or phases of the vectors fixed.
template <Scalar T>
struct Results {
  std::vector<int> order;  ///< Their places in the Spectrum.
  std::vector<double> values;
  std::vector<double> residuals;
  std::vector<double> imaginary_parts;  ///< Of the values, without symmetry.
  std::vector<double> conditions;       ///< Likewise.
  std::vector<HostColumns<T>> sides;    ///< This rank's stretch of the eigenvectors, or of V and then U.

  /// Without symmetry. No imaginary part is a negative zero.
  [[nodiscard]] std::vector<std::complex<double>> complex_values() const {
    std::vector<std::complex<double>> all(values.size());
    std::ranges::transform(values, imaginary_parts, all.begin(),
                           [](double re, double im) { return std::complex<double>(re, im + 0.0); });
    return all;
  }
};

/// Collective. Frees the bases of `spectrum`, which was found for an operator divided by 2^exponent.
template <Scalar T>
Results<T> take_results(Spectrum<T>& spectrum, int exponent);

}  // namespace dspmv
