// What only complex eigenpairs and singular triplets have: phases, and values that are not real.

#include "core/standard.hpp"
#include "dist/matrix/matrix.hpp"
#include "solvers/eigen/results.hpp"
#include "solvers/eigen/sharpen.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// Upper triangular, so its eigenvalues are its diagonal: `dominant` in the middle, and others of magnitude 1.
GlobalCsr<C128> triangle_with(C128 dominant) {
  constexpr Index rows = 40;
  Random random(17);
  GlobalCsr<C128> a{rows};
  for (Index row = 0; row < rows; ++row) {
    a.columns.push_back(row);
    a.values.push_back(row == rows / 2 ? dominant : from_standard(std::polar(1.0, static_cast<double>(row))));
    for (Index column = row + 1; column < std::min(rows, row + 3); ++column) {
      a.columns.push_back(column);
      a.values.push_back(random_element<C128>(random.at(random.bits())));
    }
    a.starts.push_back(std::ssize(a.columns));
  }
  return a;
}

/// |A x - value y|, in its largest element.
template <Scalar T>
double misfit_of_pair(const GlobalCsr<C128>& a, const std::vector<T>& x, double value, const std::vector<T>& y) {
  return largest_distance(product(a, x, 1, -value, y), std::vector<T>(y.size()));
}

template <Scalar T>
void check_leader(const std::vector<T>& x) {
  const T leader = std::ranges::max(x, {}, [](T element) { return magnitude(element); });
  CHECK((leader.re > 0 && leader.im == 0));
}

}  // namespace

TEMPLATE_TEST_CASE("Lanczos and Jacobi give a Hermitian matrix's vectors the same phases", "[distributed]", C64, C128) {
  Random random(19);
  const GlobalCsr<C128> a = plus_adjoint(whole_matrix<C128>({90, 90}, random, [](Index /*row*/) { return 6; }));
  Matrix<TestType> matrix(on_devices<TestType>(a));
  const SpectrumOptions options{.count = 4, .which = Which::smallest, .seed = GENERATE(1U, 2U)};
  Spectrum<TestType> by_lanczos = lanczos(matrix, options);
  Spectrum<TestType> by_jacobi = jacobi(matrix, options);
  CHECK((by_lanczos.ending == Ending::converged && by_jacobi.ending == Ending::converged));
  const Results<TestType> first = take_results(by_lanczos, 0);
  const Results<TestType> second = take_results(by_jacobi, 0);
  for (int i = 0; i < options.count; ++i) {
    const std::vector<TestType> v = world().concatenate(first.sides[0][i]);
    check_leader(v);
    CHECK(misfit_of_pair(a, v, first.values[i], v) <= default_tolerance<TestType> * by_lanczos.norm);
    CHECK(largest_distance(v, world().concatenate(second.sides[0][i])) <= 200 * default_tolerance<TestType>);
  }
}

TEST_CASE("a left singular vector takes the phase of its right one", "[distributed]") {
  Random random(23);
  const Shape shape = GENERATE(Shape{70, 50}, Shape{50, 70});
  const GlobalCsr<C128> a = whole_matrix<C128>(shape, random, [](Index /*row*/) { return 6; });
  const DistributedCsr<C128> rows = on_devices<C128>(a);
  Matrix<C128> plain(rows.share());
  Matrix<C128> back(rows.share(), Orientation::adjoint);
  Spectrum<C128> spectrum = golub_kahan(plain, back, {.count = 4});
  const Results<C128> found = take_results(spectrum, 0);
  for (int i = 0; i < 4; ++i) {
    const std::vector<C128> v = world().concatenate(found.sides[0][i]);
    const std::vector<C128> u = world().concatenate(found.sides[1][i]);
    check_leader(v);
    CHECK(misfit_of_pair(a, v, found.values[i], u) <= 1e-8 * spectrum.norm);
    CHECK(misfit_of_pair(adjoint(a), u, found.values[i], v) <= 1e-8 * spectrum.norm);
  }
}

TEMPLATE_TEST_CASE("the power method converges in a complex matrix only if the value is real", "[distributed]", C64,
                   C128) {
  const C128 dominant = GENERATE(C128(-3, 0), C128(2, 2), C128(3, 0.01));
  CAPTURE(dominant);
  const DistributedCsr<TestType> rows = on_devices<TestType>(triangle_with(dominant));
  Matrix<TestType> plain(rows.share());
  Matrix<TestType> back(rows.share(), Orientation::adjoint);
  const Spectrum<TestType> found = power_iteration<TestType>(plain, &back, {.count = 1, .most_iterations = 1000});
  CHECK(found.ending == (dominant.im == 0 ? Ending::converged : Ending::out_of_iterations));
  CHECK(magnitude(C128(found.values.at(0), found.residuals.at(0)) - dominant) < 10 * default_tolerance<TestType>);
}

TEST_CASE("a blend of tied pairs cancels their complex couplings", "[serial]") {
  const DenseMatrix<C128> identity = DenseMatrix<C128>::Identity(2, 2);
  Ritz<C128> ritz{{Eigen::VectorXd::Ones(2), identity, identity}, Eigen::VectorXd::Ones(2), DenseMatrix<C128>(1, 2)};
  ritz.couplings << std::complex(1.0, 2.0), std::complex(-3.0, 0.5);
  const DenseMatrix<C128> before = ritz.couplings;
  CHECK(sharpen(ritz, 0, Eigen::VectorXd::Constant(1, 1e-12), 1, 1e-9) <= 1e-9);
  CHECK(ritz.residual(0) <= 1e-9);
  CHECK(before.lazyProduct(ritz.right).isApprox(ritz.couplings));
  CHECK(ritz.right.adjoint().lazyProduct(ritz.right).isIdentity(1e-14));
}

}  // namespace dspmv::test
