#include "verify/verdict.hpp"

#include "core/error.hpp"

namespace dspmv {
namespace {

constexpr double beyond_measure = std::numeric_limits<double>::max();

}  // namespace

void Verdict::compare_counts(Count actual, Count expected, std::string_view name) {
  if (actual != expected) fail(fmt::format("{} is {}, but should be {}", name, actual, expected));
}

void Verdict::compare_norm(double norm, Extended squares, Count terms, std::string_view name) {
  if (const Extended exact = std::sqrt(squares); exact <= std::numeric_limits<double>::max()) {
    const Extended bound =
        rounding_growth<double>(terms + 3) * exact + (terms + 1) * Extended{std::numeric_limits<double>::denorm_min()};
    compare(norm, exact, bound, [&] { return name; });
  }
}

void Verdict::fail(std::string description) {
  if (error_ == beyond_measure) return;
  error_ = beyond_measure;
  worst_ = std::move(description);
}

template <ExtendedScalar E>
void Verdict::record(Extended error, E actual, E expected, Extended bound, std::string_view name) {
  const double finite_error = error < beyond_measure ? static_cast<double>(error) : beyond_measure;
  if (finite_error <= error_) return;
  error_ = finite_error;
  using Shown = std::conditional_t<std::floating_point<E>, double, Complex<double>>;
  worst_ = fmt::format("{} is {}, but should be {} to within {:.3g}", name, static_cast<Shown>(actual),
                       static_cast<Shown>(expected), static_cast<double>(bound));
}

template void Verdict::record(Extended, Extended, Extended, Extended, std::string_view);
template void Verdict::record(Extended, Complex<Extended>, Complex<Extended>, Extended, std::string_view);

}  // namespace dspmv
