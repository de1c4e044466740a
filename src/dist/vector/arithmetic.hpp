#pragma once

// Element by element, on the devices, for vectors of one layout.

#include "device/kernels.hpp"
#include "dist/vector/vector.hpp"

namespace dspmv {

template <Scalar T>
DenseKernels<T>& dense_kernels_for(const Vector<T>& x) {
  return x.context().device->template kernels<T>().dense();
}

/// Collective.
template <Scalar T>
Vector<T> copy_of(const Vector<T>& x) {
  Vector<T> copy(x.context(), x.layout(), x.width());
  copy.assign(x);
  return copy;
}

/// y = of_x x + of_y y. It waits for the weights to reach the device.
template <Scalar T>
void combine(double of_x, const Vector<T>& x, double of_y, Vector<T>& y) {
  x.context().transport->drain();
  const Buffer<Weights> weights(*x.context().device, std::vector<Weights>{{of_x, of_y}});
  dense_kernels_for(x).combine(x.view(), y.view(), weights.data(), nullptr);
}

/// Collective.
template <Scalar T>
Vector<T> times(double factor, const Vector<T>& x) {
  Vector<T> product = Vector<T>::zeros(x.context(), x.layout(), x.width());
  combine(factor, x, 0, product);
  return product;
}

/// Uniform in [-1, 1).
template <Scalar T>
void randomize(Vector<T>& x, Random random) {
  dense_kernels_for(x).randomize(x.view(), random, x.layout().owned().begin * x.width());
}

/// x[i] *= factors[i]
template <Scalar T>
void multiply_each(Vector<T>& x, const Vector<T>& factors) {
  dense_kernels_for(x).scale(factors.view(), x.view(), x.view());
}

/// Divides each row of x by its divisor, or clears it if that is 0.
template <Scalar T>
void divide_each(Vector<T>& x, const Vector<T>& divisors) {
  dense_kernels_for(x).divide(x.block(), divisors.view());
}

/// y[i] becomes the largest of itself and the magnitudes in row i of x.
template <Scalar T>
void keep_largest(const Vector<T>& x, Vector<T>& y) {
  dense_kernels_for(x).keep_largest(x.block(), y.view());
}

}  // namespace dspmv
