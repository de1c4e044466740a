#pragma once

// Exact changes of scale on the devices. Everything here is collective.

#include "dist/matrix/distributed_csr.hpp"
#include "dist/vector/norms.hpp"

namespace dspmv {

/// Scaling each product gives the same bits as scaling the entries, unless its terms leave the range of T. They may if
/// the entries are of this exponent.
template <Scalar T>
bool is_extreme(int exponent) {
  return std::abs(exponent) > std::numeric_limits<Real<T>>::max_exponent / 8;
}

/// Unless the exponent is 0, it has values of its own.
template <Scalar T>
DistributedCsr<T> divided_by_power_of_two(DistributedCsr<T> a, int exponent) {
  if (exponent == 0) return a;
  collectively(a.context->comm, [&] {
    Buffer<T>& values = a.local.values;
    values = a.device().spilling_if(values.bytes() > a.device().room(),
                                    [&] { return a.kernels().scaled(values.view(), std::ldexp(1.0, -exponent)); });
  });
  return a;
}

/// The exponent by which a matrix of this one is divided before a preconditioner or a factorisation sees it.
template <Scalar T>
int exponent_to_remove(int exponent) {
  return is_extreme<T>(exponent) ? exponent : 0;
}

/// In two steps if the factor itself would leave the range of a double.
template <Scalar T>
void multiply_by_power_of_two(const Context& context, View<T> x, int exponent) {
  Device& device = *context.device;
  collectively(context.comm, [&] {
    while (exponent != 0) {
      const int step = std::clamp(exponent, -1000, 1000);
      const Buffer<T> scaled = device.kernels<T>().csr().scaled(x, std::ldexp(1.0, step));
      device.copy(x.data, scaled.data(), scaled.bytes());
      exponent -= step;
    }
  });
}

/// The same for the x of A x = b. Fails if T cannot hold it.
template <Scalar T>
void scale_solution_back(const Context& context, View<T> x, int exponent) {
  const Extended largest = std::ldexp(Extended{largest_magnitude<T>(context, x)}, exponent);
  if (largest > std::numeric_limits<Real<T>>::max()) {
    throw SharedError(failure("x overflows {}; scale A up or b down", precision_name<T>));
  }
  if (largest > 0 && largest < std::numeric_limits<Real<T>>::min()) {
    throw SharedError(failure("x underflows {}; scale A down or b up", precision_name<T>));
  }
  multiply_by_power_of_two(context, x, exponent);
}

}  // namespace dspmv
