#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include "device/device.hpp"

namespace dspmv::cuda {

/// Throws a failure that says what was being done.
void check(cudaError_t status, const char* doing);

template <auto destroy>
struct Destroyer {
  void operator()(auto handle) const { destroy(handle); }
};

/// Owns a handle of a C library.
template <typename Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

enum class Priority : std::uint8_t { normal, urgent };

Stream make_stream(Priority priority);
Event make_event(unsigned flags);

/// Where a kernel's memory comes from and where it runs.
struct Queue {
  Device& device;
  cudaStream_t stream;
};

/// The stream on which a device from `open_device` computes.
cudaStream_t stream_of(Device& device);

}  // namespace dspmv::cuda
