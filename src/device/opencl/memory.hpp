#pragma once

// OpenCL 1.2 has no addresses, only buffers and offsets. So a buffer gets a number, and a "pointer" into it holds that
// number above its offset. Views then work as on any back end, and such a pointer is never that of a host.

#include <map>
#include <mutex>
#include <vector>

#include "core/types.hpp"
#include "device/opencl/api.hpp"

namespace dspmv::opencl {

/// A place in device memory.
struct Location {
  cl_mem buffer = nullptr;
  Count offset = 0;
};

bool is_on_device(const void* pointer);

/// Keeps the buffers that are released for later use, since a driver takes milliseconds to make a large one. That is
/// safe because all work goes through one queue, in order. Any thread may call it.
class Memory {
 public:
  /// It keeps released buffers only while all of them come to less than `capacity`.
  Memory(cl::Context context, Count capacity) : context_(std::move(context)), capacity_(capacity) {}

  [[nodiscard]] void* acquire(Count bytes, bool on_host);
  void release(void* memory, bool on_host);

  /// Null is no buffer.
  [[nodiscard]] Location locate(const void* pointer) const;

 private:
  struct Slot {
    cl::Buffer buffer;
    Count bytes = 0;
  };

  void drop(std::size_t number);

  cl::Context context_;
  Count capacity_;
  mutable std::mutex mutex_;
  std::vector<Slot> slots_;
  std::vector<std::size_t> vacant_;
  std::multimap<Count, std::size_t> spares_;  ///< By their bytes.
  Count spare_bytes_ = 0;
  Count used_bytes_ = 0;
  Count peak_bytes_ = 0;
};

}  // namespace dspmv::opencl
