#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/phases.hpp"
#include "device/context.hpp"
#include "device/local_matrix.hpp"
#include "dist/vector.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv {

enum class Orientation : std::uint8_t { plain, transposed };

/// A or its transpose, spread over the ranks' devices and ready for products.
///
/// A plain product sends the elements of x that others need, and multiplies the ghosts that arrive. A transposed one
/// runs the same plan backwards: it sends partial sums to the owners of the ghosts, which add them in rank order.
template <Scalar T>
class Matrix {
 public:
  /// Collective.
  Matrix(const Context& context, const SplitMatrix<T>& a, Orientation orientation, Format format, PhaseClock& clock);

  [[nodiscard]] const Layout& domain() const { return domain_; }
  [[nodiscard]] const Layout& range() const { return range_; }

  /// The format that was asked for, or else the one chosen for the largest block on any rank.
  [[nodiscard]] Format format() const { return format_; }

  /// What the formats hold, over all ranks.
  [[nodiscard]] Count bytes() const { return bytes_; }

  /// Collective. Queues y = alpha A x + beta y; the halo travels while the owned columns are multiplied.
  void apply(const Vector<T>& x, Vector<T>& y, Epilogue<T> epilogue = {});

 private:
  class Builder;

  void build_plain(const SplitMatrix<T>& a, Builder& build);
  void build_transposed(const SplitMatrix<T>& a, Builder& build);

  const Context& context_;
  Layout domain_;
  Layout range_;
  Format format_;
  Count bytes_ = 0;

  // In the order in which a product uses them.
  Buffer<LocalIndex> packed_places_;
  Buffer<T> packed_;
  std::unique_ptr<LocalMatrix<T>> before_sending_;  ///< If null, `packed_` itself is sent.
  Buffer<T> outgoing_;
  std::vector<Leg> outgoing_legs_;
  std::unique_ptr<LocalMatrix<T>> owned_;
  Buffer<T> incoming_;
  std::vector<Leg> incoming_legs_;
  std::unique_ptr<LocalMatrix<T>> after_receiving_;
  Buffer<T> updates_;
  Buffer<LocalIndex> updated_places_;
};

}  // namespace dspmv
