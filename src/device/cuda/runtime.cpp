#include "device/cuda/runtime.hpp"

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

}  // namespace dspmv::cuda
