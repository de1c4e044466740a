// The checks of solvers must fail on each fault that only complex data can have.

#include <numbers>

#include "dist/matrix/transforms.hpp"
#include "io/sources/views.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/verify/verdicts.hpp"
#include "verify/backward_error_check.hpp"
#include "verify/degrees.hpp"
#include "verify/sampled_rows.hpp"
#include "verify/spectrum_check.hpp"

namespace dspmv::test {
namespace {

constexpr Index ring_size = 700;  // more than a tile of the inner products

/// Has `forth` above its diagonal and `back` below it, around a ring. Its eigenvectors are plane waves.
struct HoppingRing {
  C128 forth;
  C128 back;

  [[nodiscard]] std::string text() const {
    std::vector<Entry<C128>> entries;
    for (Index i = 0; i < ring_size; ++i) {
      entries.insert(entries.end(), {{i, (i + 1) % ring_size, forth}, {(i + 1) % ring_size, i, back}});
    }
    return matrix_market_text({ring_size, ring_size}, entries);
  }

  static C128 phase(Index steps) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(steps % ring_size) / ring_size;
    return {std::cos(angle), std::sin(angle)};
  }

  [[nodiscard]] C128 eigenvalue(Index mode) const { return (forth * phase(mode)) + (back * conj(phase(mode))); }

  template <Scalar T>
  static std::vector<T> wave(Index mode, C128 factor = 1) {
    std::vector<T> x(ring_size);
    for (Index i = 0; i < ring_size; ++i) x[i] = static_cast<T>(factor * phase(mode * i) / std::sqrt(ring_size));
    return x;
  }
};

template <Scalar T>
std::string fault_in_pairs(const MatrixSource& a, const std::vector<double>& values, const HostColumns<T>& v,
                           const HostColumns<T>& u = {}) {
  const SpectrumClaim<T> claim{
      values, std::vector<double>(values.size()), {v.begin(), v.end()}, {u.begin(), u.end()}, 1, 1e-10};
  return fault_in(check_spectrum(ReferenceOperator<T>(a, {}), claim));
}

}  // namespace

TEMPLATE_TEST_CASE("the check of Hermitian eigenpairs fails on conjugated vectors", "[serial]", C64, C128) {
  using T = TestType;
  const Folder folder;
  const HoppingRing ring{{0.5, 0.75}, {0.5, -0.75}};
  const auto a = open_serially(folder.write("a.mtx", ring.text()));
  const std::vector values{ring.eigenvalue(30).re, ring.eigenvalue(670).re};
  HostColumns<T> v{HoppingRing::wave<T>(30), HoppingRing::wave<T>(670)};
  CHECK(fault_in_pairs(*a, values, v) == "none");
  CHECK_THAT(fault_in_pairs<T>(*a, values, {conjugated(v[0]), conjugated(v[1])}), has("residual of pair"));

  // The product of these is 0 without the conjugate, and so is the real part of the true one.
  CHECK_THAT(fault_in_pairs<T>(*a, {values[0], values[0]}, {v[0], HoppingRing::wave<T>(30, {0, 1})}),
             has("the product of v[0] and v[1]"));

  v[1][699].im += by_precision<T>(1e-4F, 1e-12F);
  CHECK_THAT(fault_in_pairs(*a, values, v), has("residual of pair 1"));
}

TEST_CASE("the check fails on vectors that are orthonormal only without conjugation", "[serial]") {
  const Folder folder;
  const auto identity = open_serially(folder.write("a.mtx", as_text(GlobalCsr<double>{2, {0, 1, 2}, {0, 1}, {1, 1}})));
  const auto fault = [&](C128 a, C128 b, C128 c, C128 d) {
    return fault_in_pairs<C128>(*identity, {1, 1}, {{a, b}, {c, d}});
  };
  CHECK(fault(0.6, {0, 0.8}, {0, 0.8}, 0.6) == "none");
  CHECK_THAT(fault(1.25, {0, 0.75}, {0, -0.75}, 1.25), has("the product of v["));
}

