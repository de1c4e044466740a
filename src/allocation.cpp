// The standard operator new does not say how much it failed to get, and leaves large arrays in small pages, whose first
// touch costs more than filling them. The program replaces it, never the library.
// The forms that do not throw come too: those of a sanitizer or another allocator would not match our delete.

#include <cstdlib>
#include <new>

#include "core/error.hpp"
#include "core/host_memory.hpp"

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  constexpr std::size_t cache_line = 64;  // so that threads which deal out an array by lines share none
  return bytes < 64 * cache_line ? std::malloc(bytes) : operator new(bytes, std::align_val_t{cache_line}, std::nothrow);
}

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  void* memory = nullptr;
  return posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) == 0 ? memory : nullptr;
}

void* operator new(std::size_t bytes) {
  void* memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw dspmv::AllocationFailure(bytes);
  dspmv::advise_huge_pages(memory, static_cast<dspmv::Count>(bytes));
  return memory;
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* memory = operator new(bytes, alignment, std::nothrow);
  if (memory == nullptr) throw dspmv::AllocationFailure(bytes);
  return memory;
}

void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
