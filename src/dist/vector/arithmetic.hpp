#pragma once

// The vocabulary of the solvers, for vectors of one layout. All of it is queued on the devices, and nothing waits. A
// call that takes or gives a DeviceScalar is collective.

#include "device/kernels.hpp"
#include "dist/vector/device_scalar.hpp"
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

/// x^H y, of which these are this rank's parts.
template <Scalar T>
DeviceScalar<T> dot(const Context& context, View<const T> x, View<const T> y) {
  return DeviceScalar<T>::sum(context,
                              [&](double* parts) { return context.device->kernels<T>().dense().dot(x, y, parts); });
}

/// x^H y
template <Scalar T>
DeviceScalar<T> dot(const Vector<T>& x, const Vector<T>& y) {
  return dot<T>(x.context(), x.view(), y.view());
}

/// y = a x + b y. Here and below, y is not x, and it must be finite even if b is 0.
template <Scalar T>
void axpby(Factor<T> a, const Vector<T>& x, Factor<T> b, Vector<T>& y) {
  dense_kernels_for(x).axpby(a.coefficient(), x.view(), b.coefficient(), y.view(), nullptr);
}

/// y += a x
template <Scalar T>
void axpy(Factor<T> a, const Vector<T>& x, Vector<T>& y) {
  axpby(a, x, 1, y);
}

/// y = x + a y
template <Scalar T>
void xpay(const Vector<T>& x, Factor<T> a, Vector<T>& y) {
  axpby(1, x, a, y);
}

/// y = a x + b y, and |y|^2 from the same pass.
template <Scalar T>
DeviceReal axpby_and_squared_norm(Factor<T> a, const Vector<T>& x, Factor<T> b, Vector<T>& y) {
  const auto of_x = a.coefficient();
  const auto of_y = b.coefficient();
  return DeviceReal::sum(
      x.context(), [&](double* parts) { return dense_kernels_for(x).axpby(of_x, x.view(), of_y, y.view(), parts); });
}

/// Collective.
template <Scalar T>
Vector<T> times(Factor<T> factor, const Vector<T>& x) {
  Vector<T> product = Vector<T>::zeros(x.context(), x.layout(), x.width());
  axpby(factor, x, 0, product);
  return product;
}

/// Each element becomes a random_element.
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

/// y[i], which is real in value, becomes the largest of itself and the magnitudes in row i of x.
template <Scalar T>
void keep_largest(const Vector<T>& x, Vector<T>& y) {
  dense_kernels_for(x).keep_largest(x.block(), y.view());
}

}  // namespace dspmv
