#pragma once

#include <vector>

#include "device/buffer.hpp"
#include "device/context.hpp"
#include "partition/layout.hpp"

namespace dspmv {

/// A vector spread over the ranks' devices.
template <Scalar T>
class Vector {
 public:
  /// Collective. Uninitialised.
  Vector(const Context& context, Layout layout)
      : context_(&context),
        layout_(std::move(layout)),
        values_(collectively(context.comm, [&] { return Buffer<T>(*context.device, layout_.local_size()); })) {}

  /// Collective.
  Vector(const Context& context, Layout layout, const std::vector<T>& local) : Vector(context, std::move(layout)) {
    context.device->transfer(values_.data(), local.data(), values_.bytes());
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] View<T> view() { return values_.view(); }
  [[nodiscard]] View<const T> view() const { return values_.view(); }

  /// Queues a copy of a vector with the same layout.
  void assign(const Vector& other) { context_->device->copy(values_.data(), other.values_.data(), values_.bytes()); }

  /// Collective. This rank's elements, on the host.
  [[nodiscard]] std::vector<T> local_part() const {
    context_->synchronize();
    return collectively(context_->comm, [&] { return download(*context_->device, view()); });
  }

  /// Collective. The whole vector in the file's order on rank 0, and nothing on the others.
  [[nodiscard]] std::vector<T> gather() const {
    return layout_.to_file_order(local_part(), Partition::on_root(layout_.total(), context_->comm.size()));
  }

 private:
  const Context* context_;
  Layout layout_;
  Buffer<T> values_;
};

}  // namespace dspmv
