#pragma once

// ELL, as both back ends store it: every row padded to the longest, and row r's j-th entry at j * stride + r.

#include "device/buffer.hpp"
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

  DSPMV_PORTABLE void copy_row(CsrView<T> a, Count row) const {
    for (Count j = 0; j < width; ++j) {
      columns[j * stride + row] = a.column(row, j);
      values[j * stride + row] = a.value(row, j);
    }
  }
};

/// Owns the arrays; each back end fills them and multiplies.
template <Scalar T>
class Matrix : public LocalMatrix<T> {
 public:
  [[nodiscard]] std::string_view format() const final { return name_of(Format::ell); }
  [[nodiscard]] Count bytes() const final { return columns_.bytes() + values_.bytes(); }

 protected:
  Matrix(Device& device, LocalIndex rows, Count width)
      : rows_(rows),
        width_(width),
        columns_(device, width * stride_for(rows)),
        values_(device, width * stride_for(rows)) {}

  [[nodiscard]] Arrays<T> arrays() { return {rows_, width_, stride_for(rows_), columns_.data(), values_.data()}; }

 private:
  LocalIndex rows_;
  Count width_;
  Buffer<LocalIndex> columns_;
  Buffer<T> values_;
};

}  // namespace dspmv::ell
