#include "device/opencl/queue.hpp"

#include "device/opencl/sources.hpp"

namespace dspmv::opencl {

Queue::Queue(Device& device, const DeviceInfo& info, Count capacity)
    : device_(device),
      info_(info),
      handle_(static_cast<cl_device_id>(info.handle), true),
      context_(create<cl::Context>("opening the device", handle_, nullptr, nullptr, nullptr)),
      commands_(create<cl::CommandQueue>("opening the device", context_, handle_, CL_QUEUE_PROFILING_ENABLE)),
      memory_(context_, capacity),
      compiler_(context_, handle_, info) {}

cl::Event Queue::transfer(void* to, const void* from, Count bytes) {
  cl::Event event;
  if (is_on_device(to)) {
    const Location place = memory_.locate(to);
    check(clEnqueueWriteBuffer(commands_(), place.buffer, CL_FALSE, place.offset, bytes, from, 0, nullptr, &event()),
          "copying to the device");
  } else {
    const Location place = memory_.locate(from);
    check(clEnqueueReadBuffer(commands_(), place.buffer, CL_FALSE, place.offset, bytes, to, 0, nullptr, &event()),
          "copying from the device");
  }
  check(commands_.flush(), "starting a copy");
  return event;
}

void Queue::upload(void* to, std::span<const std::byte> bytes) {
  while (!uploads_.empty() && uploads_.front().event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE) {
    uploads_.pop_front();
  }
  std::vector<std::byte> kept(bytes.begin(), bytes.end());
  cl::Event event = transfer(to, kept.data(), std::ssize(kept));
  uploads_.push_back({std::move(kept), std::move(event)});
}

std::string Queue::source_of(std::string_view file) {
  constexpr std::string_view include = "#include \"";
  std::string text(kernel_files().at(file));
  for (std::size_t begin = 0; (begin = text.find(include, begin)) != std::string::npos;) {
    const std::size_t name = begin + include.size();
    text.replace(begin, text.find('\n', begin) - begin,
                 kernel_files().at(text.substr(name, text.find('.', name) - name)));
  }
  return text;
}

}  // namespace dspmv::opencl
