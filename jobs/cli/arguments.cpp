#include "jobs/cli/arguments.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "jobs/job_table.hpp"

namespace dspmv {

bool Arguments::has(std::string_view option) const {
  return std::ranges::count(options, option) > 0;
}

void Arguments::refuse_idle(std::initializer_list<std::string_view> idle, std::string_view reason) const {
  for (const std::string_view option : idle) {
    if (has(option)) throw bad_input("{} would have no effect, since {}", option, reason);
  }
}

std::vector<std::string> Arguments::matrices(std::size_t most) const {
  if (operands.empty()) throw bad_input("{0} needs a matrix, as in: dspmv {0} a.mtx", job);
  if (operands.size() <= most) return operands;
  refuse_late_job(operands);
  if (most == 1) throw bad_input("{} takes one matrix, but {} is a second", job, excerpt(operands[1]));
  throw bad_input("{} takes one or two matrices, but {} is a third", job, excerpt(operands[2]));
}

void refuse_late_job(const std::vector<std::string>& words) {
  const auto job = std::ranges::find_if(words, is_job);
  if (job != words.end()) throw bad_input("the job comes first, as in: dspmv {} a.mtx [options]", *job);
}

}  // namespace dspmv
