#include "device/cuda/runtime.hpp"

#include <algorithm>
#include <cstdint>

#include "core/error.hpp"

namespace dspmv::cuda {

void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) throw failure("CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

Stream make_stream(Priority priority) {
  int normal = 0;
  int urgent = 0;
  check(cudaDeviceGetStreamPriorityRange(&normal, &urgent), "asking for stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority == Priority::urgent ? urgent : normal),
        "creating a stream");
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

Pool make_pool(int ordinal, Count kept_bytes) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  cudaMemPool_t created = nullptr;
  check(cudaMemPoolCreate(&created, &properties), "creating a memory pool");
  Pool pool(created);
  auto kept = static_cast<std::uint64_t>(kept_bytes);
  check(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &kept), "creating a memory pool");
  return pool;
}

int attribute_of_gpu(cudaDeviceAttr attribute) {
  int ordinal = 0;
  int value = 0;
  check(cudaGetDevice(&ordinal), "describing the GPU");
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "describing the GPU");
  return value;
}

int most_shared_bytes() {
  return attribute_of_gpu(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 2048;
}

int shared_bytes_beside_cache(int kilobytes) {
  return std::min(kilobytes * 1024, most_shared_bytes() - 30 * 1024);
}

void order_streams(cudaStream_t earlier, cudaStream_t later, const Event& event) {
  check(cudaEventRecord(event.get(), earlier), "ordering streams");
  check(cudaStreamWaitEvent(later, event.get(), 0), "ordering streams");
}

bool has_finished(cudaStream_t stream) {
  const cudaError_t progress = cudaStreamQuery(stream);
  if (progress == cudaErrorNotReady) return false;
  check(progress, "waiting for the GPU");
  return true;
}

Queue Fork::branch() {
  cudaStream_t stream = sides_.streams.at(branches_ % sides_.streams.size()).get();
  if (branches_++ < sides_.streams.size()) order_streams(trunk_.stream, stream, sides_.event);
  return {trunk_.device, stream};
}

void Fork::join() {
  for (std::size_t i = 0; i < std::min(branches_, sides_.streams.size()); ++i) {
    order_streams(sides_.streams.at(i).get(), trunk_.stream, sides_.event);
  }
}

}  // namespace dspmv::cuda
