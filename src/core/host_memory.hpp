#pragma once

#include <memory>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// The host's memory, or the limit of this job's control group (as SLURM and containers set) if that is lower.
Count host_memory_bytes();

/// The most that this process has held (VmHWM).
Count host_peak_bytes();

/// What it holds now (VmRSS).
Count host_resident_bytes();

/// What more its own limits (ulimit -d and -v) allow it.
Count unused_process_limit();

/// Asks for huge pages under memory that has not been touched yet.
void advise_huge_pages(void* memory, Count bytes);

/// Has the threads share the first touch of memory that holds nothing yet.
void touch_pages(void* memory, Count bytes);

/// Reserves an array that may be large. With small pages, its first touch would cost more than filling it.
template <typename T>
void reserve_large(std::vector<T>& items, Count size) {
  if (size <= static_cast<Count>(items.capacity())) return;
  std::vector<T> larger;
  larger.reserve(size);
  advise_huge_pages(larger.data(), size * size_of<T>);
  larger.insert(larger.end(), items.begin(), items.end());
  items = std::move(larger);
}

template <typename T>
std::vector<T> large_vector(Count size) {
  std::vector<T> items;
  reserve_large(items, size);
  touch_pages(items.data(), size * size_of<T>);
  items.resize(size);
  return items;
}

/// Leaves new numbers as they are, for threads that will each write a part.
template <typename T>
struct UninitializedAllocator : std::allocator<T> {
  template <typename Element, typename... Arguments>
  void construct(Element* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) > 0) std::construct_at(place, std::forward<Arguments>(arguments)...);
  }
};

template <typename T>
using UninitializedVector = std::vector<T, UninitializedAllocator<T>>;

}  // namespace dspmv
