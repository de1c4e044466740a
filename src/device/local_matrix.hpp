#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/csr.hpp"
#include "core/portable.hpp"
#include "device/buffer.hpp"
#include "device/epilogue.hpp"

namespace dspmv {

/// `cusparse` is cuSPARSE's CSR product with its first algorithm; those after it serve as baselines.
enum class Format : std::uint8_t {
  automatic,
  csr,
  ell,
  sell,
  cusparse,
  cusparse_alg2,
  cusparse_sell,        ///< For one vector.
  cusparse_alg3,        ///< For a block.
  cusparse_by_columns,  ///< For a block whose memory holds one vector after another.
  eigen,
};

inline constexpr std::array<std::string_view, 10> format_names{
    "auto", "csr", "ell", "sell", "cusparse", "cusparse-alg2", "cusparse-sell", "cusparse-alg3", "cusparse-by-columns",
    "eigen"};

constexpr std::string_view name_of(Format format) {
  return format_names.at(static_cast<std::size_t>(format));
}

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

  /// Zero past the last row.
  [[nodiscard]] DSPMV_PORTABLE Count length(Count row) const { return row < rows ? starts[row + 1] - starts[row] : 0; }

  /// The column of a row's j-th entry, or no_column.
  [[nodiscard]] DSPMV_PORTABLE LocalIndex column(Count row, Count j) const {
    return j < length(row) ? columns[starts[row] + j] : no_column;
  }

  /// The value of a row's j-th entry, or zero.
  [[nodiscard]] DSPMV_PORTABLE T value(Count row, Count j) const {
    return j < length(row) ? values[starts[row] + j] : 0;
  }
};

/// CSR in device memory, from which every format is built. Rows hold no column twice.
template <Scalar T>
struct DeviceCsr {
  DeviceCsr(LocalIndex width, Buffer<Count> row_starts, Buffer<LocalIndex> entry_columns, Buffer<T> entry_values)
      : rows(static_cast<LocalIndex>(row_starts.size() - 1)),
        cols(width),
        starts(std::move(row_starts)),
        columns(std::move(entry_columns)),
        values(std::move(entry_values)) {}

  DeviceCsr(Device& device, const Csr<T>& a)
      : DeviceCsr(static_cast<LocalIndex>(a.cols), {device, a.starts}, {device, a.columns}, {device, a.values}) {}

  [[nodiscard]] Count entries() const { return values.size(); }
  [[nodiscard]] Count bytes() const { return starts.bytes() + columns.bytes() + values.bytes(); }
  [[nodiscard]] CsrView<T> view() const { return {rows, starts.data(), columns.data(), values.data()}; }

  LocalIndex rows;
  LocalIndex cols;
  Buffer<Count> starts;
  Buffer<LocalIndex> columns;
  Buffer<T> values;
};

/// cuSPARSE's CSR or its sliced ELL, with the 32-bit offsets on which it is fastest.
template <Scalar T>
struct CusparseArrays {
  Buffer<int> starts;  ///< Of rows or of slices.
  Buffer<LocalIndex> columns;
  Buffer<T> values;

  [[nodiscard]] Count bytes() const { return starts.bytes() + columns.bytes() + values.bytes(); }
};

/// A matrix on one device, in some format.
template <Scalar T>
class LocalMatrix {
 public:
  virtual ~LocalMatrix() = default;

  [[nodiscard]] virtual Format format() const = 0;

  /// What it holds, and so what a product reads besides x and y.
  [[nodiscard]] virtual Count bytes() const = 0;

  /// Takes the memory that products with blocks of up to this width need, if they need any.
  virtual void reserve(int /*width*/) {}

  /// Queues Y = alpha A X + beta Y + gamma X, for which A is read once. Our own formats add in a fixed order.
  virtual void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) = 0;
};

/// Converts `a` on its device. Refuses a format that would not fit, with the size that it needs.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_local_matrix(Device& device, DeviceCsr<T> a, Format format);

}  // namespace dspmv
