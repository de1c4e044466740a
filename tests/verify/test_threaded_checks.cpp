// On matrices of many blocks, each check must find one planted fault, and say the same on any number of threads.

#include <numbers>

#include "dist/matrix/transforms.hpp"
#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/verify/verdicts.hpp"
#include "verify/backward_error_check.hpp"
#include "verify/norm_check.hpp"
#include "verify/product_check.hpp"
#include "verify/sparse_product_check.hpp"
#include "verify/spectrum_check.hpp"

namespace dspmv::test {
namespace {

/// What the check finds fault with, or "none".
std::string unanimous_fault(const std::function<Verdict()>& check) {
  const auto on_threads = [&](int threads) {
    const ThreadPool pool(threads);
    return check();
  };
  const Verdict alone = on_threads(1);
  const Verdict together = on_threads(6);
  CHECK(together.error() == alone.error());
  CHECK(together.worst() == alone.worst());
  return fault_in(alone);
}

}  // namespace

TEST_CASE("threads find one wrong element of a product, and one wrong norm", "[serial][threads]") {
  const std::string name = "gen:rmat:14";
  const auto source = open_matrix(Comm::self(), name, 1);
  const GlobalCsr<double> a = load(name);
  const std::vector<double> ones(a.cols, 1);
  std::vector<double> y = product(a, ones);
  const auto check_product = [&] {
    const double norm = root_of_squares(y);
    return ProductCheck<double>({*source, ones}, RowSelection::all(a.rows())).judge(y, Extended{norm} * norm, norm);
  };
  MatrixNorms norms{std::ranges::max(product(transposed(a), ones)), std::ranges::max(y), root_of_squares(a.values),
                    std::ranges::max(a.values)};
  const auto check_all_norms = [&] { return check_norms<double>(*source, norms); };
  CHECK(unanimous_fault(check_product) == "none");
  CHECK(unanimous_fault(check_all_norms) == "none");

  y[12'345] += 1e-8;
  norms.one *= 1 + 1e-11;
  CHECK_THAT(unanimous_fault(check_product), has("y[12345]"));
  CHECK_THAT(unanimous_fault(check_all_norms), has("column sum"));
}

TEST_CASE("threads find an error of two roundings in a sparse product of any scale", "[serial][threads]") {
  const Folder folder;
  GlobalCsr<double> a = load("gen:poisson9:100x100,random");
  const int exponent = GENERATE(0, -470, 470);  // compensated sums serve only the first
  for (double& value : a.values) value = std::ldexp(value, exponent);
  const auto source = open_matrix(Comm::self(), folder.write("a.csr", binary_csr<double>(a)), 1);
  const std::array<CheckedMatrix, 2> sources{*source, *source};
  GlobalCsr<double> c = product(a, a);
  const auto check = [&] {
    SparseProductCheck<double> reference(sources, RowSelection::all(a.rows()), 1);
    reference.judge_rows(RowSelection::all(a.rows()).rows(), c);
    return reference.conclude(c.entries(), products_in(a, a), root_of_squares(c.values));
  };
  CHECK(unanimous_fault(check) == "none");

  // This entry has one term, so it must be the nearest double to that.
  double& corner = c.values[c.starts[7050]];
  corner = std::nextafter(std::nextafter(corner, 0), 0);
  CHECK_THAT(unanimous_fault(check), has("C[7050, 6848]"));
}

TEST_CASE("threads apply a changed matrix as the plain way does, and to the same bits", "[serial][threads]") {
  const Transforms transforms = GENERATE(Transforms(), Transforms{Symmetrization::average},
                                         Transforms{Symmetrization::mirror_upper, Laplacian::normalized},
                                         Transforms{Symmetrization::none, Laplacian::plain});
  const std::string name = "gen:rmat:13";  // which has lines of thousands of entries
  DistributedRows<double> changed =
      symmetrized(world(), spread(load(name)), transforms.symmetrization, Balance::entries);
  if (transforms.laplacian != Laplacian::none) changed = laplacian_of(world(), changed, transforms.laplacian, name);
  constexpr int width = 19;
  Random random(1);
  const std::vector<double> x = whole_vector<double>(changed.local.cols * width, random);
  const Panel<double> v(changed.local.cols, width, [&](Index i, int j) { return x[(i * width) + j]; });
  const bool has_two_sides = transforms == Transforms();
  const auto source = open_matrix(Comm::self(), name, 1);
  const auto apply = [&](int threads) {
    const ThreadPool pool(threads);
    return ReferenceOperator<double>(*source, {transforms}).apply(v, has_two_sides ? v : Panel<double>());
  };
  const auto is_near = [&](const Panel<double>& images, const GlobalCsr<double>& a) {
    return std::ranges::equal(images.elements, product(a, x, 1, 0, {}, width),
                              [](double actual, double expected) { return std::abs(actual - expected) < 1e-9; });
  };

  const auto alone = apply(1);
  const auto together = apply(6);
  CHECK(is_near(alone.plain.panel, changed.local));
  if (has_two_sides) CHECK(is_near(alone.adjoint.panel, transposed(changed.local)));
  CHECK((together.plain.panel.elements == alone.plain.panel.elements));
  CHECK((together.adjoint.panel.elements == alone.adjoint.panel.elements));
  CHECK(together.plain.noise == alone.plain.noise);
  CHECK(together.adjoint.noise == alone.adjoint.noise);
  CHECK(together.norm == alone.norm);
}

TEST_CASE("threads multiply a narrow matrix whose rows are in no order, and may have repeats", "[serial][threads]") {
  constexpr int width = 6;
  const Index cols = GENERATE(40, 3000);
  const Folder folder;
  Random random(cols);
  GlobalCsr<double> stored{cols};
  for (Index row = 0; row < 9000; ++row) {
    for (Index k = 0; k < 30; ++k) stored.columns.push_back((row + (k * 17)) % (cols - 1));
    if (row == 5000) stored.columns.push_back(stored.columns[stored.starts.back()]);
    stored.starts.push_back(std::ssize(stored.columns));
  }
  stored.values.resize(stored.columns.size());
  for (double& value : stored.values) value = random.normal();
  const auto source = open_matrix(Comm::self(), folder.write("a.csr", binary_csr<double>(stored)), 1);
  GlobalCsr<double> a = stored;
  canonicalize(a, Repeats::sum);
  const GlobalCsr<double> columns = transposed(a);
  const auto element = [](Index row, int j) { return std::sin(static_cast<double>((row * width) + j)); };
  const Panel<double> v(cols, width, element);
  const Panel<double> u(a.rows(), width, element);
  const auto apply = [&](int threads) {
    const ThreadPool pool(threads);
    const ReferenceOperator<double> reference(*source, {});
    CHECK(reference.terms(5000 % (cols - 1)) == lengths_of(columns.starts)[5000 % (cols - 1)]);
    return reference.apply(v, u);
  };
  const auto is_product = [&](const Panel<double>& images, const GlobalCsr<double>& matrix, const Panel<double>& x) {
    return std::ranges::equal(images.elements,
                              product(matrix, std::vector(x.elements.begin(), x.elements.end()), 1, 0, {}, width),
                              [](double actual, double expected) { return std::abs(actual - expected) < 1e-10; });
  };

  const auto alone = apply(1);
  const auto together = apply(6);
  CHECK(is_product(alone.plain.panel, a, v));
  CHECK(is_product(alone.adjoint.panel, columns, u));
  CHECK((together.adjoint.panel.elements == alone.adjoint.panel.elements));
  CHECK(together.plain.noise == alone.plain.noise);

  // One vector goes entry by entry, and must get the same bounds.
  const auto single = ReferenceOperator<double>(*source, {}).apply({cols, 1, element}, {a.rows(), 1, element});
  CHECK(std::abs((single.plain.noise[0] / alone.plain.noise[0]) - 1) < 1e-9);
  CHECK(std::abs((single.norm / alone.norm) - 1) < 1e-9);
}

TEST_CASE("threads find one wrong element of a singular vector", "[serial][threads]") {
  constexpr Index size = 150'000;
  const auto source = open_matrix(Comm::self(), "gen:poisson5:150000x1", 1);
  SpectrumClaim<double> claim{.residuals = {0, 0}, .norm = 5.9, .tolerance = 1e-8};
  HostColumns<double> v;
  for (const int mode : {1, 2}) {
    const double angle = std::numbers::pi * mode / (size + 1);
    claim.values.push_back(4 - 2 * std::cos(angle));
    std::vector<double>& vector = v.emplace_back(size);
    for (Index i = 0; i < size; ++i) {
      vector[i] = std::sqrt(2.0 / (size + 1)) * std::sin(angle * static_cast<double>(i + 1));
    }
  }
  HostColumns<double> u = v;
  claim.v.assign(v.begin(), v.end());
  claim.u.assign(u.begin(), u.end());
  const auto check = [&] { return check_spectrum(ReferenceOperator<double>(*source, {}), claim); };
  CHECK(unanimous_fault(check) == "none");
  u[1][140'000] += 1e-11;
  CHECK_THAT(unanimous_fault(check), has("residual of pair 1"));
}

TEST_CASE("threads find one row or column that a least-squares solution does not fit", "[serial][threads]") {
  const std::string name = "gen:uniform:70000x70000,per_row=4";
  const auto source = open_matrix(Comm::self(), name, 1);
  const GlobalCsr<double> a = load(name);
  // For any r, x = A^T r is the solution for b = A x + r with a damping of 1.
  Random random(1);
  std::vector<double> r(a.rows());
  std::ranges::generate(r, [&] { return random.value(); });
  LeastSquaresClaim<double> claim{.x = product(transposed(a), r), .damp = 1};
  claim.b = product(a, claim.x, 1, 1, r);
  ResidualCertificate<double> certificate{r, false, 1e-13};
  for (const double element : claim.x) certificate.r.push_back(-element);
  const auto check = [&] {
    Verdict verdict;
    check_backward_errors(ReferenceOperator<double>(*source, {}), claim, certificate, verdict);
    return verdict;
  };
  CHECK(unanimous_fault(check) == "none");
  claim.b[66'000] += 1e-7;
  CHECK_THAT(unanimous_fault(check), has("residual in row 66000"));
  certificate.r[66'000] += 1e-7;
  CHECK_THAT(unanimous_fault(check), has("A^T r in column"));
}

}  // namespace dspmv::test
