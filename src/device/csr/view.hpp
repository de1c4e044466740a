#pragma once

#include "core/bisect.hpp"

namespace dspmv {

/// Marks a slot of a padded format that holds no entry. It is never multiplied, so a NaN in x stays in its own rows.
inline constexpr LocalIndex no_column = -1;

/// A DeviceCsr as kernels take it.
template <Scalar T>
struct CsrView {
  LocalIndex rows;
  const Count* starts;
  const LocalIndex* columns;
  const T* values;

  [[nodiscard]] CsrView slice(Range part) const {
    return {static_cast<LocalIndex>(part.size()), starts + part.begin, columns, values};
  }
};

/// Zero past the last row.
template <Scalar T>
DSPMV_PORTABLE Count row_length(CsrView<T> a, Count row) {
  return row < a.rows ? a.starts[row + 1] - a.starts[row] : 0;
}

/// The column of a row's j-th entry, or no_column.
template <Scalar T>
DSPMV_PORTABLE LocalIndex column_in_row(CsrView<T> a, Count row, Count j) {
  return j < row_length(a, row) ? a.columns[a.starts[row] + j] : no_column;
}

/// The value of a row's j-th entry, or zero.
template <Scalar T>
DSPMV_PORTABLE T value_in_row(CsrView<T> a, Count row, Count j) {
  return j < row_length(a, row) ? a.values[a.starts[row] + j] : static_cast<T>(0);
}

/// The row that holds entry k.
template <Scalar T>
DSPMV_ON_DEVICE Count row_of_entry(CsrView<T> a, Count k) {
  return bisect(a.rows, [&](Count row) { return a.starts[row + 1] <= k; });
}

/// How many entries of a row, whose columns ascend, lie to the left of this one.
template <Scalar T>
DSPMV_ON_DEVICE Count count_below(CsrView<T> a, Count row, Index column) {
  const LocalIndex* columns = a.columns + a.starts[row];
  return bisect(row_length(a, row), [&](Count j) { return columns[j] < column; });
}

/// The entries of a matrix that is being written.
template <Scalar T>
struct CsrEntries {
  LocalIndex* columns;
  T* values;
};

template <Scalar T>
DSPMV_ON_DEVICE void store_entry(CsrEntries<T> to, Count k, Index column, T value) {
  to.columns[k] = static_cast<LocalIndex>(column);
  to.values[k] = value;
}

}  // namespace dspmv
