#include "verify/coverage.hpp"

#include <fmt/format.h>

#include "core/random.hpp"
#include "core/text.hpp"

namespace dspmv {

RowSelection select_rows(Index rows, Coverage coverage, std::uint64_t seed, Count products, double most_products) {
  const double affordable =
      products == 0 ? INFINITY : most_products * static_cast<double>(rows) / static_cast<double>(products);
  const auto size = static_cast<Count>(std::clamp(affordable, 2.0, 65'536.0));
  const Count stretches = std::min<Count>(size, 256);
  const Count stretch_rows = size / stretches;
  if (coverage == Coverage::full || rows <= size) return RowSelection({{0, rows}});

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

std::string scope_of(const RowSelection& selection, Index rows) {
  return selection.size() == rows ? "every row" : fmt::format("a sample of {} rows", with_commas(selection.size()));
}

}  // namespace dspmv
