#pragma once

#include <optional>
#include <vector>

#include "device/block.hpp"
#include "device/csr/device_column_map.hpp"
#include "device/csr/device_csr.hpp"
#include "device/csr/statistics.hpp"

namespace dspmv {

/// One rank's rows, split by who owns each column: A x = owned x + boundary ghosts.
template <Scalar T>
struct SplitCsr {
  DeviceCsr<T> owned;
  DeviceCsr<T> boundary;             ///< Only the rows that have a ghost; its columns number the ghosts.
  Buffer<LocalIndex> boundary_rows;  ///< Which rows those are.
};

/// Some rows of a matrix, laid end to end.
struct PackedRows {
  const LocalIndex* rows;
  View<const Count> starts;
};

/// What is done to the structure of a matrix on its device. A member that returns something to the host waits for it.
template <Scalar T>
class CsrKernels {
 public:
  virtual ~CsrKernels() = default;

  [[nodiscard]] virtual CsrStatistics<T>& statistics() = 0;

  // Each returns the place of the first element that is at fault, if there is one.
  [[nodiscard]] virtual std::optional<Count> find_outside(Indices indices, Range allowed) = 0;
  [[nodiscard]] virtual std::optional<Count> find_descent(View<const Count> starts) = 0;
  [[nodiscard]] virtual std::optional<Count> find_non_finite(View<const T> values) = 0;

  /// Whether the bits are the same.
  [[nodiscard]] virtual bool are_equal(View<const std::uint32_t> a, View<const std::uint32_t> b) = 0;
  [[nodiscard]] virtual bool has_ascending_rows(const DeviceCsr<T>& a) = 0;

  virtual void widen(Indices indices, Index* wide) = 0;

  /// Gives each the number that it has in `map`, which must hold it.
  virtual void renumber(Indices indices, ColumnMapView map, LocalIndex* local) = 0;

  /// The distinct ones outside `owned`, in ascending order. It holds up to three Indices for each use of one.
  [[nodiscard]] virtual std::vector<Index> ghosts_among(Indices indices, Range owned) = 0;

  /// For each entry of these rows.
  [[nodiscard]] virtual Buffer<LocalIndex> row_numbers(CsrView<T> a, Range entries) = 0;

  /// Sorts fewer than 2³¹ entries stably by the rank that owns their row. It takes the starts of the ranks' rows, and
  /// returns those of their entries.
  [[nodiscard]] virtual std::vector<Count> group_by_owner(DeviceCoo<T>& a, const std::vector<Index>& row_starts) = 0;

  /// Of rows whose columns never descend. Neighbours with the same column are merged, in their order.
  [[nodiscard]] virtual DeviceCsr<T> merge_repeats(const DeviceCsr<T>& a, Repeats repeats) = 0;

  [[nodiscard]] virtual SplitCsr<T> split(const DeviceCsr<T>& a, Range owned) = 0;

  /// For each row, its entries plus the weights of their columns.
  [[nodiscard]] virtual std::vector<Count> weigh_rows(CsrView<T> a, const Count* weights) = 0;

  /// The starts that these rows would have if they were laid end to end.
  [[nodiscard]] virtual Buffer<Count> starts_of_selection(CsrView<T> a, View<const LocalIndex> rows) = 0;

  /// Copies these `entries` of the selection. The columns get their global numbers. Either target may be null.
  virtual void pack(CsrView<T> a, ColumnMapView map, PackedRows selection, Range entries, Index* columns,
                    T* values) = 0;

  /// The entry of each row r in the column with the global number first_row + r, or zero.
  virtual void diagonal(CsrView<T> a, ColumnMapView map, Index first_row, T* elements) = 0;

  /// Nothing may share the values.
  virtual void conjugate(View<T> values) = 0;

  /// As `scaled_keeping_nonzero` does it.
  [[nodiscard]] virtual Buffer<T> scaled(View<const T> values, double factor) = 0;

  /// factors[i] = max(1, target / lengths[i]), or 1 for a length of 0. Both are real in value.
  virtual void factors_to_reach(double target, View<const T> lengths, T* factors) = 0;

  /// The reverse of DenseKernels::interleave.
  virtual void deinterleave(Block<const T> w, Columns<T> v) = 0;

  [[nodiscard]] virtual Buffer<T> rounded(View<const Wide<T>> values) = 0;
  [[nodiscard]] virtual Buffer<double> magnitudes(View<const T> values) = 0;

  /// From each value, the shift of its column. Nothing may share the values.
  virtual void subtract_by_column(DeviceCsr<T>& a, const T* shifts) = 0;
};

}  // namespace dspmv
