#pragma once

// Sparse times sparse on one device. Operands have ascending columns in every row, and so has the result.

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "device/local_matrix.hpp"

namespace dspmv {

/// The most that a back end holds for a product, beside the operands and the result.
struct Workspace {
  Count fixed = 0;
  Count per_row = 0;
};

/// `fixed` adds the terms of every entry in the order of A's columns. `fastest` does too, wherever that costs nothing.
enum class SumOrder : std::uint8_t { fastest, fixed };

/// A product whose rows have been counted, and that can now be formed in memory of the exact size.
/// The operands must outlive it.
template <Scalar T>
class CountedProduct {
 public:
  virtual ~CountedProduct() = default;

  /// Of the result's rows.
  [[nodiscard]] View<const Count> starts() const { return starts_.view(); }

  /// The multiplications that forming it takes.
  [[nodiscard]] Count products() const { return products_; }

  /// Queues the result; once only. An entry whose terms cancel stays.
  [[nodiscard]] DeviceCsr<T> form(SumOrder order) {
    DeviceCsr<T> c(cols_, std::move(starts_), {device_, entries_}, {device_, entries_});
    fill(c, order);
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
  virtual void fill(DeviceCsr<T>& c, SumOrder order) = 0;

  Device& device_;
  LocalIndex cols_;
  Buffer<Count> starts_;
  Count entries_ = 0;
  Count products_ = 0;
};

enum class PeerAlgorithm : std::uint8_t { alg1, alg2, alg3 };

inline constexpr std::array<std::string_view, 3> peer_algorithm_names{"cusparse-alg1", "cusparse-alg2",
                                                                      "cusparse-alg3"};

/// cuSPARSE's product, as a baseline. The operands must outlive it.
template <Scalar T>
class PeerProduct {
 public:
  virtual ~PeerProduct() = default;

  /// Runs all its phases. Throws bad input if the algorithm cannot take this product.
  [[nodiscard]] virtual CusparseArrays<T> form(PeerAlgorithm algorithm) = 0;
};

}  // namespace dspmv
