// The checks of products, norms and digests must fail on each fault that only complex data can have.

#include "core/vectorized.hpp"
#include "io/sources/open.hpp"
#include "io/sources/views.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/verify/verdicts.hpp"
#include "verify/compensated.hpp"
#include "verify/digest.hpp"
#include "verify/norm_check.hpp"
#include "verify/product_check.hpp"
#include "verify/reference_operator.hpp"
#include "verify/sampled_rows.hpp"
#include "verify/sparse_product_check.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
std::vector<T> without_imaginary_parts(std::vector<T> x) {
  for (T& value : x) value.im = 0;
  return x;
}

template <Scalar T>
Verdict judge_every_row(const ProductCheck<T>& check, const std::vector<T>& y) {
  return check.judge(y, sum_of_squares<T>(y), root_of_squares(y));
}

/// The rows that are not `exact` are probed.
template <Scalar T>
std::string fault_in_product(FactorSources factors, const GlobalCsr<C128>& c, Count products, bool exact) {
  const RowSelection all = RowSelection::all(c.rows());
  SparseProductCheck<T> check(factors, exact ? all : RowSelection({}), 1);
  check.judge_rows(all.rows(), c);
  return fault_in(check.conclude(c.entries(), products, root_of_squares(c.values)));
}

/// Says that it is complex, as a file with imaginary parts of zero does, but cannot be read so.
class OnlyReadAsReal final : public MatrixSource {
 public:
  explicit OnlyReadAsReal(const MatrixSource& real) : MatrixSource(real.description(), Field::complex), real_(real) {}

 private:
  [[nodiscard]] Tally read_into(Share share, const EntrySink<double>& sink) const override {
    return real_.read_entries<double>(share, sink);
  }
  [[nodiscard]] Tally read_into(Share /*share*/, const EntrySink<C128>& /*sink*/) const override {
    throw failure("a real matrix was read as complex");
  }

  const MatrixSource& real_;
};

/// A row's product with x, as one real sum for each part, in a random order and with a random use of fused operations.
C64 in_any_order(const GlobalCsr<C128>& a, Index row, const std::vector<C64>& x, Random& random) {
  using Terms = std::vector<std::pair<float, float>>;
  const auto add_up = [&](Terms terms) {
    float sum = 0;
    for (; !terms.empty(); terms.pop_back()) {
      std::swap(terms.back(), terms[random.below(std::ssize(terms))]);
      const auto [left, right] = terms.back();
      sum = random.below(2) == 0 ? std::fma(left, right, sum) : sum + static_cast<float>(double{left} * right);
    }
    return sum;
  };
  Terms real;
  Terms imaginary;
  for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
    const C64 entry(a.values[k]);
    const C64 factor = x[a.columns[k]];
    real.insert(real.end(), {{entry.re, factor.re}, {-entry.im, factor.im}});
    imaginary.insert(imaginary.end(), {{entry.re, factor.im}, {entry.im, factor.re}});
  }
  return {add_up(real), add_up(imaginary)};
}

}  // namespace

TEMPLATE_TEST_CASE("the check of a complex product fails on each misplaced conjugate", "[serial]", C64, C128) {
  using T = TestType;
  constexpr int width = 2;
  const std::string name = "gen:uniform:60x60,per_row=5,phases";
  const GlobalCsr<C128> a = load<C128>(name);
  Random random(1);
  const std::vector<T> x = uniform_vector<T>(a.cols * width, random);
  const std::vector<T> old_y = uniform_vector<T>(a.rows() * width, random);
  const T alpha(1, 2);
  const T beta(0, -0.5);
  const bool is_adjoint = GENERATE(false, true);
  const auto source = is_adjoint ? adjoint(open_serially(name)) : transposed(open_serially(name));
  const GlobalCsr<C128> used = is_adjoint ? adjoint(a) : transposed(a);
  const GlobalCsr<C128> other = is_adjoint ? transposed(a) : adjoint(a);
  const ProductCheck<T> check({*source, x, old_y, alpha, beta, width}, RowSelection::all(a.rows()));
  const auto fault = [&](const std::vector<T>& y) { return fault_in(judge_every_row(check, y)); };

  std::vector<T> y = product(used, x, alpha, beta, old_y, width);
  CHECK(fault(y) == "none");
  CHECK(fault(product(other, x, alpha, beta, old_y, width)) != "none");
  CHECK(fault(conjugated(y)) != "none");
  CHECK(fault(without_imaginary_parts(y)) != "none");
  CHECK(fault(product(used, without_imaginary_parts(x), alpha, beta, old_y, width)) != "none");
  CHECK(fault(product(used, x, conj(alpha), beta, old_y, width)) != "none");
  CHECK(fault(product(used, x, alpha, conj(beta), old_y, width)) != "none");

  y[15].im += 2000 * std::numeric_limits<Real<T>>::epsilon();
  CHECK_THAT(fault(y), has("y[7, 1] is"));
  y[15].im = NAN;
  CHECK_THAT(fault(y), has("y[7, 1] is"));
}

