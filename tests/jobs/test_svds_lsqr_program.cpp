// svds, lsqr and norm --two, as a user types them.

#include <cmath>
#include <numbers>

#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

/// Columns of [1, 1, 0, 0], none, and [0, 0, 20, 0], so that the normal equations are diagonal.
std::string write_design(const Folder& folder, double scale = 1) {
  return folder.write("a.mtx", matrix_market_text({4, 3}, {{0, 0, scale}, {1, 0, scale}, {2, 2, 20 * scale}}));
}

}  // namespace

TEST_CASE("svds of a matrix of low rank, and its 2-norm", "[jobs]") {
  const Folder folder;
  const std::string a = write_design(folder);
  Command command{"svds", a, "-o", folder / "s.h5"};
  const bool is_transposed = GENERATE(false, true);
  if (is_transposed) command.emplace_back("--transpose");
  check_values(run(folder, command), {20, std::numbers::sqrt2, 0}, 1e-13);
  const Dense u = dense(transposed(load(folder / (is_transposed ? "s.h5:/v" : "s.h5:/u"))));
  check_close(u.at(0), {0, 0, 1, 0}, 1e-13);
  check_close(u.at(1), {std::sqrt(0.5), std::sqrt(0.5), 0, 0}, 1e-13);

  check_close({run(folder, {"norm", a, "--two"}).report["result"]["two"].get<double>()}, {20}, 1e-13);
  CHECK(run(folder, {"norm", write_design(folder, 0), "--two"}).report["result"]["two"] == 0.0);
}

TEST_CASE("svds passes its check where one value dwarfs the others", "[serial]") {
  const Folder folder;
  Random random(1);
  std::vector<Entry<double>> entries(Count{1000} * 200);
  for (Index i = 0; i < std::ssize(entries); ++i) entries[i] = {i / 200, i % 200, 100 + random.normal()};
  CHECK(run(folder, {"svds", folder.write("a.mtx", matrix_market_text({1000, 200}, entries))}).exit == 0);
}

TEST_CASE("lsqr warns if much of b is left when its first test passes", "[serial]") {
  const Folder folder;
  const std::string a = folder.write("a.mtx", matrix_market_text({3, 2}, {{0, 0, 1}, {1, 1, 1e-5}}));
  CHECK_THAT(run(folder, {"lsqr", a, folder.write("b", binary_vector<double>({1, 1, 0.05})), "--tol", "1e-6"}).err,
             has("the matrix is ill-conditioned"));
}

TEST_CASE("principal components survive a mean that dwarfs the spread", "[jobs]") {
  const auto [precision, offset, bound] =
      GENERATE(table<std::string, double, double>({{"f64", 1e12, 1e-12}, {"f32", 1e6, 1e-4}}));
  const Folder folder;
  const std::string a = folder.write(
      "a.mtx",
      matrix_market_text(
          {4, 2},
          {{0, 0, offset + 3}, {1, 0, offset - 3}, {2, 0, offset + 3}, {3, 0, offset - 3}, {0, 1, 2}, {1, 1, 2}}));
  const Outcome outcome = run(folder, {"svds", a, "--center", "--precision", precision, "-o", folder / "s.h5"});
  check_values(outcome, {6, 2}, bound);
  check_close(outcome.report["result"]["explained_variance"], {12, 4.0 / 3}, bound);
  check_close(outcome.report["result"]["explained_variance_ratio"], {0.9, 0.1}, bound);
  CHECK(load_vector(folder / "s.h5:/mean", 2) == std::vector{offset, 1.0});
}

TEST_CASE("damping penalises x itself, with any start and scaling", "[jobs]") {
  const Folder folder;
  const double scale = GENERATE(1.0, 1e-200);
  const double damp = GENERATE(0.0, 2.0);
  const bool is_warm = GENERATE(false, true);
  Command command{"lsqr",
                  write_design(folder, scale),
                  folder.write("b", binary_vector<double>({1, 5, 10, 7})),
                  "--damp",
                  fmt::format("{}", damp * scale),
                  "--tol",
                  "1e-13",
                  "-o",
                  folder / "x.vec"};
  if (GENERATE(false, true)) command.emplace_back("--scale-columns");
  if (is_warm) {
    command.insert(command.end(),
                   {"--x0", folder.write("x0", binary_vector<double>({-1e6 / scale, 4 / scale, 9 / scale}))});
  }
  CAPTURE(command);
  const Outcome outcome = run(folder, command);
  CHECK(outcome.exit == 0);
  CHECK_THAT(outcome.out, has("least-squares solution") && has("passed: the norms, and optimality"));
  // Nothing but damping moves the unknown of an empty column from its start.
  const double idle = is_warm && damp == 0 ? 4 : 0;
  check_close(load_vector(folder / "x.vec", 3),
              {6 / (2 + damp * damp) / scale, idle / scale, 200 / (400 + damp * damp) / scale}, 1e-10 / scale);
  check_close({outcome.report["result"]["first_alpha"].get<double>()}, {scale * std::hypot(6, 200) / std::sqrt(175)},
              1e-13 * scale);
}

TEST_CASE("lsqr says why it stopped", "[jobs]") {
  const Folder folder;
  const std::string precision = GENERATE("f64", "f32");
  const auto solve = [&](const Command& options) {
    return run(folder, with({"lsqr", "gen:poisson5:20x15", "random", "--precision", precision}, options));
  };
  const Outcome solved = solve({});
  CHECK_THAT(solved.out, has("A x = b holds") && has("passed"));
  CHECK(solve({}).report["result"]["history"] == solved.report["result"]["history"]);
  check_refused(solve({"--max-iterations", "5"}), "iteration limit was reached after 5", 4);
  check_refused(solve({"--condition-limit", "10"}), "condition limit", 4);
  const Outcome stopped = solve({"--iterations", "11"});
  CHECK((stopped.exit == 0 && stopped.report["result"]["iterations"] == 11));
}

TEST_CASE("an x that the precision cannot hold fails by name", "[jobs]") {
  const Folder folder;
  const auto solve = [&](double scale) {
    return run(folder, {"lsqr", write_design(folder, scale),
                        folder.write("b", binary_vector<double>({1 / scale, 0, 0, 0})), "--precision", "f32"});
  };
  check_refused(solve(1e-30), "x overflows f32", 1);
  check_refused(solve(1e30), "x underflows f32", 1);
}

TEST_CASE("svds does not report the values that a huge entry drowns", "[jobs]") {
  const Folder folder;
  GlobalCsr<double> a = load("gen:uniform:60x40,per_row=5");
  a.values.front() = 1e20;
  check_refused(run(folder, {"svds", folder.write("a.csr", binary_csr<double>(a)), "-k", "3"}), "known only to", 4);
}

}  // namespace dspmv::test