TEST_CASE("the check of singular triplets takes the adjoint", "[serial]") {
  const Folder folder;
  const HoppingRing ring{{0.5, 0.75}, {-0.25, 1}};
  const std::string name = folder.write("a.mtx", ring.text());
  std::vector<double> values;
  HostColumns<C128> v;
  HostColumns<C128> u;
  for (const Index mode : {10, 200, 450}) {
    values.push_back(magnitude(ring.eigenvalue(mode)));
    v.push_back(HoppingRing::wave<C128>(mode));
    u.push_back(HoppingRing::wave<C128>(mode, ring.eigenvalue(mode) / values.back()));
  }
  CHECK(fault_in_pairs(*open_serially(name), values, v, u) == "none");
  CHECK(fault_in_pairs(*adjoint(open_serially(name)), values, u, v) == "none");
  CHECK_THAT(fault_in_pairs(*transposed(open_serially(name)), values, u, v), has("residual of pair"));
  for (std::vector<C128>& vector : v) vector = conjugated(vector);
  CHECK_THAT(fault_in_pairs(*open_serially(name), values, v, u), has("residual of pair"));
}

TEST_CASE("the check's complex products agree with the plain way, at any width", "[serial][threads]") {
  // The first has long rows and columns, and the blocks of the second are added up by columns.
  const std::string name = GENERATE("gen:rmat:11,phases", "gen:uniform:6000x40,per_row=20,phases");
  const int width = GENERATE(1, 2, 7, 25);
  const GlobalCsr<C128> a = load<C128>(name);
  const auto element = [&](Index row, Index j) { return HoppingRing::phase((row * row) + (37 * j)); };
  const Panel<C128> v(a.cols, width, element);
  const Panel<C128> u(a.rows(), width, element);
  const auto apply = [&](int threads) {
    const ThreadPool pool(threads);
    return ReferenceOperator<C128>(*open_serially(name), {}).apply(v, u);
  };
  const auto alone = apply(1);
  CHECK(largest_distance(elements_in(alone.plain.panel), product(a, elements_in(v), 1, 0, {}, width)) < 1e-10);
  CHECK(largest_distance(elements_in(alone.adjoint.panel), product(adjoint(a), elements_in(u), 1, 0, {}, width)) <
        1e-10);
  CHECK((apply(4).adjoint.panel.elements == alone.adjoint.panel.elements));
}

TEST_CASE("the check makes a complex matrix Hermitian, and a Laplacian of it, as the run does", "[serial]") {
  const Transforms transforms{GENERATE(Symmetrization::none, Symmetrization::average, Symmetrization::mirror_upper),
                              GENERATE(Laplacian::none, Laplacian::plain, Laplacian::normalized)};
  const Folder folder;
  GlobalCsr<C128> a = load<C128>("gen:uniform:40x40,per_row=15,phases");  // with many pairs, and a complex diagonal
  if (transforms.symmetrization == Symmetrization::none) a = plus_adjoint(a);
  const auto source = open_serially(folder.write("a.mtx", as_text(a)));
  DistributedRows<C128> changed = symmetrized(world(), spread(a), transforms.symmetrization, Balance::entries);
  if (transforms.laplacian != Laplacian::none) changed = laplacian_of(world(), changed, transforms.laplacian, "a");
  Random random(1);
  const std::vector<C128> x = uniform_vector<C128>(a.cols, random);
  const std::vector<C128> y = product(changed.local, x, 0.25);
  const Preprocessing preprocessing{.transforms = transforms, .exponent = 2};

  const Panel<C128> panel(a.cols, 1, [&](Index row, int /*one*/) { return x[row]; });
  const auto products = ReferenceOperator<C128>(*source, preprocessing).apply(panel, {});
  CHECK(largest_distance(elements_in(products.plain.panel), y) < 1e-13);

  const RowSelection rows({{3, 9}, {36, 40}});
  const SampledRows<C128> sample(*source, preprocessing, rows);
  ResidualClaim<C128> claim{.shift = {1, -2}, .shift_magnitude = 3};
  for (const Index column : sample.columns().rows()) claim.x.push_back(x[column]);
  for (const Index row : rows.rows()) claim.target.push_back(y[row] - C128(1, -2));
  const auto passes = [&] {
    Verdict verdict;
    sample.judge(claim, "it", verdict);
    return verdict.passed();
  };
  CHECK(passes());
  claim.target[7].im += 1e-10;
  CHECK_FALSE(passes());
}