TEST_CASE("the complex bounds hold in any order of the real products, and with underflow", "[serial]") {
  const int exponent = GENERATE(0, -68);
  const Folder folder;
  Random random(1);
  GlobalCsr<C128> a = whole_matrix<C128>({4000, 50}, random, [](Index row) { return 1 + (row % 3); });
  for (double& part : parts_of(std::span(a.values))) part = std::ldexp(random.signed_uniform(), exponent);
  std::vector<C64> x = uniform_vector<C64>(a.cols, random);
  GlobalCsr<C128> column{1};
  for (C64& element : x) {
    element *= std::ldexp(1.0F, exponent);
    append_rows(column, GlobalCsr<C128>{1, {0, 1}, {0}, {element}}, {0, 1});
  }
  std::vector<C64> y(a.rows());
  GlobalCsr<C128> c = product(a, column);
  for (Index row = 0; row < a.rows(); ++row) {
    y[row] = in_any_order(a, row, x, random);
    if (c.starts[row] < c.starts[row + 1]) c.values[c.starts[row]] = y[row];
  }

  const auto source = open_serially(folder.write("a.mtx", as_text(a)));
  const auto right = open_serially(folder.write("x.mtx", as_text(column)));
  const std::array<CheckedMatrix, 2> factors{*source, *right};
  const Verdict verdict = judge_every_row(ProductCheck<C64>({*source, x}, RowSelection::all(a.rows())), y);
  CHECK(verdict.passed());
  if (exponent == 0) CHECK(verdict.error() > 0.1);
  for (const bool exact : {false, true}) CHECK(fault_in_product<C64>(factors, c, a.entries(), exact) == "none");
}

TEST_CASE("a compensated sum keeps what cancels within a complex product", "[serial]") {
  CompensatedSum<C128> sum;
  vectorized([&] { sum.add_product({{1 + 0x1p-40, 1}, {0, 0x1p-90}}, C128(1 - 0x1p-40, 1)); });
  CHECK(sum.value().re == -0x1p-80L - 0x1p-90L);
  CHECK((sum.high.im - 2) + sum.low.im == 0x1p-90 - 0x1p-130);
}

TEMPLATE_TEST_CASE("the check of a Galerkin product fails without the adjoint", "[serial]", C64, C128) {
  const Folder folder;
  Random random(1);
  const GlobalCsr<C128> a = whole_matrix<C128>({40, 40}, random, [](Index) { return 4; });
  const GlobalCsr<C128> b = whole_matrix<C128>({40, 15}, random, [](Index) { return 2; });
  const std::string b_name = folder.write("b.mtx", as_text(b));
  const auto left = adjoint(open_serially(b_name));
  const auto middle = open_serially(folder.write("a.mtx", as_text(a)));
  const auto right = open_serially(b_name);
  const std::array<CheckedMatrix, 3> factors{*left, *middle, *right};
  const GlobalCsr<C128> half = product(adjoint(b), a);
  const bool exact = GENERATE(false, true);
  const auto fault = [&](const std::vector<C128>& values) {
    GlobalCsr<C128> c = product(half, b);
    c.values = values;
    return fault_in_product<TestType>(factors, c, products_in(adjoint(b), a) + products_in(half, b), exact);
  };

  std::vector<C128> values = product(half, b).values;
  const std::string cause = exact ? "C[" : "with a random vector";
  CHECK(fault(values) == "none");
  CHECK_THAT(fault(product(product(transposed(b), a), b).values), has(cause));
  CHECK_THAT(fault(conjugated(values)), has(cause));
  CHECK_THAT(fault(without_imaginary_parts(values)), has(cause));
  values[20].im += by_precision<TestType>(4.0, 1e-8);
  CHECK_THAT(fault(values), has(cause));
}

