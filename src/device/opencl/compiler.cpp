#include "device/opencl/compiler.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/opencl/dialect.hpp"
#include "device/opencl/kept_signals.hpp"
#include "device/opencl/sources.hpp"

namespace dspmv::opencl {
namespace {

constexpr const char* build_options = "-cl-std=CL1.2 -w";

const std::string& shared_text() {
  static const std::string text = [] {
    std::string all;
    for (const char* file : {"scalars", "arrays", "steps", "groups"}) all += kernel_files().at(file);
    for (const std::string_view header : portable_headers()) all += to_opencl_c(header);
    return all;
  }();
  return text;
}

/// The first line of a log that speaks of an error, or else its first.
std::string first_error_in(const std::string& log) {
  const std::size_t error = log.find("error");
  const std::size_t begin = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
  return log.substr(begin, log.find('\n', begin) - begin);
}

}  // namespace

Compiler::Compiler(cl::Context context, cl::Device device, const DeviceInfo& info)
    : context_(std::move(context)), device_(std::move(device)), title_(info.title()), version_(info.version) {}

cl::Kernel Compiler::kernel(const std::string& name, const std::string& definitions, const std::string& source) const {
  const std::string text = definitions + shared_text() + source;
  const std::string key = fmt::format("{}\n{}\n{}\n{}", title_, version_, build_options, text);
  const KeptSignals signals;
  cl::Program program;
  const ProgramCache::Binary binary = cache_.find_or_add(key, [&] {
    program = compile(name, text);
    const cl::Program::Binaries binaries = program.getInfo<CL_PROGRAM_BINARIES>();
    return binaries.empty() ? ProgramCache::Binary() : binaries.front();
  });
  if (program() == nullptr) program = load(binary);
  if (program() == nullptr) program = compile(name, text);
  return create<cl::Kernel>("finding a kernel", program, name.c_str());
}

cl::Program Compiler::load(const ProgramCache::Binary& binary) const {
  if (binary.empty()) return {};
  cl_int status = CL_SUCCESS;
  const cl::Program program(context_, {device_}, {binary}, nullptr, &status);
  return status == CL_SUCCESS && program.build(device_, build_options) == CL_SUCCESS ? program : cl::Program();
}

cl::Program Compiler::compile(const std::string& name, const std::string& text) const {
  auto program = create<cl::Program>("reading a kernel", context_, text, false);
  const cl_int status = program.build(device_, build_options);
  if (status != CL_BUILD_PROGRAM_FAILURE) {
    check(status, "compiling a kernel");
    return program;
  }
  throw Blame::this_rank(fmt::format("the OpenCL kernel {} does not compile for {}: {}; --backend cpu does without it",
                                     name, title_,
                                     printable(first_error_in(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_)))));
}

}  // namespace dspmv::opencl
