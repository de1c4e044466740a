#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "jobs/job.hpp"
#include "jobs/job_table.hpp"

namespace dspmv {

/// All that the program says of its jobs and options. Only the words are of use: the options' targets are gone.
struct Reference {
  Reference() {
    for (const auto& [name, make] : job_table) {
      jobs.emplace_back(name, make()->usage());
      for (const OptionGroup& group : jobs.back().second.groups) {
        if (std::ranges::count(shared, group.title, &OptionGroup::title) == 0) shared.push_back(group);
      }
    }
  }

  std::vector<std::pair<std::string_view, Usage>> jobs;
  std::vector<OptionGroup> common = CommonOptions().groups();  ///< Of every job.
  std::vector<OptionGroup> shared;                             ///< Of some jobs.
};

}  // namespace dspmv
