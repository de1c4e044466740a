#pragma once

#include <vector>

#include "device/csr/device_csr.hpp"
#include "device/csr/stretches.hpp"

namespace dspmv {

/// What a device finds out about the values of a matrix. The results have the same bits on a rerun.
template <Scalar T>
class CsrStatistics {
 public:
  virtual ~CsrStatistics() = default;

  /// Over all ranks these add up to 0 if the matrix equals its adjoint, and else by a chance of 2^-64.
  [[nodiscard]] virtual std::uint64_t asymmetry_hash(PlacedRows<T> a) = 0;

  /// The largest magnitude in each row.
  [[nodiscard]] virtual std::vector<double> row_maxima(PlacedRows<T> a, bool ignores_diagonal) = 0;

  /// For each short stretch of entries, the one that exceeds its limit and differs most from its place in the `image`,
  /// with the magnitude of that difference for its value; or else a zero.
  [[nodiscard]] virtual std::vector<Entry<double>> asymmetries(PlacedRows<T> a, PlacedRows<T> image,
                                                               AsymmetryLimits limits) = 0;

  /// For each stretch between two bounds, of which none is empty.
  [[nodiscard]] virtual std::vector<Moments<Wide<T>>> moments(const T* values, View<const Count> bounds) = 0;

  /// How many of these are not zero, but would be in T.
  [[nodiscard]] virtual Count count_vanishing(View<const Wide<T>> values) = 0;
};

}  // namespace dspmv
