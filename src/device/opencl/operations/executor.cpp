#include "device/opencl/operations/executor.hpp"

#include <sstream>

#include "device/opencl/dialect.hpp"

namespace dspmv::opencl {

std::string source_of_step(const StepDriver& driver, std::span<const std::string> types, std::string_view step_text) {
  const std::size_t end_of_names = step_text.find(')');
  const std::string names(step_text.substr(1, end_of_names - 1));
  std::istringstream list(names);
  std::string declarations;
  for (const std::string& type : types) {
    std::string name;
    std::getline(list, name, ',');
    declarations += fmt::format("{}{} {}", declarations.empty() ? "" : ", ", type, name);
  }
  const std::string parameters_and_body = to_opencl_c(step_text.substr(end_of_names + 1)).substr(1);
  return fmt::format("#define CAPTURES {}\nstatic inline {} work({}, {}static inline void {}({}, {}) {{ {} }}\n", names,
                     driver.step_result, declarations, parameters_and_body, driver.name, driver.parameters,
                     declarations, driver.body);
}

}  // namespace dspmv::opencl
