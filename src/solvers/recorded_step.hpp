#pragma once

#include <functional>
#include <memory>

#include "device/scalar_queue.hpp"
#include "dist/operator.hpp"

namespace dspmv {

/// Work that a solver queues many times over, always with the same memory and the same numbers on the host. Where its
/// kernels are so short that launching them takes longer, it is recorded, and then queued in one call.
class RecordedStep {
 public:
  template <Scalar T>
  RecordedStep(const Operator<T>& a, std::function<void()> work)
      : context_(a.context()),
        work_(std::move(work)),
        is_worth_recording_(!a.is_foreign() && a.context().transport->can_be_recorded() && share_of(a) <= most_bytes) {}

  /// Collective.
  void queue() {
    if (is_worth_recording_ && ++runs_ == runs_to_record) recording_ = ScalarQueue::of(context_).record(work_);
    recording_ ? recording_->replay() : work_();
  }

 private:
  static constexpr Count most_bytes = Count{256} << 20U;  // a tenth of a millisecond, beside which a launch is short
  static constexpr Count runs_to_record = 3;              // the first takes memory, and makes connections

  /// The bytes of a product on an average rank, since all ranks must choose alike.
  template <Scalar T>
  static Count share_of(const Operator<T>& a) {
    return (a.bytes() + (size_of<T> * (a.domain().total() + a.range().total()))) / a.context().comm.size();
  }

  const Context& context_;
  std::function<void()> work_;
  bool is_worth_recording_;
  Count runs_ = 0;
  std::unique_ptr<Recording> recording_;
};

}  // namespace dspmv
