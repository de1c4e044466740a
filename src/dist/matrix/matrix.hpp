#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/phases.hpp"
#include "device/context.hpp"
#include "device/local_matrix.hpp"
#include "dist/operator.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv {

enum class Orientation : std::uint8_t {
  plain,
  transposed,
  transposed_in_place,  ///< By cuSPARSE's product with the transpose of what it holds, which serves as a baseline.
};

/// A or its transpose, spread over the ranks' devices and ready for products.
///
/// A plain product sends the elements of x that others need, and multiplies the ghosts that arrive. A transposed one
/// runs the same plan backwards: it sends partial sums to the owners of the ghosts, which add them in rank order.
template <Scalar T>
class Matrix final : public Operator<T> {
 public:
  /// Collective.
  Matrix(const Context& context, const SplitMatrix<T>& a, Orientation orientation, Format format, PhaseClock& clock);

  /// The format that was asked for, or else the one chosen for the largest block on any rank.
  [[nodiscard]] Format format() const { return format_; }

  [[nodiscard]] Count bytes() const override { return bytes_; }
  void reserve(int width) override;

  /// The halo travels while the owned columns are multiplied.
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override;

 private:
  class Builder;

  void build_plain(const SplitMatrix<T>& a, Builder& build);
  void build_gathering(const SplitMatrix<T>& a, Builder& build);
  void build_transposed(const SplitMatrix<T>& a, Orientation orientation, Builder& build);
  void start_exchange(Block<const T> x);

  /// Rows of a block on their way.
  struct HaloBuffer {
    Count rows = 0;
    Buffer<T> buffer;

    [[nodiscard]] Block<T> block(int width) { return {buffer.data(), rows, width}; }
  };

  Format format_;
  Count bytes_ = 0;
  int width_ = 0;   ///< That the stops have room for.
  Count slot_ = 0;  ///< As in the HaloPlan. Unless it is 0, all of x comes in, and nothing is packed.

  // In the order in which a product uses them.
  Buffer<LocalIndex> packed_places_;
  HaloBuffer packed_;
  std::unique_ptr<LocalMatrix<T>> before_sending_;  ///< If null, `packed_` itself is sent.
  HaloBuffer outgoing_;
  std::vector<NeighborRange> outgoing_ranges_;
  std::unique_ptr<LocalMatrix<T>> owned_;
  HaloBuffer incoming_;
  std::vector<NeighborRange> incoming_ranges_;
  std::unique_ptr<LocalMatrix<T>> after_receiving_;
  HaloBuffer updates_;
  Buffer<LocalIndex> updated_places_;
};

}  // namespace dspmv
