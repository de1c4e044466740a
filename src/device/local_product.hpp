#pragma once

// Sparse times sparse on one device. Operands have ascending columns in every row, and so has the result.

#include <cstdint>

#include "device/csr/device_csr.hpp"

namespace dspmv {

/// The most that a back end holds for a product, beside the operands and the result.
struct Workspace {
  Count fixed = 0;
  Count per_row = 0;
};

/// `fixed` adds the terms of every entry in the order of A's columns. `fastest` does too, wherever that costs nothing.
enum class SumOrder : std::uint8_t { fastest, fixed };

/// The symbolic phase of a product: its rows have been counted, so it can be formed in memory of the exact size.
template <Scalar T>
class CountedProduct {
 public:
  virtual ~CountedProduct() = default;

  /// Of the result's rows.
  [[nodiscard]] View<const Count> starts() const { return starts_.view(); }

  /// The multiplications that forming it takes.
  [[nodiscard]] Count products() const { return products_; }

  [[nodiscard]] Count entries() const { return entries_; }

  /// Queues the product of any operands with the patterns that were counted. An entry whose terms cancel stays.
  [[nodiscard]] DeviceCsr<T> form(CsrView<T> a, CsrView<T> b, SumOrder order) {
    DeviceCsr<T> c(cols_, starts_.share(), {device_, entries_}, {device_, entries_});
    fill(a, b, c, order);
    return c;
  }

 protected:
  CountedProduct(Device& device, LocalIndex rows, LocalIndex cols)
      : device_(device), cols_(cols), starts_(device, Count{rows} + 1) {}

  [[nodiscard]] Count* starts_to_write() { return starts_.data(); }
  void set_totals(Count entries, Count products) {
    entries_ = entries;
    products_ = products;
  }

 private:
  virtual void fill(CsrView<T> a, CsrView<T> b, DeviceCsr<T>& c, SumOrder order) = 0;

  Device& device_;
  LocalIndex cols_;
  Buffer<Count> starts_;
  Count entries_ = 0;
  Count products_ = 0;
};

}  // namespace dspmv
