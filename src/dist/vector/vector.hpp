#pragma once

#include <vector>

#include "core/host_columns.hpp"
#include "device/block.hpp"
#include "device/buffer.hpp"
#include "device/context.hpp"
#include "partition/layout.hpp"

namespace dspmv {

/// A vector spread over the ranks' devices, or a block of several side by side.
template <Scalar T>
class Vector {
 public:
  /// Collective. Uninitialised.
  Vector(const Context& context, Layout layout, int width = 1)
      : context_(&context),
        layout_(std::move(layout)),
        width_(width),
        values_(collectively(context.comm, [&] { return Buffer<T>(*context.device, layout_.local_size() * width); })) {}

  /// Collective. `local` is stored row by row.
  Vector(const Context& context, Layout layout, const std::vector<T>& local, int width = 1)
      : Vector(context, std::move(layout), width) {
    context.device->transfer(values_.data(), local.data(), values_.bytes());
  }

  /// Collective.
  static Vector zeros(const Context& context, Layout layout, int width = 1) {
    Vector vector(context, std::move(layout), width);
    vector.clear();
    return vector;
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] View<T> view() { return values_.view(); }
  [[nodiscard]] View<const T> view() const { return values_.view(); }
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] Block<T> block() { return {values_.data(), layout_.local_size(), width_}; }
  [[nodiscard]] Block<const T> block() const { return {values_.data(), layout_.local_size(), width_}; }

  /// Queues a filling with zeros.
  void clear() { context_->device->clear(values_.data(), values_.bytes()); }

  /// Queues a copy of a vector with the same layout.
  void assign(const Vector& other) { context_->device->copy(values_.data(), other.values_.data(), values_.bytes()); }

  /// Collective. This rank's elements, on the host.
  [[nodiscard]] std::vector<T> local_part() const {
    context_->synchronize();
    return collectively(context_->comm, [&] { return download(*context_->device, view()); });
  }

  /// Collective. The same, with each vector of a block apart.
  [[nodiscard]] HostColumns<T> local_columns() const {
    std::vector<T> rows = local_part();
    return collectively(context_->comm, [&] {
      HostColumns<T> columns(width_, std::vector<T>(width_ == 1 ? 0 : layout_.local_size()));
      if (width_ == 1) columns.front().swap(rows);
      for (Count i = 0; i < std::ssize(rows); ++i) columns[i % width_][i / width_] = rows[i];
      return columns;
    });
  }

 private:
  const Context* context_;
  Layout layout_;
  int width_;
  Buffer<T> values_;
};

}  // namespace dspmv
