// The serial check of `solve` must pass right answers, and fail on each way of being wrong.

#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/systems.hpp"
#include "tests/verify/verdicts.hpp"
#include "verify/linear_system_check.hpp"

namespace dspmv::test {
namespace {

/// With the true norms.
template <Scalar T>
LinearSystemClaim<T> honest_claim(const GlobalCsr<Wide<T>>& a, const std::vector<T>& b, const std::vector<T>& x,
                                  int width = 1) {
  LinearSystemClaim<T> claim{
      width, b, x, std::vector<Extended>(width), std::vector<Extended>(width), by_precision<T>(1e-5, 1e-8)};
  const std::vector<T> r = product(a, x, -1, 1, b, width);
  for (std::size_t i = 0; i < b.size(); ++i) {
    claim.rhs_norms[i % width] = std::hypot(claim.rhs_norms[i % width], magnitude(Wide<T>(b[i])));
    claim.residual_norms[i % width] = std::hypot(claim.residual_norms[i % width], magnitude(Wide<T>(r[i])));
  }
  return claim;
}

template <Scalar T>
std::string fault_of_claim(const GlobalCsr<Wide<T>>& a, const LinearSystemClaim<T>& claim) {
  const Folder folder;
  const auto source = open_serially(folder.write("a.mtx", as_text(a)));
  return fault_in(check_linear_system(ReferenceOperator<T>(*source, {}, Sides::one), claim));
}

}  // namespace

TEMPLATE_TEST_CASE("the check of a linear system fails on a wrong x or a wrong norm", "[serial]", float, double, C128) {
  using T = TestType;
  const GlobalCsr<Wide<T>> a = grid_matrix<Wide<T>>();
  std::vector<T> x = planted_solution<T>(3 * a.cols);
  const std::vector<T> b = product(a, x, 1, 0, {}, 3);
  LinearSystemClaim<T> claim = honest_claim(a, b, x, 3);
  REQUIRE(fault_of_claim(a, claim) == "none");
  const auto nudge = static_cast<T>(by_precision<T>(1e-3, 1e-6));

  SECTION("an element that has changed since the residual was taken") {
    claim.x[100] += nudge / 10;
    CHECK_THAT(fault_of_claim(a, claim), has("the norm of the residual in column 1"));
  }
  SECTION("a residual that is reported truly, and is too large") {
    x[101] += nudge;
    claim = honest_claim(a, b, x, 3);
    CHECK_THAT(fault_of_claim(a, claim), has("in column 2"));
    claim.tolerance.reset();
    CHECK(fault_of_claim(a, claim) == "none");
  }
  SECTION("another b") {
    claim.rhs_norms[0] *= 1.001;
    CHECK_THAT(fault_of_claim(a, claim), has("the norm of b in column 0"));
  }
  SECTION("no number") {
    claim.x[7] = static_cast<T>(NAN);
    CHECK(fault_of_claim(a, claim) != "none");
  }
}

TEST_CASE("the check of a linear system needs both the given and the scaled residual", "[serial]") {
  const auto a =
      changed(grid_matrix(), [](Index row, Index column, double value) { return row + column == 0 ? 1e12 : value; });
  std::vector<double> x = planted_solution<double>(a.cols);

  SECTION("a long row hides the others from the given one") {
    const std::vector<double> b = product(a, x);
    x[100] += 1;
    CHECK_THAT(fault_of_claim(a, honest_claim(a, b, x)), has("with rows of length 1"));
  }
  SECTION("the scaled one overlooks a long row") {
    x[0] = 0;
    const std::vector<double> b = product(a, x);
    x[0] = 1e-12;
    CHECK_THAT(fault_of_claim(a, honest_claim(a, b, x)), has("the residual is"));
  }
}

TEST_CASE("the check of a linear system allows for rounding, unless x does no better than zero", "[serial]") {
  const GlobalCsr<double> a = singular_grid([](Index) { return 1; });
  std::vector<double> x = planted_solution<double>(a.cols);
  const std::vector<double> b = product(a, x);
  const double offset = GENERATE(1e11, 1e17);
  for (double& element : x) element += offset;
  x[5] += 8 * offset * 1e-16;
  LinearSystemClaim<double> claim = honest_claim(a, b, x);
  CHECK(claim.residual_norms[0] > 1e-6 * claim.rhs_norms[0]);
  CHECK_THAT(fault_of_claim(a, claim), has(offset < 1e15 ? "none" : "with rows of length 1"));
}

}  // namespace dspmv::test
