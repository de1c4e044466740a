#pragma once

#include <algorithm>
#include <array>

#include "device/dense_kernels.hpp"
#include "device/scalar_queue.hpp"

namespace dspmv {

/// A double that lives on the devices, and is the same on every rank. Arithmetic on it is queued, as kernels are, so
/// the host need not wait for it. Every operation is collective. It must not outlive its context.
class DeviceReal {
 public:
  /// A number on the device or on the host. A recorded step keeps those of the host as they were.
  class Operand {
   public:
    // NOLINTBEGIN(google-explicit-constructor): so that formulas may mix the two
    Operand(double constant) : value_{.constant = constant} {}
    Operand(const DeviceReal& scalar) : queue_(scalar.queue_), value_{scalar.cell_} {}
    // NOLINTEND(google-explicit-constructor)

    /// For the kernel that is queued next.
    [[nodiscard]] Coefficient<double> coefficient() const {
      return queue_ == nullptr ? value_.constant : Coefficient<double>(queue_->address(value_.cell));
    }

   private:
    friend DeviceReal;
    ScalarQueue* queue_ = nullptr;
    ScalarQueue::Operand value_;
  };

  explicit DeviceReal(const Context& context, double value = 0) : DeviceReal(ScalarQueue::of(context)) {
    *this = value;
  }
  DeviceReal(const DeviceReal& other) : DeviceReal(*other.queue_) { *this = other; }
  ~DeviceReal() { queue_->release(cell_); }

  /// It keeps its place in memory, where the next replay of a recorded step looks for it.
  DeviceReal& operator=(Operand value) {
    queue_->assign(cell_, value.value_);
    return *this;
  }
  DeviceReal& operator=(const DeviceReal& other) {  // NOLINT(bugprone-unhandled-self-assignment): that is harmless
    *this = Operand(other);
    return *this;
  }

  /// The sum over all ranks of what a kernel adds up; see ScalarQueue::sum.
  static DeviceReal sum(const Context& context, const auto& queue_kernel) {
    DeviceReal total(ScalarQueue::of(context));
    total.queue_->sum({total.cell_}, queue_kernel);
    return total;
  }

  /// Waits once for the values of several.
  template <std::same_as<DeviceReal>... Others>
  [[nodiscard]] static std::array<double, 1 + sizeof...(Others)> fetch(const DeviceReal& first,
                                                                       const Others&... others) {
    const std::vector<double> cells = first.queue_->fetch();
    return {cells[first.cell_], cells[others.cell_]...};
  }

  /// Waits for it.
  [[nodiscard]] double value() const { return fetch(*this).front(); }

  friend DeviceReal operator-(const DeviceReal& a) { return compute(ScalarOp::negate, Operand(a)); }
  friend DeviceReal operator+(Operand a, Operand b) { return compute(ScalarOp::add, a, b); }
  friend DeviceReal operator-(Operand a, Operand b) { return compute(ScalarOp::subtract, a, b); }
  friend DeviceReal operator*(Operand a, Operand b) { return compute(ScalarOp::multiply, a, b); }
  friend DeviceReal operator/(Operand a, Operand b) { return compute(ScalarOp::divide, a, b); }

  friend DeviceReal conj(const DeviceReal& a) { return a; }
  friend DeviceReal real_part(const DeviceReal& a) { return a; }
  friend DeviceReal abs(const DeviceReal& a) { return compute(ScalarOp::abs, Operand(a)); }
  friend DeviceReal sqrt(const DeviceReal& a) { return compute(ScalarOp::sqrt, Operand(a)); }
  friend DeviceReal hypot(Operand a, Operand b) { return compute(ScalarOp::hypot, a, b); }
  friend DeviceReal fmin(Operand a, Operand b) { return compute(ScalarOp::min, a, b); }
  friend DeviceReal fmax(Operand a, Operand b) { return compute(ScalarOp::max, a, b); }

  // Conditions are 1 or 0. Nothing branches: both sides of `||`, `&&` and `select` are computed.
  friend DeviceReal operator<(Operand a, Operand b) { return compute(ScalarOp::less, a, b); }
  friend DeviceReal operator>(Operand a, Operand b) { return compute(ScalarOp::less, b, a); }
  friend DeviceReal operator<=(Operand a, Operand b) { return compute(ScalarOp::less_or_equal, a, b); }
  friend DeviceReal operator>=(Operand a, Operand b) { return compute(ScalarOp::less_or_equal, b, a); }
  friend DeviceReal operator==(Operand a, Operand b) { return compute(ScalarOp::equal, a, b); }
  friend DeviceReal operator||(const DeviceReal& a, const DeviceReal& b) { return fmax(a, b); }
  friend DeviceReal operator&&(const DeviceReal& a, const DeviceReal& b) { return fmin(a, b); }

  /// condition != 0 ? a : b
  friend DeviceReal select(const DeviceReal& condition, Operand a, Operand b) {
    return compute(ScalarOp::select, Operand(condition), a, b);
  }

 private:
  friend class DeviceComplex;

  explicit DeviceReal(ScalarQueue& queue) : queue_(&queue), cell_(queue.acquire()) {}

  /// At least one operand is on the device, or the function that calls this would not have been found.
  static DeviceReal compute(ScalarOp op, const auto&... operands) {
    ScalarQueue* queue = std::max({operands.queue_...}, std::less<>());  // the one that is not null
    DeviceReal result(*queue);
    queue->compute(result.cell_, op, {operands.value_...});
    return result;
  }

  ScalarQueue* queue_;
  ScalarQueue::Cell cell_;
};

}  // namespace dspmv
