#pragma once

#include "core/csr.hpp"
#include "device/buffer.hpp"
#include "device/csr/view.hpp"

namespace dspmv {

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

  /// As for a Buffer.
  [[nodiscard]] DeviceCsr share() const { return {cols, starts.share(), columns.share(), values.share()}; }
  [[nodiscard]] DeviceCsr exclusive() && {
    return {cols, std::move(starts).exclusive(), std::move(columns).exclusive(), std::move(values).exclusive()};
  }
  [[nodiscard]] DeviceCsr unspilled() && {
    return {cols, std::move(starts).unspilled(), std::move(columns).unspilled(), std::move(values).unspilled()};
  }

  /// Waits for the device.
  [[nodiscard]] Range entries_of(Device& device, Range part) const {
    return {download_one(device, starts.data() + part.begin), download_one(device, starts.data() + part.end)};
  }

  LocalIndex rows;
  LocalIndex cols;
  Buffer<Count> starts;
  Buffer<LocalIndex> columns;
  Buffer<T> values;
};

template <Scalar T>
CsrEntries<T> entries_to_write(DeviceCsr<T>& a) {
  return {a.columns.data(), a.values.data()};
}

template <Scalar T>
constexpr Count csr_bytes(Count rows, Count entries) {
  return ((rows + 1) * size_of<Count>)+(entries * entry_bytes<T>);
}

/// Entries in any order, in arrays that nothing shares.
template <Scalar T>
struct DeviceCoo {
  Shape shape;
  Buffer<LocalIndex> rows;
  Buffer<LocalIndex> columns;
  Buffer<T> values;
};

}  // namespace dspmv
