// eigs, svds, lsqr and norm on complex data, as a user types them.

#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

std::string write_complex(const Folder& folder, Shape shape, const std::vector<Entry<C128>>& entries,
                          const std::string& name = "a.mtx") {
  return folder.write(name, as_text(assemble<C128>(entries, {0, shape.rows}, shape.cols, Repeats::sum)));
}

std::string write_column(const Folder& folder, const std::string& name, const std::vector<C128>& x) {
  std::vector<Entry<C128>> entries(x.size());
  for (Index i = 0; i < std::ssize(x); ++i) entries[i] = {i, 0, x[i]};
  return write_complex(folder, {std::ssize(x), 1}, entries, name);
}

Command flags_for(Orientation orientation) {
  return orientation == Orientation::plain ? Command{} : Command{std::string(option_for(orientation))};
}

DenseOf<C128> columns_in(const std::string& name) {
  return dense(transposed(load<C128>(name)));
}

/// That A x = value y, in every element.
template <WideScalar V>
void check_maps_to(const GlobalCsr<V>& a, const std::vector<C128>& x, double value, const std::vector<C128>& y,
                   double bound) {
  CHECK(largest_distance(product(a, x, 1, -value, y), std::vector<double>(y.size())) <= bound);
}

/// That a run of svds wrote singular triplets of `a`.
void check_triplets(const Folder& folder, const Outcome& outcome, const GlobalCsr<C128>& a) {
  REQUIRE(outcome.exit == 0);
  CHECK(outcome.report["verification"]["status"] == "passed");
  const std::vector<double> values = outcome.report["result"]["values"];
  const DenseOf<C128> u = columns_in(folder / "s.h5:/u");
  const DenseOf<C128> v = columns_in(folder / "s.h5:/v");
  for (std::size_t i = 0; i < values.size(); ++i) {
    check_maps_to(a, v.at(i), values[i], u.at(i), 1e-7 * values[0]);
    check_maps_to(adjoint(a), u[i], values[i], v[i], 1e-7 * values[0]);
  }
}

}  // namespace

TEST_CASE("every method of eigs finds the levels of a ring in a magnetic field", "[jobs]") {
  const std::string method = GENERATE("iterative", "jacobi", "power");
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed, Orientation::adjoint);
  CAPTURE(method, orientation);
  constexpr Index sites = 12;
  constexpr double phase = 0.1;
  std::vector<Entry<C128>> entries;
  for (Index i = 0; i < sites; ++i) {
    // Another phase on each site makes the vector complex, and leaves the levels as they are.
    const Index next = (i + 1) % sites;
    const double angle = phase + static_cast<double>(next - i);
    const C128 hop(std::cos(angle), std::sin(angle));
    entries.insert(entries.end(), {{i, i, 3}, {i, next, hop}, {next, i, conj(hop)}});
  }
  const Folder folder;
  const std::string ring = write_complex(folder, {sites, sites}, entries);
  const Outcome outcome =
      run(folder, with({"eigs", ring, "-k", "1", "--method", method, "-o", folder / "e.h5"}, flags_for(orientation)));
  const double level = 3 + (2 * std::cos(phase));
  check_values(outcome, {level}, 1e-7);
  CHECK(outcome.report["matrix"]["field"] == "complex");
  const std::vector<C128> v = columns_in(folder / "e.h5:/vectors").at(0);
  check_maps_to(oriented(load<C128>(ring), orientation), v, level, v, 1e-7);
}

TEST_CASE("eigs takes a complex matrix only if it is Hermitian, or is made so", "[jobs]") {
  const Folder folder;
  const std::string a = write_complex(folder, {2, 2}, {{0, 0, 1}, {0, 1, {3, 4}}, {1, 0, {3, 4}}, {1, 1, 1}});
  for (const char* method : {"iterative", "jacobi", "power"}) {
    check_refused(run(folder, {"eigs", a, "--method", method}), "not Hermitian");
  }
  check_values(run(folder, {"eigs", a, "--mirror", "lower", "--precision", "f32"}), {-4, 6}, 1e-5);

  const std::string lossy = write_complex(folder, {2, 2}, {{1, 0, {3, 4}}, {1, 1, {1, 1e-6}}});
  check_refused(run(folder, {"eigs", lossy, "--mirror", "lower"}), "entry (1, 1), counted from 0, is 1+1e-06i");
  check_values(run(folder, {"eigs", lossy, "--mirror", "lower", "--laplacian", "plain"}), {0, 10}, 1e-12);
}

