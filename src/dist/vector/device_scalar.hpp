#pragma once

#include "dist/vector/device_real.hpp"

namespace dspmv {

/// A complex number on the devices. It is a pair of DeviceReals, and so asks nothing of a back end.
class DeviceComplex {
 public:
  /// A real or complex number, on the device or on the host.
  class Operand {
   public:
    // NOLINTBEGIN(google-explicit-constructor): so that formulas may mix them
    template <std::convertible_to<Complex<double>> Known>
    Operand(Known constant) : re_(Complex<double>(constant).re), im_(Complex<double>(constant).im) {}
    Operand(const DeviceReal& scalar) : re_(scalar), im_(0) {}
    Operand(const DeviceComplex& scalar) : re_(scalar.re_), im_(scalar.im_) {}
    // NOLINTEND(google-explicit-constructor)

    /// For the kernel that is queued next.
    [[nodiscard]] Coefficient<Complex<double>> coefficient() const { return {re_.coefficient(), im_.coefficient()}; }

    [[nodiscard]] DeviceReal::Operand re() const { return re_; }
    [[nodiscard]] DeviceReal::Operand im() const { return im_; }

   private:
    DeviceReal::Operand re_;
    DeviceReal::Operand im_;
  };

  explicit DeviceComplex(const Context& context, Complex<double> value = 0)
      : re_(context, value.re), im_(context, value.im) {}

  /// As DeviceReal::sum, for a kernel that leaves the imaginary parts as a second sum.
  static DeviceComplex sum(const Context& context, const auto& queue_kernel) {
    DeviceComplex total(ScalarQueue::of(context));
    total.re_.queue_->sum({total.re_.cell_, total.im_.cell_}, queue_kernel);
    return total;
  }

  /// Waits for it.
  [[nodiscard]] Complex<double> value() const {
    const auto [re, im] = DeviceReal::fetch(re_, im_);
    return {re, im};
  }

  friend DeviceComplex operator-(const DeviceComplex& a) { return {-a.re_, -a.im_}; }
  friend DeviceComplex operator+(Operand a, Operand b) { return {a.re() + b.re(), a.im() + b.im()}; }
  friend DeviceComplex operator-(Operand a, Operand b) { return {a.re() - b.re(), a.im() - b.im()}; }
  friend DeviceComplex operator*(Operand a, Operand b) {
    return {(a.re() * b.re()) - (a.im() * b.im()), (a.re() * b.im()) + (a.im() * b.re())};
  }
  friend DeviceComplex operator/(const DeviceComplex& a, DeviceReal::Operand b) { return {a.re_ / b, a.im_ / b}; }
  friend DeviceComplex operator/(Operand a, const DeviceComplex& b) {
    const DeviceReal length = abs(b);  // whose square might overflow
    return a * (conj(b) / length) / length;
  }

  friend DeviceComplex conj(const DeviceComplex& a) { return {a.re_, -a.im_}; }
  friend DeviceReal real_part(const DeviceComplex& a) { return a.re_; }
  friend DeviceReal abs(const DeviceComplex& a) { return hypot(a.re_, a.im_); }

 private:
  explicit DeviceComplex(ScalarQueue& queue) : re_(queue), im_(queue) {}
  DeviceComplex(const DeviceReal& re, const DeviceReal& im) : re_(re), im_(im) {}

  DeviceReal re_;
  DeviceReal im_;
};

/// An Accumulator<T> on the devices.
template <Scalar T>
using DeviceScalar = std::conditional_t<is_complex<T>, DeviceComplex, DeviceReal>;

/// What a vector of T may be multiplied by: a double or an Accumulator<T>, on the host or on the devices.
template <Scalar T>
using Factor = DeviceScalar<T>::Operand;

}  // namespace dspmv
