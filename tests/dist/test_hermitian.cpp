// Whether a complex matrix is Hermitian, and the changes that make it so.

#include "dist/matrix/structure.hpp"
#include "dist/matrix/symmetry.hpp"
#include "dist/matrix/transforms.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

GlobalCsr<C128> neither_symmetric_nor_hermitian() {
  Random random(1);
  return whole_matrix<C128>({90, 90}, random, [](Index /*row*/) { return 8; });
}

GlobalCsr<C128> with_more(const GlobalCsr<C128>& a, std::vector<Entry<C128>> more) {
  std::ranges::copy(entries_of(a), std::back_inserter(more));
  return assemble<C128>(more, {0, a.rows()}, a.cols, Repeats::sum);
}

template <Scalar T>
std::string why_not_hermitian(const GlobalCsr<C128>& a, bool ignores_diagonal = false) {
  const std::optional<Asymmetry> found = find_asymmetry(on_devices<T>(a), ignores_diagonal);
  return found ? describe_asymmetry(*found) : "";
}

StructureTally tally_of_rows(const GlobalCsr<C128>& a) {
  const DistributedRows<C128> rows = spread(a);
  StructureTally tally(world(), rows.shape());
  tally.add(rows.partition.range(world().rank()).begin, rows.local);
  return tally;
}

}  // namespace

TEMPLATE_TEST_CASE("a Hermitian matrix passes, and any other is told why not", "[distributed]", C64, C128) {
  const GlobalCsr<C128> a = neither_symmetric_nor_hermitian();
  const GlobalCsr<C128> hermitian = plus_adjoint(a);
  CHECK(equals_its_adjoint(on_devices<TestType>(hermitian)));
  CHECK_THAT(why_not_hermitian<TestType>(a), has("is not Hermitian"));
  CHECK_THAT(why_not_hermitian<TestType>(with_more(a, entries_of(transposed(a)))),
             has("complex symmetric, but not Hermitian"));
  CHECK_THAT(why_not_hermitian<TestType>(with_more(hermitian, {{3, 80, {3, 4}}})),
             has("entry (80, 3) and the conjugate of (3, 80), counted from 0, differ by 5"));

  const GlobalCsr<C128> damped = with_more(hermitian, {{70, 70, {0, -0.5}}});
  CHECK_THAT(why_not_hermitian<TestType>(damped),
             has("entry (70, 70), counted from 0, has an imaginary part of size 0.5"));
  CHECK(why_not_hermitian<TestType>(damped, true).empty());

  const GlobalCsr<C128> rounded = with_more(hermitian, {{70, 70, {0, 1e-15}}});
  CHECK_FALSE(equals_its_adjoint(on_devices<TestType>(rounded)));
  CHECK(why_not_hermitian<TestType>(rounded).empty());
}

TEST_CASE("the sign of a zero part makes no matrix less Hermitian", "[distributed]") {
  const auto [above, below] =
      GENERATE(table<C128, C128>({{{2, 0}, {2, 0}}, {{2, -0.0}, {2, 0}}, {{-0.0, 1}, {0, -1}}}));
  const GlobalCsr<C128> a{2, {0, 2, 3}, {0, 1, 0}, {{1, -0.0}, above, below}};
  CHECK(equals_its_adjoint(on_devices<C128>(a)));
  CHECK(tally_of_rows(a).symmetries().hermitian);
}

TEST_CASE("a summary tells the symmetries of a complex matrix apart", "[host]") {
  const GlobalCsr<C128> a = neither_symmetric_nor_hermitian();
  const auto kinds_with = [&](const GlobalCsr<C128>& image, double sign) {
    std::vector<Entry<C128>> more = entries_of(image);
    for (Entry<C128>& entry : more) entry.value *= sign;
    const Symmetries found = tally_of_rows(with_more(a, more)).symmetries();
    return std::vector{found.values, found.skew, found.hermitian, found.skew_hermitian};
  };
  CHECK(kinds_with(transposed(a), 1) == std::vector{true, false, false, false});
  CHECK(kinds_with(transposed(a), -1) == std::vector{false, true, false, false});
  CHECK(kinds_with(adjoint(a), 1) == std::vector{false, false, true, false});
  CHECK(kinds_with(adjoint(a), -1) == std::vector{false, false, false, true});

  const ValueSummary values =
      tally_of_rows({3, {0, 3, 6}, {0, 1, 2, 0, 1, 2}, {{3, 4}, {4, 3}, {3, -4}, {3, 4}, {-2, 0}, {-2, -0.0}}})
          .values();
  CHECK(values.distinct == 4);
  CHECK(values.least == 2);
  CHECK(values.greatest == 5);
}

TEST_CASE("each symmetrization makes a Hermitian matrix", "[host]") {
  const GlobalCsr<C128> a{2, {0, 2, 4}, {0, 1, 0, 1}, {{1, 7}, {2, 4}, {6, 2}, 3}};
  const auto [how, above] = GENERATE(table<Symmetrization, C128>({{Symmetrization::average, {4, 1}},
                                                                  {Symmetrization::mirror_lower, {6, -2}},
                                                                  {Symmetrization::mirror_upper, {2, 4}}}));
  CHECK(dense(gathered(symmetrized(world(), spread(a), how, Balance::entries))) ==
        DenseOf<C128>{{1, above}, {conj(above), 3}});
}

TEST_CASE("complex weights give the magnetic Laplacian", "[host]") {
  const GlobalCsr<C128> w{4, {0, 3, 4, 5, 5}, {0, 1, 2, 0, 0}, {{9, 9}, {3, 4}, -20, {3, -4}, -20}};
  const auto values_for = [&](Laplacian kind) { return gathered(laplacian_of(world(), spread(w), kind, "w")).values; };
  CHECK(values_for(Laplacian::plain) == std::vector<C128>{25, {-3, -4}, 20, {-3, 4}, 5, 20, 20, 0});
  const C128 first = C128(-3, -4) / std::sqrt(125.0);
  const double second = 20 / std::sqrt(500.0);
  CHECK(largest_distance(values_for(Laplacian::normalized),
                         std::vector<C128>{1, first, second, conj(first), 1, second, 1, 0}) < 1e-15);
}

}  // namespace dspmv::test
