#pragma once

#include "device/kernels.hpp"
#include "dist/operator.hpp"

namespace dspmv {

/// The stacked matrix [A; damp I], or A alone without damping. A rank holds its rows of A, and then those of the
/// damping. The products are collective, and what they overwrite must be finite.
template <Scalar T>
class DampedMatrix {
 public:
  /// Collective.
  DampedMatrix(Operator<T>& a, Operator<T>& transposed, double damp)
      : a_(a),
        transposed_(transposed),
        is_damped_(damp != 0),
        range_(context().comm, Partition::of_sizes(context().comm, a.range().local_size() +
                                                                       (is_damped_ ? a.domain().local_size() : 0))),
        weights_(*context().device, std::vector<Weights>{{damp, 0}, {damp, 1}}) {}

  [[nodiscard]] const Context& context() const { return a_.context(); }
  [[nodiscard]] const Layout& domain() const { return a_.domain(); }
  [[nodiscard]] const Layout& range() const { return range_; }

  /// Collective. Prepares for blocks, and returns the width that they may have.
  int reserve_blocks() {
    if (a_.is_foreign()) return 1;
    a_.reserve(block_width);
    transposed_.reserve(block_width);
    return block_width;
  }

  /// The rows of A, in a block of the range.
  template <typename U>
  [[nodiscard]] Block<U> upper(Block<U> stacked) const {
    return {stacked.data, a_.range().local_size(), stacked.width};
  }

  /// Those of the damping.
  template <typename U>
  [[nodiscard]] View<U> lower(Block<U> stacked) const {
    return stacked.elements().slice({upper(stacked).elements().size, stacked.elements().size});
  }

  void multiply(Block<const T> x, Block<T> y) {
    a_.multiply(x, upper(y), {});
    if (is_damped_) kernels_.combine(x.elements(), lower(y), weights_.data(), nullptr);
  }

  void multiply_transposed(Block<const T> u, Block<T> z) {
    transposed_.multiply(upper(u), z, {});
    if (is_damped_) kernels_.combine(lower(u), z.elements(), weights_.data() + 1, nullptr);
  }

 private:
  Operator<T>& a_;
  Operator<T>& transposed_;
  bool is_damped_;
  Layout range_;
  Buffer<Weights> weights_;
  DenseKernels<T>& kernels_ = context().device->template kernels<T>().dense();
};

}  // namespace dspmv
