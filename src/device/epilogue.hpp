#pragma once

#include "device/block.hpp"

namespace dspmv {

/// What becomes of a product: Y = alpha A X + beta Y + gamma X. Y may hold anything if beta is 0, and A must be square
/// unless gamma is.
template <Scalar T>
struct Epilogue {
  T alpha = 1;
  T beta = 0;
  T gamma = 0;
};

/// The dense side of a product, as kernels take it. Each row of X and Y is `packs` Packs.
template <Scalar T, int size>
struct Operands {
  using Value = Pack<T, size>;

  Operands(Block<const T> in, Block<T> out, Epilogue<T> factors)
      : x(reinterpret_cast<const Value*>(in.data)),
        y(reinterpret_cast<Value*>(out.data)),
        packs(in.width / size),
        epilogue(factors) {}

  /// Narrows them to one Pack of each row.
  DSPMV_PORTABLE void select(int pack) {
    x += pack;
    y += pack;
  }

  [[nodiscard]] DSPMV_PORTABLE const Value& x_at(Count row) const { return x[row * packs]; }

  DSPMV_PORTABLE void store(Count row, const Value& sum) const {
    Value result = epilogue.alpha * sum;
    if (epilogue.beta != 0) result += epilogue.beta * y[row * packs];
    if (epilogue.gamma != 0) result += epilogue.gamma * x_at(row);
    y[row * packs] = result;
  }

  const Value* x;
  Value* y;
  int packs;
  Epilogue<T> epilogue;
};

/// Calls `use(operands, is_block)`, with Packs of `wide` elements if those divide a row. `is_block` is a compile-time
/// constant, so that a single vector does not pay for the indexing of several.
template <int wide, Scalar T>
void with_operands(Block<const T> x, Block<T> y, Epilogue<T> epilogue, const auto& use) {
  if (x.width == 1) {
    use(Operands<T, 1>(x, y, epilogue), std::false_type{});
  } else {
    with_pack_size<wide>(x.width, [&](auto size) { use(Operands<T, size()>(x, y, epilogue), std::true_type{}); });
  }
}

}  // namespace dspmv