TEST_CASE("the degrees of an average are those of whole edges, in any number of passes", "[serial]") {
  const Folder folder;
  const std::vector<Entry<C128>> entries{
      {0, 1, {6, 0}}, {1, 0, {0, 8}}, {1, 2, {0, 2}}, {2, 1, {0, 2}}, {2, 2, {1, 1}}};
  const auto source = open_serially(folder.write("a.mtx", matrix_market_text({3, 3}, entries)));
  const Count held_entries = GENERATE(1, 100);
  CHECK(degrees_of_average<C128>(*source, RowSelection::all(3), held_entries) == std::vector<Extended>{5, 5, 0});
  CHECK(degrees_of_average<C128>(*source, RowSelection({{1, 3}}), held_entries) == std::vector<Extended>{5, 0});
}

TEST_CASE("the check subtracts complex means, and conjugates them in the adjoint", "[serial]") {
  const Folder folder;
  const std::vector<Entry<C128>> entries{{0, 0, {1, 1}}, {1, 0, {3, -3}}, {1, 1, {0, 6}}};  // one column has a gap
  const auto source = open_serially(folder.write("a.mtx", matrix_market_text({2, 2}, entries)));
  const ReferenceOperator<C128> a(*source, {.is_centered = true});
  const GlobalCsr<C128> centred{2, {0, 2, 4}, {0, 1, 0, 1}, {{-1, 2}, {0, -3}, {1, -2}, {0, 3}}};
  const std::vector<C128> x{{1, 2}, {-3, 1}};
  const Panel<C128> panel(2, 1, [&](Index row, int /*one*/) { return x[row]; });
  const auto products = a.apply(panel, panel);
  CHECK(elements_in(products.plain.panel) == product(centred, x));
  CHECK(elements_in(products.adjoint.panel) == product(adjoint(centred), x));

  const auto fault = [&](const std::vector<C128>& means, double squares) {
    Verdict verdict;
    check_centering(a, means, squares, verdict);
    return fault_in(verdict);
  };
  CHECK(fault({{2, -1}, {0, 3}}, 28) == "none");
  CHECK_THAT(fault({{2, 1}, {0, 3}}, 28), has("mean of column 0"));
  CHECK_THAT(fault({{2, -1}, {0, 3}}, 2), has("total variance"));
}

TEST_CASE("the check of least squares fails on the solution of the transposed normal equations", "[serial]") {
  const std::string name = "gen:uniform:50x30,per_row=4,phases";
  const auto source = open_serially(name);
  const ReferenceOperator<C128> reference(*source, {});
  const GlobalCsr<C128> a = load<C128>(name);
  Random random(1);
  const std::vector<C128> r = uniform_vector<C128>(a.rows(), random);
  const bool has_certificate = GENERATE(false, true);

  // For any r, x = A^H r is the solution for b = A x + r with a damping of 1.
  const auto fault = [&](const std::vector<C128>& x, const GlobalCsr<C128>& for_alpha) {
    LeastSquaresClaim<C128> claim{.b = product(a, x, 1, 1, r), .x = x, .damp = 1, .residual_norm = root_of_squares(r)};
    claim.rhs_norm = root_of_squares(claim.b);
    claim.first_alpha = root_of_squares(product(for_alpha, claim.b)) / claim.rhs_norm;
    if (has_certificate) {
      claim.certificate = {r, false, 1e-13};
      for (const C128 element : x) claim.certificate->r.push_back(-element);
    } else {
      claim.tolerance = 1e-12;
    }
    return fault_in(check_least_squares(reference, claim));
  };
  const std::vector<C128> x = product(adjoint(a), r);
  const std::string cause = has_certificate ? "A^H r in column" : "the scaled residual is";
  CHECK(fault(x, adjoint(a)) == "none");
  CHECK_THAT(fault(x, transposed(a)), has("A^H b"));
  CHECK_THAT(fault(product(transposed(a), r), adjoint(a)), has(cause));
  CHECK_THAT(fault(conjugated(x), adjoint(a)), has(cause));
}

}  // namespace dspmv::test