TEST_CASE("eigs neither takes nor suggests the real part of a complex symmetric matrix", "[jobs]") {
  const Folder folder;
  const std::string a = write_complex(folder, {2, 2}, {{0, 1, {3, 4}}, {1, 0, {3, 4}}});
  const Outcome outcome = run(folder, {"eigs", a});
  check_refused(outcome, "complex symmetric");
  CHECK_THAT(outcome.err, !has("--symmetrize") && !has("--mirror"));
  check_refused(run(folder, {"eigs", a, "--symmetrize"}), "would drop all of them");
  const std::string nearly = write_complex(folder, {2, 2}, {{0, 1, {3, 4}}, {1, 0, {3, 4 + 1e-15}}}, "nearly.mtx");
  CHECK_THAT(run(folder, {"eigs", nearly}).err, has("complex symmetric") && !has("--symmetrize"));
  check_refused(run(folder, {"eigs", nearly, "--symmetrize"}), "would drop all of them");
  const std::string imaginary = write_complex(folder, {2, 2}, {{0, 1, {0, 4}}, {1, 0, {0, 4 + 1e-15}}}, "i.mtx");
  check_refused(run(folder, {"eigs", imaginary, "--symmetrize"}), "would drop all of them");

  const std::string general = write_complex(folder, {2, 2}, {{0, 1, {6, 8}}}, "general.mtx");
  check_refused(run(folder, {"eigs", general}), "Use --general for the matrix as it is, --symmetrize");
  check_values(run(folder, {"eigs", general, "--symmetrize"}), {-5, 5}, 1e-12);
  const std::string rounded = write_complex(folder, {2, 2}, {{0, 1, {3, 1e-17}}, {1, 0, {3, 1e-17}}}, "rounded.mtx");
  check_values(run(folder, {"eigs", rounded, "--symmetrize"}), {-3, 3}, 1e-12);
}

TEST_CASE("eigs allows for rounding, and info does not", "[jobs]") {
  const Folder folder;
  const std::string a = write_complex(folder, {2, 2}, {{0, 1, {3, 4}}, {1, 0, {3, -4 - 1e-15}}});
  CHECK_THAT(run(folder, {"info", a}).out, has("not exactly"));
  check_values(run(folder, {"eigs", a}), {-5, 5}, 1e-12);
}

TEST_CASE("svds factors a complex matrix in each orientation, also about its means", "[jobs]") {
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed, Orientation::adjoint);
  CAPTURE(orientation);
  const Folder folder;
  Random random(1);
  const GlobalCsr<C128> stored = whole_matrix<C128>({30, 20}, random, [](Index row) { return row == 0 ? 200 : 6; });
  const GlobalCsr<C128> a = oriented(stored, orientation);
  const Command command =
      with({"svds", folder.write("a.mtx", as_text(stored)), "-k", "4", "-o", folder / "s.h5"}, flags_for(orientation));
  check_triplets(folder, run(folder, command), a);

  const std::vector<C128> means =
      product(transposed(a), std::vector<C128>(a.rows(), 1.0 / static_cast<double>(a.rows())));
  std::vector<Entry<C128>> centered = entries_of(a);
  for (Index k = 0; k < a.rows() * a.cols; ++k) centered.push_back({k / a.cols, k % a.cols, -means[k % a.cols]});
  check_triplets(folder, run(folder, with(command, {"--center"})),
                 assemble<C128>(centered, {0, a.rows()}, a.cols, Repeats::sum));
  CHECK(largest_distance(load_vector<C128>(folder / "s.h5:/mean", a.cols), means) < 1e-14);
}

