#pragma once

#include <vector>

#include "device/csr/device_csr.hpp"
#include "device/csr/indices.hpp"

namespace dspmv {

/// A rank's rows, and what their numbers and those of their columns stand for.
template <Scalar T>
struct PlacedRows {
  CsrView<T> csr;
  Count entries;
  Index first_row;
  ColumnMapView map;
};

/// How far an entry may lie from its mirror image: `factor` times the roots of its row and column, and up to `most`.
struct AsymmetryLimits {
  const double* row_roots;
  const double* column_roots;  ///< By local column.
  double factor;
  double most;
  bool ignores_diagonal;
};

/// Of a stretch of values, each times `scale`, which is a power of two. They are taken about an origin near their mean,
/// so that a large offset costs no digits.
template <WideScalar V>
struct Moments {
  double scale = 1;
  V origin = 0;
  V offset = 0;       ///< Of their mean from the origin.
  double spread = 0;  ///< The sum of their squared distances from their mean.
};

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
