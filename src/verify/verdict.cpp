#include "verify/verdict.hpp"

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

constexpr double beyond_measure = std::numeric_limits<double>::max();

}  // namespace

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

void Verdict::compare_counts(Count actual, Count expected, std::string_view name) {
  if (actual != expected) fail(fmt::format("{} is {}, but should be {}", name, actual, expected));
}

void Verdict::compare_norm(double norm, Wide squares, Count terms, std::string_view name) {
  if (const Wide exact = std::sqrt(squares); exact <= std::numeric_limits<double>::max()) {
    const Wide bound =
        rounding_growth<double>(terms + 3) * exact + (terms + 1) * Wide{std::numeric_limits<double>::denorm_min()};
    compare(norm, exact, bound, [&] { return name; });
  }
}

void Verdict::fail(std::string description) {
  if (error_ == beyond_measure) return;
  error_ = beyond_measure;
  worst_ = std::move(description);
}

void Verdict::record(Wide error, Wide actual, Wide expected, Wide bound, std::string_view name) {
  const double finite_error = error < beyond_measure ? static_cast<double>(error) : beyond_measure;
  if (finite_error <= error_) return;
  error_ = finite_error;
  worst_ = fmt::format("{} is {}, but should be {} to within {:.3g}", name, static_cast<double>(actual),
                       static_cast<double>(expected), static_cast<double>(bound));
}

}  // namespace dspmv
