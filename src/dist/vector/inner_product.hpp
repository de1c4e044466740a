#pragma once

#include "dist/operator.hpp"
#include "dist/vector/arithmetic.hpp"

namespace dspmv {

/// x^H M y, for an operator M that is Hermitian and positive definite.
template <Scalar T>
class InnerProduct {
 public:
  /// Collective. It serves blocks of up to `widest` vectors.
  explicit InnerProduct(Operator<T>& m, int widest = 1) : m_(m), images_(m.context(), m.range(), widest) {
    m.reserve(widest);
  }

  /// Collective. M Y, which lasts until the next call.
  [[nodiscard]] Block<const T> image_of(Block<const T> y) {
    if (y.width > images_.width()) {
      throw failure("an inner product for {} vectors was given {}", images_.width(), y.width);
    }
    const Block<T> image{images_.view().data, y.rows, y.width};
    m_.multiply(y, image, {});
    return image;
  }

 private:
  Operator<T>& m_;
  Vector<T> images_;
};

/// Collective. x^H M y
template <Scalar T>
DeviceScalar<T> dot(const Vector<T>& x, const Vector<T>& y, InnerProduct<T>& m) {
  return dot<T>(x.context(), x.view(), m.image_of(y.block()).elements());
}

}  // namespace dspmv
