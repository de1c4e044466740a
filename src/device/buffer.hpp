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
  Buffer(Device& device, Count size)
      : memory_(static_cast<T*>(device.allocate(size * size_of<T>)), Deleter{&device, size}) {}

  Buffer(Device& device, const std::vector<T>& host) : Buffer(device, std::ssize(host)) {
    device.transfer(data(), host.data(), bytes());
  }

  [[nodiscard]] Count size() const { return memory_ ? memory_.get_deleter().size : 0; }
  [[nodiscard]] Count bytes() const { return size() * size_of<T>; }
  [[nodiscard]] bool empty() const { return !memory_; }

  [[nodiscard]] T* data() { return memory_.get(); }
  [[nodiscard]] const T* data() const { return memory_.get(); }
  [[nodiscard]] View<T> view() { return {data(), size()}; }
  [[nodiscard]] View<const T> view() const { return {data(), size()}; }

 private:
  struct Deleter {
    Device* device;
    Count size;
    void operator()(T* memory) const { device->deallocate(memory, size * size_of<T>); }
  };

  std::unique_ptr<T, Deleter> memory_{nullptr, Deleter{nullptr, 0}};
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
