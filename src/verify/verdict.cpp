#include "verify/verdict.hpp"

#include <fmt/format.h>

namespace dspmv {
namespace {

constexpr double beyond_measure = std::numeric_limits<double>::max();

}  // namespace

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
