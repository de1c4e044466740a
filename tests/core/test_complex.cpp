// Complex against std::complex, and as text.

#include <complex>

#include "core/bits.hpp"
#include "core/scaling.hpp"
#include "core/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

static_assert(std::same_as<decltype(C64() * 1.0), C128> && std::same_as<decltype(2 * C64()), C64>);
static_assert(std::convertible_to<C64, C128> && !std::convertible_to<C128, C64> && !std::convertible_to<double, C64>);

TEST_CASE("complex arithmetic agrees with the standard library's", "[host]") {
  Random random(1);
  const auto agrees = [](C128 ours, std::complex<double> theirs) {
    return std::abs(std::complex(ours.re, ours.im) - theirs) <= 1e-15 * std::abs(theirs);
  };
  for (const double scale : {1.0, 1e-300, 1e300}) {
    const std::vector<C128> drawn = uniform_vector<C128>(40, random);
    for (std::size_t i = 1; i < drawn.size(); ++i) {
      const C128 a = drawn[i - 1];
      const C128 b = scale * drawn[i];
      const std::complex p(a.re, a.im);
      const std::complex q(b.re, b.im);
      CHECK(agrees(a - b, p - q));
      CHECK(agrees(conj(a) * b, std::conj(p) * q));
      CHECK(agrees(a / b, p / q));
      CHECK(agrees(3 - (2 / b), 3.0 - (2.0 / q)));
      CHECK(agrees(magnitude(b), std::abs(q)));
    }
  }
}

TEST_CASE("neither part of a complex number is overlooked", "[host]") {
  CHECK(std::isnan(magnitude(C128(1, NAN))));
  CHECK(!is_finite(C64(1, INFINITY)));
  CHECK(!fits<C64>({1, 1e60}));
  CHECK(!have_same_bits(C128(1, 0.0), C128(1, -0.0)));
  CHECK(scaled_keeping_nonzero(C64(0, -1), 1e-60) == C64(0, -least_magnitude<float>));
}

TEST_CASE("a complex number is finite only if its magnitude is", "[host]") {
  CHECK(is_finite(C64(2e38F, -2e38F)));
  CHECK(!is_finite(C64(3e38F, -3e38F)));
  const auto holding = [](C128 value) { return GlobalCsr<C128>{1, {0, 1}, {0}, {value}}; };
  CHECK(has_valid_entries(holding({1.2e308, -1.2e308})));
  CHECK(!has_valid_entries(holding({1.7e308, -8e307})));
  CHECK(std::ldexp(1.0, -exponent_for(INFINITY)) > 0);
}

TEST_CASE("complex numbers are read and shown as people write them", "[host]") {
  const std::vector<std::pair<std::string, C128>> spellings{
      {"2", {2, 0}}, {"1+2i", {1, 2}}, {"-0.5i", {0, -0.5}}, {"-i", {0, -1}},
      {"j", {0, 1}}, {"3-j", {3, -1}}, {"1e-3i", {0, 1e-3}}, {"-1e+2-2E-1j", {-100, -0.2}}};
  for (const auto& [text, value] : spellings) CHECK(parse_complex(text) == value);
  for (const char* text : {"", "1+", "i1", "1+2", "2i+1", "1+-2i", "1+2ii", "1 + 2i", "ei"}) {
    CHECK(!parse_complex(text));
  }
  CHECK(fmt::format("{} {:.2f}", C128(1, -2), C64(0.5, 3)) == "1-2i 0.50+3.00i");
}

}  // namespace dspmv::test
