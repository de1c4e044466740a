#pragma once

// ELL, as all back ends store it: every row padded to the longest, and row r's j-th entry at j * stride + r.

#include "device/executor.hpp"
#include "device/local_matrix.hpp"

namespace dspmv::ell {

/// Rounded up so that each step starts on a cache line.
constexpr Count stride_for(LocalIndex rows) {
  return ceil_div(rows, 32) * 32;
}

/// A Matrix as kernels take it.
template <Scalar T>
struct Arrays {
  LocalIndex rows;
  Count width;
  Count stride;
  LocalIndex* columns;
  T* values;
};

template <Scalar T, StepExecutor Executor>
void convert(const Executor& executor, CsrView<T> a, Count width, CsrEntries<T> to) {
  const Count stride = stride_for(a.rows);
  const auto copy_row = DSPMV_STEP((a, width, stride, to), (Count row), {
    for (Count j = 0; j < width; ++j) {
      store_entry(to, (j * stride) + row, column_in_row(a, row, j), value_in_row(a, row, j));
    }
  });
  executor.each(a.rows, copy_row);
}

/// Owns the arrays; each back end multiplies.
template <Scalar T>
class Matrix : public LocalMatrix<T> {
 public:
  [[nodiscard]] std::string_view format() const final { return name_of(Format::ell); }
  [[nodiscard]] Count bytes() const final { return columns_.bytes() + values_.bytes(); }

 protected:
  Matrix(const StepExecutor auto& executor, const DeviceCsr<T>& a, Count width)
      : rows_(a.rows),
        width_(width),
        columns_(executor.device(), width * stride_for(a.rows)),
        values_(executor.device(), width * stride_for(a.rows)) {
    convert(executor, a.view(), width, {columns_.data(), values_.data()});
  }

  [[nodiscard]] Arrays<T> arrays() { return {rows_, width_, stride_for(rows_), columns_.data(), values_.data()}; }

 private:
  LocalIndex rows_;
  Count width_;
  Buffer<LocalIndex> columns_;
  Buffer<T> values_;
};

}  // namespace dspmv::ell
