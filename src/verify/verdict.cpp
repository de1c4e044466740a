#include "verify/verdict.hpp"

#include <fmt/core.h>

#include "core/random.hpp"

namespace dspmv {

RowSelection select_rows(Index rows, Coverage coverage, std::uint64_t seed) {
  constexpr Count stretches = 256;
  constexpr Count stretch_rows = 256;
  if (coverage == Coverage::full || rows <= stretches * stretch_rows) return RowSelection({{0, rows}});

  Random random = random_for(Purpose::sample, seed);
  std::vector<Range> ranges;
  for (Count i = 0; i < stretches; ++i) {
    const Range zone = Share{i, stretches}.of(rows);
    const Index first = zone.begin + random.below(zone.size() - stretch_rows + 1);
    ranges.push_back({first, first + stretch_rows});
  }
  ranges.front() = {0, stretch_rows};
  ranges.back() = {rows - stretch_rows, rows};
  return RowSelection(std::move(ranges));
}

void Verdict::record(Wide error, double actual, Wide expected, Wide bound, std::string name) {
  constexpr double beyond_measure = std::numeric_limits<double>::max();
  const double finite_error = error < beyond_measure ? static_cast<double>(error) : beyond_measure;
  if (finite_error <= error_) return;
  error_ = finite_error;
  actual_ = actual;
  expected_ = static_cast<double>(expected);
  bound_ = static_cast<double>(bound);
  name_ = std::move(name);
}

std::string Verdict::worst() const {
  return fmt::format("{} is {}, but should be {} to within {:.3g}", name_, actual_, expected_, bound_);
}

}  // namespace dspmv
