#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "device/device.hpp"
#include "device/view.hpp"

namespace dspmv {

/// An array in device memory. It must not outlive its device.
template <typename T>
class Buffer {
 public:
  Buffer() = default;

  /// Uninitialised.
  Buffer(Device& device, Count size) : Buffer(std::make_shared<const Allocation>(device, size * size_of<T>)) {}

  Buffer(Device& device, const std::vector<T>& host) : Buffer(device, std::ssize(host)) {
    device.transfer(data(), host.data(), bytes());
  }

  /// Queues a copy.
  static Buffer copy_of(Device& device, View<const T> source) {
    Buffer copy(device, source.size);
    device.copy(copy.data(), source.data, source.bytes());
    return copy;
  }

  Buffer(Buffer&& other) noexcept : memory_(std::move(other.memory_)), view_(std::exchange(other.view_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }

  /// Another owner of the same elements. Neither may change them while the other lives.
  [[nodiscard]] Buffer share() const {
    Buffer other = empty() ? Buffer() : Buffer(memory_);
    other.truncate(size());
    return other;
  }

  /// The memory of the other elements stays taken.
  void truncate(Count size) { view_.size = size; }

  /// The same elements, on the device and free to be changed. That takes a copy if they are shared or spilled.
  [[nodiscard]] Buffer exclusive() && {
    Buffer mine = std::move(*this);
    if (mine.is_exclusive()) return mine;
    return copy_of(mine.memory_->device, mine.view());
  }

  /// The same elements on the device, which takes a copy if they are spilled.
  [[nodiscard]] Buffer unspilled() && { return is_spilled() ? std::move(*this).exclusive() : std::move(*this); }

  [[nodiscard]] bool is_spilled() const { return !empty() && memory_->is_spilled; }
  [[nodiscard]] bool is_exclusive() const { return empty() || (memory_.use_count() == 1 && !memory_->is_spilled); }

  [[nodiscard]] Count size() const { return view_.size; }
  [[nodiscard]] Count bytes() const { return view_.bytes(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] T* data() { return view_.data; }
  [[nodiscard]] const T* data() const { return view_.data; }
  [[nodiscard]] View<T> view() { return view_; }
  [[nodiscard]] View<const T> view() const { return view_; }

 private:
  explicit Buffer(std::shared_ptr<const Allocation> memory)
      : memory_(std::move(memory)), view_{static_cast<T*>(memory_->data), memory_->bytes / size_of<T>} {}

  std::shared_ptr<const Allocation> memory_;
  View<T> view_;
};

template <typename T>
std::vector<std::remove_const_t<T>> download(Device& device, View<T> view) {
  std::vector<std::remove_const_t<T>> host(view.size);
  device.transfer(host.data(), view.data, view.bytes());
  return host;
}

template <typename T>
T download_one(Device& device, const T* element) {
  T host{};
  device.transfer(&host, element, sizeof(T));
  return host;
}

}  // namespace dspmv
