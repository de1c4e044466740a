#pragma once

#include <vector>

#include "device/csr/device_csr.hpp"
#include "device/csr/stretches.hpp"

namespace dspmv {

/// What decides how a square system is solved. Those of several ranks add up.
struct RowTally {
  // Rows that are not zero, by the real part of their diagonal entry.
  double positive = 0;
  double negative = 0;
  double imaginary = 0;
  double missing = 0;

  double unbalanced = 0;  ///< Rows whose entries do not add up to 0, within their rounding.

  // The parts of a random combination of the entries of A - A^H, and the sum of the squares of its terms.
  double skew_re = 0;
  double skew_im = 0;
  double skew_squares = 0;

  // Rows with entries off the diagonal. The squares of the 1-norms of those entries, and the inverse squares of the
  // 1-norms of the whole rows.
  double coupled = 0;
  double coupling_squares = 0;
  double inverse_squares = 0;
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

  /// Of the matrix times `factor`, in one pass.
  [[nodiscard]] virtual RowTally tally_rows(PlacedRows<T> a, double factor) = 0;

  /// Queues the 2-norm of each row, times `factor`. Only a row of zeros gets 0.
  virtual void row_norms(CsrView<T> a, double factor, T* norms) = 0;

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
