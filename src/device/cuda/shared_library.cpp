#include "device/cuda/shared_library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"

namespace dspmv::cuda {

void* SharedLibrary::find(const char* symbol) {
  const std::string file = fmt::format("lib{}.so.{}", name_, major_);
  if (!is_loaded()) handle_ = dlopen(file.c_str(), RTLD_LAZY);
  void* own = is_loaded() ? dlsym(handle_, symbol) : nullptr;
  if (own == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread
    throw failure("{} could not be loaded: {}; add its folder to LD_LIBRARY_PATH", file, dlerror());
  }
  // As with linking, a profiler may take the place of a function, which it must not have from another version.
  void* first = dlsym(RTLD_DEFAULT, symbol);
  return first != nullptr && dlvsym(handle_, symbol, file.c_str()) == nullptr ? first : own;
}

std::string SharedLibrary::built_version() const {
  return fmt::format("{}.{}.{}", major_, minor_, patch_);
}

}  // namespace dspmv::cuda
