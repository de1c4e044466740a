#include "device/opencl/arguments.hpp"

#include <cstdlib>
#include <memory>

#include <cxxabi.h>
#include <fmt/format.h>

namespace dspmv::opencl {
namespace {

std::string_view without_last_comma(std::string_view list) {
  return list.substr(0, list.rfind(", "));
}

}  // namespace

std::string plain_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> whole(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                          &std::free);
  std::string_view name = whole.get();
  name = name.substr(0, name.find('<'));
  return std::string(name.substr(name.rfind(':') + 1));
}

void KernelWriter::add_value(const std::string& type) {
  parameters_ += fmt::format("{} value{}, ", type, count_);
  arguments_ += fmt::format("value{}, ", count_++);
}

/// A driver aligns it for the type of the parameter, and a function may read several elements in one piece.
void KernelWriter::add_local_array(const std::string& element_type) {
  parameters_ += fmt::format("local long4* array{}, ", count_);
  arguments_ += fmt::format("(local {}*)array{}, ", element_type, count_++);
}

void KernelWriter::add_pointer(const std::string& element_type) {
  parameters_ += fmt::format("global char* buffer{0}, long offset{0}, ", count_);
  arguments_ += fmt::format("(global {1}*)(buffer{0} + offset{0}), ", count_++, element_type);
}

std::string KernelWriter::kernel_calling(std::string_view function) const {
  return fmt::format(
      "kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void {0}_kernel({1}) {{\n  {0}({2});\n}}\n",
      function, without_last_comma(parameters_), without_last_comma(arguments_));
}

}  // namespace dspmv::opencl