TEST_CASE("norms go by magnitudes, and the 2-norm by the adjoint", "[jobs]") {
  const Folder folder;
  const Command command{"norm", write_complex(folder, {2, 1}, {{0, 0, {3, 4}}, {1, 0, {0, 12}}}), "--two"};
  for (const Orientation orientation : {Orientation::plain, Orientation::transposed, Orientation::adjoint}) {
    const Json result = run(folder, with(command, flags_for(orientation))).report["result"];
    std::vector<double> expected{17, 12, 13, 12, 13};
    if (orientation != Orientation::plain) std::swap(expected[0], expected[1]);
    check_close({result["one"], result["inf"], result["frobenius"], result["max"], result["two"]}, expected, 1e-12);
  }
}

TEST_CASE("lsqr solves the normal equations of a complex matrix in each orientation", "[jobs]") {
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed, Orientation::adjoint);
  const auto [options, bound] = GENERATE(table<Command, double>(
      {{Command{}, 1e-8}, {Command{"--scale-columns", "--x0", "index", "--precision", "f32"}, 2e-3}}));
  CAPTURE(orientation, options);
  const Folder folder;
  Random random(2);
  const GlobalCsr<C128> stored = whole_matrix<C128>({30, 20}, random, [](Index) { return 6; });
  const GlobalCsr<C128> a = oriented(stored, orientation);
  const std::vector<C128> b = whole_vector<C128>(a.rows(), random);
  const Command command{
      "lsqr",         folder.write("a.mtx", as_text(stored)), write_column(folder, "b.mtx", b), "--damp", "3", "-o",
      folder / "x.h5"};
  const Outcome outcome = run(folder, with(with(command, options), flags_for(orientation)));
  REQUIRE(outcome.exit == 0);
  CHECK_THAT(outcome.out, has("|A^H b| / |b|") && has("passed: the norms, and optimality"));
  const std::vector<C128> x = load_vector<C128>(folder / "x.h5", a.cols);
  check_maps_to(adjoint(a), product(a, x, -1, 1, b), 9, x, bound);
}

TEST_CASE("a complex b or start makes x complex, and leaves a real matrix real", "[jobs]") {
  const Folder folder;
  // Its imaginary parts are all zero, and its last column is empty.
  const std::string a = write_complex(folder, {3, 2}, {{0, 0, 1}, {1, 0, 1}});
  const std::string b = write_column(folder, "b.mtx", {{1, 2}, {3, -6}, {0, 1}});
  const auto check_solution = [&](const Command& more, const std::vector<C128>& expected) {
    const Outcome outcome = run(folder, with({"lsqr", a, "-o", folder / "x.mtx"}, more));
    REQUIRE(outcome.exit == 0);
    CHECK(outcome.report["matrix"]["field"] == "real");
    CHECK(largest_distance(load_vector<C128>(folder / "x.mtx", 2), expected) < 1e-12);
  };
  check_solution({b}, {{2, -2}, 0});
  check_solution({b, "--scale-columns", "--damp", "2"}, {C128(2, -2) / 3, 0});
  check_solution({folder.write("b.vec", binary_vector<double>({1, 3, 0})), "--x0",
                  write_column(folder, "x0.mtx", {{0, 1}, {0, 5}})},
                 {2, {0, 5}});
  check_refused(run(folder, {"lsqr", a, b, "-o", folder / "x.vec"}), "complex");
}

TEST_CASE("an entry is refused if only its magnitude overflows", "[jobs]") {
  const Folder folder;
  for (const auto& [precision, part] : {std::pair("f64", 1.5e308), std::pair("f32", 3e38)}) {
    const std::string a = write_complex(folder, {2, 2}, {{0, 1, {part, part}}, {1, 0, {part, -part}}});
    const std::string cause = fmt::format("too large in magnitude for {}", precision);
    check_refused(run(folder, {"eigs", a, "-k", "1", "--precision", precision}), cause, 2);
    check_refused(run(folder, {"eigs", a, "-k", "1", "--laplacian", "normalized", "--precision", precision}), cause, 2);
    check_refused(run(folder, {"svds", a, "-k", "1", "--precision", precision}), cause, 2);
    check_refused(run(folder, {"info", a, "--precision", precision}), cause, 2);
  }
}

}  // namespace dspmv::test
