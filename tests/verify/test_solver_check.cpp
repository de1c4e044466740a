// The serial check of solvers must pass right answers, and fail on each way of being wrong.

#include <numbers>

#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/verify/verdicts.hpp"
#include "verify/backward_error_check.hpp"
#include "verify/least_squares_check.hpp"
#include "verify/spectrum_check.hpp"

namespace dspmv::test {
namespace {

constexpr int length = 50;

/// The first modes of gen:poisson5:50x1, in closed form. Being positive definite, it has them for singular vectors too.
template <Scalar T>
SpectrumClaim<T> modes_of_a_chain(bool is_singular, HostColumns<T>& v, HostColumns<T>& u) {
  SpectrumClaim<T> claim{.residuals = {0, 0, 0}, .norm = 5.9, .tolerance = std::same_as<T, float> ? 1e-4 : 1e-8};
  for (const int mode : {1, 2, 3}) {
    const double angle = std::numbers::pi * mode / (length + 1);
    claim.values.push_back(4 - 2 * std::cos(angle));
    std::vector<T>& vector = v.emplace_back();
    for (int i = 1; i <= length; ++i) {
      vector.push_back(static_cast<T>(std::sqrt(2.0 / (length + 1)) * std::sin(angle * i)));
    }
  }
  if (is_singular) u = v;
  claim.v.assign(v.begin(), v.end());
  claim.u.assign(u.begin(), u.end());
  return claim;
}

}  // namespace

TEST_CASE("the check of a pencil's pairs takes the mass into account", "[serial]") {
  // With the chain for its own mass, every value is 1.
  const auto source = open_serially("gen:poisson5:50x1");
  const ReferenceOperator<double> a(*source, {}, Sides::one);
  HostColumns<double> v;
  HostColumns<double> u;
  SpectrumClaim<double> claim = modes_of_a_chain(false, v, u);
  claim.bounds = {1e-15, 1e-15, 1e-15};
  REQUIRE(fault_in(check_pencil<double>(a, nullptr, claim)) == "none");
  for (std::size_t i = 0; i < v.size(); ++i) {
    for (double& element : v[i]) element /= std::sqrt(claim.values[i]);
  }
  claim.values = {1, 1, 1};
  const auto fault = [&] { return fault_in(check_pencil(a, &a, claim)); };
  REQUIRE(fault() == "none");

  SECTION("a value that is off by more than its bound, with a true residual") {
    claim.values[1] += 1e-9;
    claim.residuals[1] = 1e-9 * std::sqrt(4 - (2 * std::cos(2 * std::numbers::pi / (length + 1))));
    CHECK_THAT(fault(), has("value of pair 1"));
  }
  SECTION("a residual that is reported too low") {
    claim.values[2] += 1e-9;
    claim.bounds[2] = 1;
    CHECK_THAT(fault(), has("residual of pair 2"));
  }
  SECTION("a vector twice") {
    claim.v[1] = claim.v[0];
    CHECK_THAT(fault(), has("the product of v[0] and v[1]"));
  }
  SECTION("a mass whose norm makes the tolerance lax") {
    claim.mass_norm = 7;
    CHECK_THAT(fault(), has("the mass's norm"));
  }
  SECTION("without symmetry, a vector must have length 1") {
    claim.imaginary_parts = {0, 0, 0};
    CHECK_THAT(fault(), has("the length of pair"));
  }
}

TEMPLATE_TEST_CASE("the check of pairs fails on a perturbed vector", "[serial]", float, double) {
  const auto source = open_matrix(Comm::self(), "gen:poisson5:50x1", 1);
  const ReferenceOperator<TestType> a(*source, {});
  const bool is_singular = GENERATE(false, true);
  HostColumns<TestType> v;
  HostColumns<TestType> u;
  SpectrumClaim<TestType> claim = modes_of_a_chain(is_singular, v, u);
  const auto fault = [&] { return fault_in(check_spectrum(a, claim)); };
  const auto nudge = static_cast<TestType>(std::same_as<TestType, float> ? 1e-4 : 1e-11);
  REQUIRE(fault() == "none");

  SECTION("one element, by less than the tolerance") {
    (is_singular ? u : v)[1][7] += nudge;
    CHECK_THAT(fault(), has("residual of pair 1"));
  }
  SECTION("a residual that is reported truly, but is above the tolerance") {
    claim.values[2] += 0.01;
    claim.residuals[2] = 0.01;
    CHECK_THAT(fault(), has("residual of pair 2"));
    claim.tolerance.reset();
    CHECK(fault() == "none");
  }
  SECTION("one vector twice, as if its value were repeated") {
    claim.values[1] = claim.values[0];
    claim.v[1] = claim.v[0];
    if (is_singular) claim.u[1] = claim.u[0];
    CHECK_THAT(fault(), has("the product of v[0] and v[1]"));
  }
  SECTION("a norm that makes the tolerance lax") {
    claim.norm = 7;
    CHECK_THAT(fault(), has("the estimate of the norm"));
  }
  SECTION("not a number") {
    v[0][0] = NAN;
    CHECK(fault() != "none");
  }
}

TEST_CASE("the check of centring fails on a wrong mean or variance", "[serial]") {
  const Folder folder;
  const auto source = open_matrix(
      Comm::self(), folder.write("a.mtx", matrix_market_text({2, 2}, {{0, 0, 1}, {1, 0, 3}, {1, 1, 6}})), 1);
  const ReferenceOperator<double> a(*source, {.is_centered = true, .exponent = 2});
  const auto fault = [&](const std::vector<double>& means, double squares) {
    Verdict verdict;
    check_centering(a, means, squares, verdict);
    return fault_in(verdict);
  };
  CHECK(fault({2, 3}, 20) == "none");
  CHECK_THAT(fault({2, 3 + 1e-13}, 20), has("mean of column 1"));
  CHECK_THAT(fault({2, 3}, 20 + 1e-11), has("total variance"));
}

TEST_CASE("the check's sums of a column keep their digits at any scale", "[serial]") {
  const int exponent = GENERATE(-1070, -600, 0, 960);
  const Extended unit = std::ldexp(Extended{1}, exponent);
  ColumnSums<double> plain;
  for (const double value : {0x1p-200, 3.0, 0.0, -4.0}) plain.add(std::ldexp(value, exponent));
  CHECK(plain.squares() == 25 * unit * unit);

  ColumnSums<double> offset;
  for (const double step : {0, 1, -3, 8}) offset.add_difference(std::ldexp(0x1p52 + step, exponent));
  CHECK(offset.first() == 0x1p52 * unit);
  CHECK(offset.sum() == 6 * unit);
  CHECK(offset.squares() == 74 * unit * unit);
}

TEST_CASE("the check of least squares fails on a perturbed solution", "[serial]") {
  const Folder folder;
  const auto source = open_matrix(
      Comm::self(), folder.write("a.mtx", matrix_market_text({3, 2}, {{0, 0, 1}, {1, 0, 1}, {2, 1, 2}})), 1);
  const ReferenceOperator<double> a(*source, {});
  LeastSquaresClaim<double> claim{.b = {1, 2, 2},
                                  .x = {1, 0.8},
                                  .damp = 1,
                                  .scales_columns = GENERATE(false, true),
                                  .rhs_norm = 3,
                                  .first_alpha = 5.0 / 3,
                                  .matrix_norm = 1,
                                  .iterations = 2,
                                  .tolerance = 1e-10};
  const auto residual = [&] { return std::hypot(1 - claim.x[0], 2 - claim.x[0], 2 - 2 * claim.x[1]); };
  const auto fault = [&] { return fault_in(check_least_squares(a, claim)); };
  claim.residual_norm = residual();
  REQUIRE(fault() == "none");

  claim.x[1] += 1e-8;
  CHECK(fault() != "none");
  claim.residual_norm = residual();
  CHECK_THAT(fault(), has("norm of A^T r"));
  claim.tolerance.reset();
  CHECK(fault() == "none");
  claim.first_alpha += 1e-12;
  CHECK_THAT(fault(), has("norm of A^T b"));
}

TEST_CASE("the check of least squares fails on a light row or column that is not fitted", "[serial]") {
  const Folder folder;
  const auto fault = [&](const std::vector<Entry<double>>& entries, const std::vector<double>& b,
                         const std::vector<double>& x, const ResidualCertificate<double>& certificate) {
    const auto source = open_matrix(Comm::self(), folder.write("a.mtx", matrix_market_text({3, 2}, entries)), 1);
    Verdict verdict;
    check_backward_errors(ReferenceOperator<double>(*source, {}), {.b = b, .x = x}, certificate, verdict);
    return fault_in(verdict);
  };
  constexpr double light = 1e-14;
  const std::vector<Entry<double>> heavy_row{{0, 0, 1}, {1, 0, light}, {1, 1, light}};
  const ResidualCertificate<double> none_left{{0, 0, 0}, true, 1e-11};
  CHECK(fault(heavy_row, {1, 3 * light, 0}, {1, 2}, none_left) == "none");
  CHECK_THAT(fault(heavy_row, {1, 3 * light, 0}, {1, 0}, none_left), has("residual in row 1"));

  const std::vector<Entry<double>> heavy_column{{0, 0, 1}, {1, 1, light}, {2, 1, light}};
  CHECK(fault(heavy_column, {1, 1, 3}, {1, 2 / light}, {{0, -1, 1}, false, 1e-11}) == "none");
  CHECK_THAT(fault(heavy_column, {1, 1, 3}, {1, 0}, {{0, 1, 3}, false, 1e-11}), has("A^T r in column 1"));
  CHECK_THAT(fault(heavy_column, {1, 1, 3}, {1, 0}, {{0, -1, 1}, false, 1e-11}), has("residual in row 1"));

  const std::vector<Entry<double>> nearly_singular{{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1 + 1e-8}};
  CHECK(fault(nearly_singular, {2, 2 + 1e-8, 0}, {1, 1}, none_left) == "none");
  CHECK_THAT(fault(nearly_singular, {2, 2 + 1e-8, 0}, {2, 0}, none_left), has("residual in row 1"));
}

}  // namespace dspmv::test
