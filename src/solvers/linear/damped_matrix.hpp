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
  DampedMatrix(Operator<T>& a, Operator<T>& adjoint, double damp)
      : a_(a),
        adjoint_(adjoint),
        damp_(damp),
        range_(context().comm, Partition::of_sizes(context().comm, a.range().local_size() +
                                                                       (damp_ != 0 ? a.domain().local_size() : 0))) {}

  [[nodiscard]] const Context& context() const { return a_.context(); }
  [[nodiscard]] const Layout& domain() const { return a_.domain(); }
  [[nodiscard]] const Layout& range() const { return range_; }

  /// Collective. Prepares for blocks, and returns the width that they may have.
  int reserve_blocks() {
    if (a_.is_foreign()) return 1;
    a_.reserve(block_width);
    adjoint_.reserve(block_width);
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
    if (damp_ != 0) kernels_.axpby(damp_, x.elements(), 0, lower(y), nullptr);
  }

  void multiply_adjoint(Block<const T> u, Block<T> z) {
    adjoint_.multiply(upper(u), z, {});
    if (damp_ != 0) kernels_.axpby(damp_, lower(u), 1, z.elements(), nullptr);
  }

 private:
  Operator<T>& a_;
  Operator<T>& adjoint_;
  double damp_;
  Layout range_;
  DenseKernels<T>& kernels_ = context().device->template kernels<T>().dense();
};

}  // namespace dspmv
