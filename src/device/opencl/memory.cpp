#include "device/opencl/memory.hpp"

#include <bit>

#include "core/error.hpp"

namespace dspmv::opencl {
namespace {

constexpr std::uintptr_t device_bit = std::uintptr_t{1} << 62U;
constexpr unsigned offset_bits = 40;

void* pointer_to(std::size_t number) {
  return std::bit_cast<void*>(device_bit | (number << offset_bits));
}

std::size_t number_in(const void* pointer) {
  return (std::bit_cast<std::uintptr_t>(pointer) - device_bit) >> offset_bits;
}

}  // namespace

bool is_on_device(const void* pointer) {
  return (std::bit_cast<std::uintptr_t>(pointer) & device_bit) != 0;
}

void* Memory::acquire(Count bytes, bool on_host) {
  constexpr Count small_bytes = 4096;
  const std::scoped_lock lock(mutex_);
  const auto spare = spares_.lower_bound(bytes);
  if (!on_host && spare != spares_.end() && spare->first <= bytes + (bytes / 32) + small_bytes) {
    const auto [size, number] = *spare;
    spares_.erase(spare);
    spare_bytes_ -= size;
    used_bytes_ += size;
    return pointer_to(number);
  }

  // Spares of other sizes may at most double what the device holds.
  peak_bytes_ = std::max(peak_bytes_, used_bytes_ + bytes);
  if (used_bytes_ + spare_bytes_ + bytes > std::min(capacity_, 2 * peak_bytes_)) {
    for (const auto& [size, number] : std::exchange(spares_, {})) drop(number);
    spare_bytes_ = 0;
  }
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (on_host ? CL_MEM_ALLOC_HOST_PTR : 0);
  Slot slot{create<cl::Buffer>("allocating memory", context_, flags, static_cast<std::size_t>(bytes), nullptr), bytes};
  if (!on_host) used_bytes_ += bytes;
  if (vacant_.empty()) {
    vacant_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const std::size_t number = vacant_.back();
  vacant_.pop_back();
  slots_[number] = std::move(slot);
  return pointer_to(number);
}

void Memory::release(void* memory, bool on_host) {
  const std::scoped_lock lock(mutex_);
  const std::size_t number = number_in(memory);
  if (on_host) {
    drop(number);
    return;
  }
  const Count bytes = slots_[number].bytes;
  used_bytes_ -= bytes;
  spare_bytes_ += bytes;
  spares_.emplace(bytes, number);
}

Location Memory::locate(const void* pointer) const {
  if (pointer == nullptr) return {};
  if (!is_on_device(pointer)) throw failure("an OpenCL device was given memory of the host");
  const std::uintptr_t offset = std::bit_cast<std::uintptr_t>(pointer) % (std::uintptr_t{1} << offset_bits);
  const std::scoped_lock lock(mutex_);
  return {slots_.at(number_in(pointer)).buffer(), static_cast<Count>(offset)};
}

void Memory::drop(std::size_t number) {
  slots_[number] = {};
  vacant_.push_back(number);
}

}  // namespace dspmv::opencl
