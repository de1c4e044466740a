#pragma once

#include <array>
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
using Pool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;

enum class Priority : std::uint8_t { normal, urgent };

Stream make_stream(Priority priority);
Event make_event(unsigned flags);

/// It keeps what is freed, so that a product which allocates as it goes does not wait for the driver. What it has
/// beyond `kept_bytes` goes back at each synchronisation, since NCCL and other ranks count on that.
Pool make_pool(int ordinal, Count kept_bytes);

/// On the GPU in use.
cudaError_t load_a_kernel();

/// Whether the kernels that it runs were built with `await_earlier_kernels`.
bool can_start_early();

/// Of the one in use.
int attribute_of_gpu(cudaDeviceAttr attribute);

/// Of dynamic shared memory for one block, less a kilobyte or two for what its kernel declares.
int most_shared_bytes();

/// So many kilobytes of it, or fewer where L1, which shares that memory, would lack room for the loads on their way.
int shared_bytes_beside_cache(int kilobytes);

/// Work queued on `later` from now on waits for all that is queued on `earlier`.
void order_streams(cudaStream_t earlier, cudaStream_t later, const Event& event);

/// Whether all that is queued on the stream has ended.
bool has_finished(cudaStream_t stream);

/// Where a kernel's memory comes from and where it runs.
struct Queue {
  Device& device;
  cudaStream_t stream;
};

struct SideStreams {
  std::array<Stream, 4> streams{make_stream(Priority::normal), make_stream(Priority::normal),
                                make_stream(Priority::normal), make_stream(Priority::normal)};
  Event event = make_event(cudaEventDisableTiming);
};

/// Lets independent kernels run side by side, after what is queued so far and before what is queued after `join`.
class Fork {
 public:
  Fork(Queue trunk, SideStreams& sides) : trunk_(trunk), sides_(sides) {}

  /// For kernels alone: memory is taken and freed in the order of the trunk.
  [[nodiscard]] Queue branch();
  void join();

 private:
  Queue trunk_;
  SideStreams& sides_;
  std::size_t branches_ = 0;
};

/// The stream on which a device from `open_device` computes.
cudaStream_t stream_of(Device& device);

}  // namespace dspmv::cuda
