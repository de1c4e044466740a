#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/types.hpp"
#include "device/channel.hpp"

namespace dspmv {

template <Scalar T>
class Kernels;

template <Scalar T>
using SharedKernels = std::shared_ptr<Kernels<T>>;
using AllKernels = PerScalar<SharedKernels>;

/// Makes a back end's kernels for each scalar type.
template <template <typename> class BackendKernels>
AllKernels make_kernels(auto&&... arguments) {
  const auto make = [&]<typename... T>(T... /*scalar*/) {
    return AllKernels(std::make_shared<BackendKernels<T>>(arguments...)...);
  };
  return std::apply(make, ScalarTypes());
}

/// Times the work that is queued on a device between `start` and `stop`.
class DeviceTimer {
 public:
  virtual ~DeviceTimer() = default;
  virtual void start() = 0;
  virtual void stop() = 0;

  /// Only after the device has been synchronised.
  [[nodiscard]] virtual double seconds() const = 0;
};

/// Work that a device can queue again in one call.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

/// One rank's processor and its memory. Work runs in the order it is queued, and may still run after a call returns.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const std::string& name() const { return name_; }

  /// This rank's share of the memory, less what it holds. Other processes have no bearing on it, so that choices
  /// made from it are the same on a rerun.
  [[nodiscard]] Count room() const { return capacity_ - held_; }
  [[nodiscard]] Count peak_bytes() const { return peak_; }

  /// The most that the device held during `work`, beyond what it held before.
  template <std::invocable Work>
  Count peak_during(const Work& work) {
    const Count before = recent_peak_ = held_;
    work();
    return recent_peak_ - before;
  }

  /// The most bytes of one Allocation, however much room there is.
  [[nodiscard]] virtual Count largest_array() const { return std::numeric_limits<Count>::max(); }

  /// Whether the host's own threads do the work, in the memory that also holds all else.
  [[nodiscard]] virtual bool is_host() const { return false; }

  /// Whether a Channel's copies run beside the work that is queued. Otherwise they wait for it.
  [[nodiscard]] virtual bool overlaps_copies() const { return false; }

  /// Whether the host has memory besides the device's own.
  [[nodiscard]] virtual bool can_spill() const { return true; }

  /// If `spills` and the device can, all that `work` allocates lies in the host's memory, and takes none of the room.
  /// Kernels can use it there, though slowly.
  template <std::invocable Work>
  auto spilling_if(bool spills, const Work& work) {
    const bool outer = std::exchange(spills_, spills && can_spill());
    const auto restore = [outer](Device* device) { device->spills_ = outer; };
    const std::unique_ptr<Device, decltype(restore)> scope(this, restore);
    return work();
  }

  /// Either side may be on the host, and is free for reuse on return.
  void transfer(void* to, const void* from, Count bytes) {
    transferred_ += bytes;
    if (bytes > 0) copy_and_wait(to, from, bytes);
  }
  [[nodiscard]] Count transferred_bytes() const { return transferred_; }

  /// For the thread that calls it, which may be any. It must not outlive the device.
  [[nodiscard]] std::unique_ptr<Channel> open_channel() { return make_channel(transferred_); }

  /// Queues a copy within the device.
  virtual void copy(void* to, const void* from, Count bytes) = 0;

  /// Queues a filling with zeros.
  virtual void clear(void* memory, Count bytes) = 0;

  virtual void synchronize() = 0;

  /// Names the stream on which the caller's own code works, as the back end's handle.
  virtual void follow_stream(std::optional<void*> /*stream*/) {}

  /// After the caller's code has run. Makes this device the current one, and puts our work behind the caller's: behind
  /// that on its stream, or without a stream behind all that the device has been given.
  virtual void take_over() {}

  /// Before the caller's code runs. Puts its later work behind ours. Returns false if that takes `synchronize`.
  [[nodiscard]] virtual bool hand_back() { return false; }

  /// Whether kernels can work in place on memory that is not ours.
  [[nodiscard]] virtual bool can_address(const void* /*memory*/) const { return true; }

  [[nodiscard]] virtual std::unique_ptr<DeviceTimer> make_timer() = 0;

  /// One whose seconds add up over all its starts and stops, which may be recorded.
  [[nodiscard]] virtual std::unique_ptr<DeviceTimer> make_total_timer() = 0;

  /// Records what `work` queues, without running it. That must neither take memory nor wait. A device that queues
  /// nothing returns null, and does not call it.
  [[nodiscard]] virtual std::unique_ptr<Recording> record(const std::function<void()>& /*work*/) { return nullptr; }

  template <Scalar T>
  [[nodiscard]] Kernels<T>& kernels() {
    return *std::get<SharedKernels<T>>(all_kernels());
  }
  [[nodiscard]] virtual const AllKernels& all_kernels() = 0;

 protected:
  Device(std::string name, Count capacity) : name_(std::move(name)), capacity_(capacity) {}

 private:
  friend class Allocation;

  virtual void copy_and_wait(void* to, const void* from, Count bytes) = 0;
  virtual std::unique_ptr<Channel> make_channel(std::atomic<Count>& transferred) = 0;
  virtual void* acquire(Count bytes, bool on_host) = 0;
  virtual void release(void* memory, bool on_host) noexcept = 0;

  std::string name_;
  Count capacity_;
  Count held_ = 0;
  Count peak_ = 0;
  Count recent_peak_ = 0;
  std::atomic<Count> transferred_ = 0;
  bool spills_ = false;
};

/// Memory that a device's kernels can use. It must not outlive the device.
class Allocation {
 public:
  Allocation(Device& owner, Count size)
      : device(owner),
        bytes(size),
        is_spilled(owner.spills_),
        data(size == 0 ? nullptr : owner.acquire(size, is_spilled)) {
    if (is_spilled) return;
    device.held_ += bytes;
    device.peak_ = std::max(device.peak_, device.held_);
    device.recent_peak_ = std::max(device.recent_peak_, device.held_);
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  ~Allocation() {
    if (bytes > 0) device.release(data, is_spilled);
    if (!is_spilled) device.held_ -= bytes;
  }

  Device& device;
  const Count bytes;
  const bool is_spilled;
  void* const data;
};

}  // namespace dspmv
