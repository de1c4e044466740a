#pragma once

#include <deque>
#include <map>
#include <span>
#include <typeindex>

#include <fmt/format.h>

#include "device/device.hpp"
#include "device/opencl/arguments.hpp"
#include "device/opencl/compiler.hpp"

namespace dspmv::opencl {

inline constexpr int usual_group = largest_group;

/// One that each work-item calls.
struct Function {
  std::string_view file;  ///< Of kernels/.
  std::string_view name;
  std::string definitions{};  ///< Of the macros that the file asks for.
};

inline std::string define(std::string_view macro, const auto& value) {
  return fmt::format("#define {} {}\n", macro, value);
}

struct Grid {
  Count groups;
  int group_size;
};

inline Grid grid_for(Count items, int group_size = usual_group) {
  return {ceil_div(items, group_size), group_size};
}

/// All of a device's work goes through it, in order.
class Queue {
 public:
  Queue(Device& device, const DeviceInfo& info, Count capacity);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() { commands_.finish(); }

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  [[nodiscard]] const cl::CommandQueue& commands() const { return commands_; }
  [[nodiscard]] Memory& memory() { return memory_; }

  /// Queues a call by each work-item of the grid. The function is compiled for T at its first use.
  template <Scalar T, typename... Arguments>
  void run(const Function& function, Grid grid, const Arguments&... arguments) {
    const auto source = [&] { return source_of(function.file); };
    run_from<T>(function, source, grid, arguments...);
  }

  /// The same for a function whose text `source()` gives. Its `file` only tells it from others.
  template <Scalar T, typename Source, typename... Arguments>
  void run_from(const Function& function, const Source& source, Grid grid, const Arguments&... arguments) {
    if (grid.groups == 0) return;
    cl::Kernel& kernel = kernels_[{typeid(void(T, Arguments...)), function.file.data(), function.name,
                                   function.definitions, grid.group_size}];
    if (kernel() == nullptr) {
      KernelWriter writer;
      (writer.add(arguments), ...);
      const std::string definitions =
          definitions_for<T>() + define("group_size", grid.group_size) + function.definitions;
      kernel = compiler_.kernel(fmt::format("{}_kernel", function.name), definitions,
                                source() + writer.kernel_calling(function.name));
    }
    ArgumentSetter setter(kernel(), memory_);
    (take_apart(arguments, setter), ...);
    check(commands_.enqueueNDRangeKernel(kernel, cl::NullRange, grid.groups * grid.group_size, grid.group_size),
          "starting a kernel");
  }

  /// Queues a copy between the host and the device, in either direction. The host's side is in use until its event.
  cl::Event transfer(void* to, const void* from, Count bytes);

  /// Queues a copy to the device of a few bytes, which are free for reuse at once.
  void upload(void* to, std::span<const std::byte> bytes);

 private:
  struct Upload {
    std::vector<std::byte> bytes;
    cl::Event event;
  };

  template <Scalar T>
  static std::string definitions_for() {
    return define("T", type_name<T>()) + define("Real", type_name<Real<T>>()) + define("Wide", type_name<Wide<T>>()) +
           define("is_complex", int{is_complex<T>}) + define("is_single_precision", int{is_single_precision<T>});
  }

  /// With the files that it includes.
  static std::string source_of(std::string_view file);

  Device& device_;
  DeviceInfo info_;
  cl::Device handle_;
  cl::Context context_;
  cl::CommandQueue commands_;
  Memory memory_;
  Compiler compiler_;
  std::map<std::tuple<std::type_index, const void*, std::string_view, std::string, int>, cl::Kernel> kernels_;
  std::deque<Upload> uploads_;
};

/// `device` came from `open_device`.
Queue& queue_of(Device& device);

}  // namespace dspmv::opencl
