#pragma once

#include <string>

#include "device/opencl/api.hpp"
#include "device/opencl/program_cache.hpp"
#include "device/opencl/selection.hpp"

namespace dspmv::opencl {

/// Each kernel is a program of its own, so that a job waits only for those that it runs.
class Compiler {
 public:
  Compiler(cl::Context context, cl::Device device, const DeviceInfo& info);

  /// The program is the `definitions`, the text that all programs share, and then `source`. It comes from the cache if
  /// it is there. Throws, with the compiler's words, if it does not compile.
  [[nodiscard]] cl::Kernel kernel(const std::string& name, const std::string& definitions,
                                  const std::string& source) const;

 private:
  /// Null if the driver no longer takes it.
  [[nodiscard]] cl::Program load(const ProgramCache::Binary& binary) const;
  [[nodiscard]] cl::Program compile(const std::string& name, const std::string& text) const;

  cl::Context context_;
  cl::Device device_;
  std::string title_;
  std::string version_;
  ProgramCache cache_;
};

}  // namespace dspmv::opencl