TEST_CASE("the check finds a few roundings in one part of a complex entry, at any scale", "[serial]") {
  const double scale = std::ldexp(1.0, GENERATE(0, -470, 470));  // compensated sums serve only the first
  const Folder folder;
  const GlobalCsr<C128> a{1, {0, 1}, {0}, {C128(0.7, 0.1) * scale}};
  const auto source = open_serially(folder.write("a.mtx", as_text(a)));
  const std::array<CheckedMatrix, 2> factors{*source, *source};
  GlobalCsr<C128> c = product(a, a);
  CHECK(fault_in_product<C128>(factors, c, 1, true) == "none");
  c.values[0].im += 0x1p-52 * scale * scale;
  CHECK_THAT(fault_in_product<C128>(factors, c, 1, true), has("C[0, 0]"));
}

TEST_CASE("every check reads a real matrix as real beside complex operands", "[serial]") {
  const std::string name = "gen:uniform:30x30,per_row=4";
  const auto real = open_serially(name);
  const OnlyReadAsReal stored(*real);
  const CheckedMatrix matrix(stored, Field::real);
  const GlobalCsr<double> a = load(name);
  const RowSelection all = RowSelection::all(a.rows());
  Random random(1);
  const std::vector<C128> x = uniform_vector<C128>(a.cols, random);
  const std::vector<C128> y = product(a, x);

  const ProductCheck<C128> check({matrix, x}, all);
  CHECK(judge_every_row(check, y).passed());
  CHECK_FALSE(judge_every_row(check, without_imaginary_parts(y)).passed());

  const Panel<C128> panel(a.cols, 1, [&](Index row, int /*one*/) { return x[row]; });
  CHECK(largest_distance(elements_in(ReferenceOperator<C128>(matrix, {}).apply(panel, {}).plain.panel), y) < 1e-14);
  CHECK(SampledRows<C128>(matrix, {}, all).columns().size() > 0);

  const auto complex = open_serially(name + ",phases");
  const GlobalCsr<C128> b = load<C128>(name + ",phases");
  const GlobalCsr<C128> wide = converted<C128>(a);
  const bool exact = GENERATE(false, true);
  CHECK(fault_in_product<C128>(std::array<CheckedMatrix, 2>{matrix, *complex}, product(wide, b), products_in(wide, b),
                               exact) == "none");
  CHECK(fault_in_product<C128>(std::array<CheckedMatrix, 2>{*complex, matrix}, product(b, wide), products_in(b, wide),
                               exact) == "none");
}

TEST_CASE("the check of complex norms takes magnitudes, at any scale", "[serial]") {
  const double scale = std::ldexp(1.0, GENERATE(0, -1000, 1000));
  const Folder folder;
  const GlobalCsr<C128> a{2, {0, 2, 2}, {0, 1}, {C128(3, -4) * scale, C128(0, 12) * scale}};
  const auto source = open_serially(folder.write("a.mtx", as_text(a)));
  const MatrixNorms right{.one = 12 * scale, .inf = 17 * scale, .frobenius = 13 * scale, .max = 12 * scale};
  CHECK(check_norms<C128>(*source, right).passed());
  for (const auto norm : {&MatrixNorms::one, &MatrixNorms::inf, &MatrixNorms::frobenius, &MatrixNorms::max}) {
    MatrixNorms wrong = right;
    wrong.*norm *= 1 + 1e-14;
    CHECK_FALSE(check_norms<C128>(*source, wrong).passed());
  }
}

TEST_CASE("a digest covers the imaginary parts, and is that of real values if they are zero", "[serial]") {
  const std::string name = "gen:uniform:30x20,per_row=3";
  const RowSelection all = RowSelection::all(30);
  const Digest expected = digest_of_source<C128>(*open_serially(name + ",phases"), all);
  const GlobalCsr<C128> a = load<C128>(name + ",phases");
  const auto passes_with = [&](C128 value) {
    GlobalCsr<C128> b = a;
    b.values[7] = value;
    return compare_digests(digest_of(b, 0, all), expected).passed();
  };
  const auto [re, im] = a.values[7];
  CHECK(passes_with({re, im}));
  for (const C128 wrong : {C128(re, -im), C128(re, 0), C128(im, re), C128(re, std::nextafter(im, 0))}) {
    CHECK_FALSE(passes_with(wrong));
  }
  CHECK(digest_of_source<C128>(*open_serially(name), all).hash == digest_of(load(name), 0, all).hash);
}

}  // namespace dspmv::test
