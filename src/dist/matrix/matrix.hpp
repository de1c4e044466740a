#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/local_matrix.hpp"
#include "dist/matrix/distributed_csr.hpp"
#include "dist/operator.hpp"

namespace dspmv {

/// A, its transpose or its adjoint, spread over the ranks' devices and ready for products.
///
/// A plain product sends the elements of x that others need, and multiplies the ghosts that arrive. The other two
/// run the same plan backwards: they send partial sums to the owners of the ghosts, which add them in rank order.
template <Scalar T>
class Matrix final : public Operator<T> {
 public:
  /// Collective. It works in the arrays of `a` unless they are shared.
  Matrix(DistributedCsr<T> a, Orientation orientation, const BlockConverter<T>& convert);
  explicit Matrix(DistributedCsr<T> a, Orientation orientation = Orientation::plain, Format format = Format::automatic);

  /// The format that the widest products so far use, in the largest block on any rank, and its bytes over all ranks.
  [[nodiscard]] const std::string& format() const { return format_; }
  [[nodiscard]] Count format_bytes() const { return format_bytes_; }

  /// Those of the format for single vectors, so that a solver's choices do not depend on earlier products.
  [[nodiscard]] Count bytes() const override { return bytes_; }
  void reserve(int width) override;

  /// The halo travels while the owned columns are multiplied.
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override;

 private:
  void build_plain(SplitCsr<T> a, const HaloPlan& halo, const BlockConverter<T>& convert);
  void build_transposed(SplitCsr<T> a, Orientation orientation, const HaloPlan& halo, const BlockConverter<T>& convert);
  void start_exchange(Block<const T> x);

  /// Rows of a block on their way.
  struct HaloBuffer {
    Count rows = 0;
    Buffer<T> buffer;

    [[nodiscard]] Block<T> block(int width) { return {buffer.data(), rows, width}; }
  };

  struct LargestBlock {
    const LocalMatrix<T>* block = nullptr;
    Count entries = -1;
  };

  LargestBlock largest_;  ///< On this rank.
  std::string format_;
  Count format_bytes_ = 0;
  Count bytes_ = 0;
  int width_ = 0;   ///< That the halo buffers have room for.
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
