// eigs with a mass, near a point and without symmetry, as a user types it. test_planted_spectra.py has many more.

#include <numbers>

#include "solvers/direct/factorization.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

using Entries = std::vector<Entry<double>>;

Entries band_of(Index length, double below, double diagonal, double above) {
  Entries entries;
  for (Index i = 0; i < length; ++i) {
    entries.push_back({i, i, diagonal});
    if (i > 0) entries.insert(entries.end(), {{i, i - 1, below}, {i - 1, i, above}});
  }
  return entries;
}

std::string write_square(const Folder& folder, const char* name, Index rows, const Entries& entries) {
  return folder.write(name, matrix_market_text({rows, rows}, entries));
}

/// Of the tridiagonal matrix (-1, 2, -1).
double chain_value(int mode, Index length) {
  return 2 - (2 * std::cos(std::numbers::pi * mode / static_cast<double>(length + 1)));
}

std::vector<double> modes_in(Range modes, const auto& value) {
  std::vector<double> values;
  for (Index mode = modes.begin; mode < modes.end; ++mode) values.push_back(value(static_cast<int>(mode)));
  return values;
}

bool lacks(const std::string& method) {
  return method == "shift-invert" && !has_direct_solver();
}

}  // namespace

TEST_CASE("every method finds the modes of a string with a consistent mass", "[eigenproblems]") {
  const std::string method = GENERATE("preconditioned", "shift-invert", "dense", "iterative");
  if (lacks(method)) return;
  const Folder folder;
  const Index length = method == "iterative" ? 40 : 150;
  const Command command{"eigs",     write_square(folder, "k.mtx", length, band_of(length, -3e7, 6e7, -3e7)),
                        "--mass",   write_square(folder, "m.mtx", length, band_of(length, 1e-5, 4e-5, 1e-5)),
                        "--method", method,
                        "-k",       "3"};
  const auto value = [&](int mode) { return 3e12 * chain_value(mode, length) / (6 - chain_value(mode, length)); };
  CAPTURE(method);
  check_values(run(folder, with(command, {"--which", "smallest", "--partition", "graph"})), modes_in({1, 4}, value), 1);
  if (method == "preconditioned") return;
  check_values(run(folder, command), modes_in({length - 2, length + 1}, value), 100);
  check_values(run(folder, with(command, {"--near", fmt::format("{}", value(20))})), modes_in({19, 22}, value), 100);
}

TEST_CASE("only the finite values of a pencil count", "[eigenproblems]") {
  const std::string method = GENERATE("auto", "preconditioned", "shift-invert", "dense");
  if (lacks(method)) return;
  const Folder folder;
  // Every other node has a mass, so two springs in a row join the neighbouring masses.
  constexpr Index masses = 70;
  constexpr Index length = (2 * masses) + 1;
  Entries lumped;
  for (Index i = 1; i < length; i += 2) lumped.push_back({i, i, 0.5});
  const Command command{"eigs",     write_square(folder, "k.mtx", length, band_of(length, -1, 2, -1)),
                        "--mass",   write_square(folder, "m.mtx", length, lumped),
                        "--method", method};
  const auto value = [&](int mode) { return chain_value(mode, masses); };
  CAPTURE(method);
  check_values(run(folder, with(command, {"--which", "smallest"})), modes_in({1, 7}, value), 1e-10);
  check_refused(run(folder, with(command, {"-k", "71", "--which", "smallest"})), "only 70 finite");
  if (method == "preconditioned") return;
  check_values(run(folder, with(command, {"-k", "2"})), modes_in({masses - 1, masses + 1}, value), 1e-10);
  if (method == "dense") check_values(run(folder, with(command, {"--all"})), modes_in({1, masses + 1}, value), 1e-10);
}

TEST_CASE("penalties and free ends do not hide the lowest modes", "[eigenproblems]") {
  const std::string method = GENERATE("auto", "preconditioned", "shift-invert");
  if (lacks(method)) return;
  const Folder folder;
  constexpr Index length = 200;
  const auto solve = [&](double at_ends) {
    Entries entries = band_of(length, -1, 2, -1);
    entries.insert(entries.end(), {{0, 0, at_ends}, {length - 1, length - 1, at_ends}});
    return run(folder,
               {"eigs", write_square(folder, "k.mtx", length, entries), "--which", "smallest", "--method", method});
  };
  CAPTURE(method);
  check_values(solve(1e30), modes_in({1, 7}, [&](int mode) { return chain_value(mode, length - 2); }), 1e-10);
  check_values(solve(-1), modes_in({0, 6}, [&](int mode) { return chain_value(mode, length - 1); }), 1e-10);
}

TEST_CASE("values beneath the rounding do not pass for zeros, and true zeros do", "[eigenproblems]") {
  const std::string method = GENERATE("auto", "preconditioned", "shift-invert");
  if (lacks(method)) return;
  const Folder folder;
  constexpr Index length = 200;
  const auto solve = [&](Entries entries, double link, Index stride) {
    for (Index i = 1; i < length; ++i) {
      if (i % stride == 0) continue;
      entries.insert(entries.end(), {{i, i, link}, {i - 1, i - 1, link}, {i, i - 1, -link}, {i - 1, i, -link}});
    }
    return run(folder, {"eigs", write_square(folder, "k.mtx", length, entries), "--which", "smallest", "-k", "3",
                        "--method", method});
  };
  CAPTURE(method);
  CHECK(solve(band_of(length, -1, 2, -1), 1e14, 2).exit == 4);
  check_values(solve({}, 1, 40), {0, 0, 0}, 1e-12);
  if (method != "preconditioned") check_values(solve({}, 1, 5), {0, 0, 0}, 1e-12);
}

TEST_CASE("Lagrange multipliers may have any unit, and a soft one has a finite value", "[eigenproblems]") {
  if (!has_direct_solver()) return;
  const Folder folder;
  constexpr Index length = 150;
  const auto solve = [&](double stiffness, double compliance, const char* which, const char* k) {
    Entries entries = band_of(length, -stiffness, 2 * stiffness, -stiffness);
    entries.insert(entries.end(), {{length, 0, 1}, {0, length, 1}, {length, length, -compliance}});
    return run(folder,
               {"eigs", write_square(folder, "k.mtx", length + 1, entries), "--mass",
                write_square(folder, "m.mtx", length + 1, band_of(length, 0, 1, 0)), "--which", which, "-k", k});
  };
  for (const double stiffness : {1e-6, 1.0, 1e13}) {
    check_values(solve(stiffness, 0, "smallest", "3"),
                 modes_in({1, 4}, [&](int mode) { return stiffness * chain_value(mode, length - 1); }),
                 1e-10 * stiffness);
  }
  check_values(solve(1, 1e-10, "largest", "1"), {1e10}, 10);
}

TEST_CASE("the modes of an elastic beam come in pairs, with any hint on its nodes", "[eigenproblems]") {
  const Folder folder;
  const std::string beam = "gen:elasticity:14x4x4";
  const Command command{"eigs", beam, "--mass", beam + ",mass", "--which", "smallest", "-k", "5"};
  const auto expected =
      run(folder, with(command, {"--method", "dense"})).report["result"]["values"].get<std::vector<double>>();
  CHECK(expected[1] - expected[0] < 1e-12);
  for (const Command& hint : {Command{}, Command{"--coordinates", beam + ",nodes"}, Command{"--block-size", "3"}}) {
    const Outcome outcome = run(folder, with(command, hint));
    check_values(outcome, expected, 1e-9);
    CHECK(outcome.report["result"]["method"] == "preconditioned");
  }
  CHECK(run(folder, with(command, {"--verify-memory", "20K"})).report["verification"]["method"] == "sample");
}

TEST_CASE("a shift may be a repeated eigenvalue, and a tie at the end of the list is told", "[eigenproblems]") {
  const std::string method = GENERATE("shift-invert", "iterative", "dense");
  if (lacks(method)) return;
  const Folder folder;
  const Command command{"eigs", "gen:poisson5:7x7", "--near", "4", "--method", method, "-k"};
  CAPTURE(method);
  const Outcome whole = run(folder, with(command, {"7"}));
  check_values(whole, std::vector<double>(7, 4), 1e-10);
  CHECK(whole.report["result"]["splits_tie"] == false);
  CHECK((whole.err.find("filter will take about") != std::string::npos) == (method == "iterative"));
  for (const char* k : {"3", "8"}) {
    const Outcome split = run(folder, with(command, {k}));
    CHECK(split.exit == 0);
    CHECK_THAT(split.err, has("ends in a tie"));
  }
}

TEST_CASE("a conjugate pair is not split, and each value has its condition", "[eigenproblems]") {
  const std::string method = GENERATE("iterative", "dense", "shift-invert");
  if (lacks(method)) return;
  const Folder folder;
  Entries entries{{0, 0, 5}, {0, 1, 3}, {1, 1, 1}, {2, 2, 3}, {2, 3, 2}, {3, 2, -2}, {3, 3, 3}};
  for (Index i = 4; i < 90; ++i) entries.push_back({i, i, 1.0 / static_cast<double>(i)});
  Command command{"eigs", write_square(folder, "a.mtx", 90, entries), "--general", "-k", "2", "--method", method};
  if (method == "shift-invert") command = with(command, {"--near", "5"});
  CAPTURE(method);
  const Outcome outcome = run(folder, with(command, {"-o", folder / "e.h5"}));
  check_values(outcome, {3, -2, 3, 2, 5, 0}, 1e-10);
  check_close(outcome.report["result"]["conditions"], {1, 1, 1.25}, 1e-8);
  check_close(load_vector(folder / "e.h5:/conditions", 3), {1, 1, 1.25}, 1e-8);
  if (method == "iterative") return;
  check_values(run(folder, {"eigs", command[1], "--general", "-k", "1", "--method", method, "--near", "3+i"}), {3, 2},
               1e-10);
}

TEST_CASE("an unstable mode beside a long edge of the spectrum is not missed", "[eigenproblems]") {
  const Folder folder;
  constexpr Index modes = 60;
  Entries entries;
  const auto add_mode = [&](Index mode, double growth, double frequency) {
    const Index i = 2 * mode;
    entries.insert(entries.end(),
                   {{i, i, growth}, {i, i + 1, frequency}, {i + 1, i, -frequency}, {i + 1, i + 1, growth}});
  };
  for (Index mode = 0; mode < modes; ++mode) add_mode(mode, -1, 2.0 * static_cast<double>(mode + 1));
  add_mode(modes, -0.5, 400);  // these two converge at once
  add_mode(modes + 1, -0.6, 600);
  add_mode(modes + 2, 0.1, 21);
  const std::string a = write_square(folder, "a.mtx", (2 * modes) + 6, entries);
  check_values(run(folder, {"eigs", a, "--general", "-k", "2", "--method", "iterative", "--basis", "40"}),
               {0.1, -21, 0.1, 21}, 1e-8);
}

TEST_CASE("a negative value in a stiff part is not missed, with or without a tolerance", "[eigenproblems]") {
  const Folder folder;
  constexpr Index soft = 400;
  constexpr double link = 6e4;
  Entries entries = band_of(soft, -1, 2, -1);
  for (Index i = soft; i < soft + 9; ++i) {
    entries.push_back({i, i, -0.05 * link});
    if (i > soft) {
      entries.insert(entries.end(), {{i, i, link}, {i - 1, i - 1, link}, {i, i - 1, -link}, {i - 1, i, -link}});
    }
  }
  const Command command{"eigs", write_square(folder, "k.mtx", soft + 9, entries), "--which", "smallest", "-k", "1"};
  for (const char* seed : {"1", "2", "3"}) {
    check_values(run(folder, with(command, {"--seed", seed})), {-0.05 * link}, 1e-3);
    check_values(run(folder, with(command, {"--seed", seed, "--tol", "1e-6"})), {-0.05 * link}, 1);
  }
}

TEST_CASE("all values of a Hilbert matrix are listed, down into the rounding", "[eigenproblems]") {
  const Folder folder;
  Entries entries;
  for (Index i = 0; i < 20; ++i) {
    for (Index j = 0; j < 20; ++j) entries.push_back({i, j, 1.0 / static_cast<double>(i + j + 1)});
  }
  const Outcome outcome = run(folder, {"eigs", write_square(folder, "a.mtx", 20, entries), "--all"});
  REQUIRE(outcome.exit == 0);
  CHECK(parts_of_values(outcome).back() == Approx(1.90713472040725));
}

TEST_CASE("a mass may have any scale, but rounding may not decide which values are finite", "[eigenproblems]") {
  const Folder folder;
  constexpr Index length = 40;
  for (const double unit : {1e160, 1e-160}) {
    check_values(
        run(folder, {"eigs", write_square(folder, "k.mtx", length, band_of(length, -unit, 2 * unit, -unit)), "--mass",
                     write_square(folder, "m.mtx", length, band_of(length, 0, unit, 0)), "--which", "smallest"}),
        modes_in({1, 7}, [&](int mode) { return chain_value(mode, length); }), 1e-10);
  }
  Entries nearly_singular = band_of(length, 0, 1, 0);
  nearly_singular.insert(nearly_singular.end(), {{0, 1, 1 - 3e-7}, {1, 0, 1 - 3e-7}});
  const Command command{"eigs",   write_square(folder, "k.mtx", length, band_of(length, -1, 2, -1)),
                        "--mass", write_square(folder, "m.mtx", length, nearly_singular),
                        "-k",     "1"};
  check_values(run(folder, command), {1e7}, 10);
  const Outcome single = run(folder, with(command, {"--precision", "f32"}));
  CHECK(single.exit == 2);
  CHECK_THAT(single.err, has("use --precision f64"));
}

TEST_CASE("the dense method balances an oscillator in its own units", "[eigenproblems]") {
  const Folder folder;
  const std::string a = write_square(folder, "a.mtx", 2, {{0, 1, 1}, {1, 0, -1e16}, {1, 1, -2}});
  check_values(run(folder, {"eigs", a, "--general", "--all"}), {-1, -1e8, -1, 1e8}, 1e-6);
}

TEST_CASE("values that rounding could move far are not called converged", "[eigenproblems]") {
  const std::string method = GENERATE("iterative", "dense");
  const Folder folder;
  const std::string drift = write_square(folder, "a.mtx", 100, band_of(100, 0.1, 0.2, 0.7));
  check_refused(run(folder, {"eigs", drift, "--general", "--method", method}), "far from normal", 4);
  if (!has_direct_solver()) return;
  const std::string upwind = write_square(folder, "b.mtx", 300, band_of(300, -1.9, 2, -0.1));
  CHECK(run(folder, {"eigs", upwind, "--general", "-k", "3", "--near", "1"}).exit == 4);
}

TEST_CASE("auto moves on from a method that does not apply, and says so", "[eigenproblems]") {
  const Folder folder;
  constexpr Index length = 140;
  const Command command{"eigs",    write_square(folder, "k.mtx", length, band_of(length, -1, 1, -1)),
                        "--mass",  write_square(folder, "m.mtx", length, band_of(length, 0, 2, 0)),
                        "--which", "smallest"};
  const Outcome outcome = run(folder, command);
  check_values(outcome, modes_in({1, 7}, [&](int mode) { return (chain_value(mode, length) - 1) / 2; }), 1e-10);
  CHECK_THAT(outcome.err, has("the preconditioned method gives way"));
  CHECK(run(folder, with(command, {"--method", "preconditioned"})).exit != 0);
}

TEST_CASE("each method that runs out of iterations still offers a checked list", "[eigenproblems]") {
  const Folder folder;
  const Command limited{"eigs", "gen:poisson5:30x20", "--max-iterations", "3"};
  std::vector<Command> commands{
      {"--which", "smallest", "--method", "preconditioned"}, {"--near", "1", "--method", "iterative"}, {"--general"}};
  if (has_direct_solver()) commands.insert(commands.end(), {{"--near", "1"}, {"--near", "1", "--general"}});
  for (const Command& more : commands) {
    CAPTURE(more);
    const Outcome outcome = run(folder, with(limited, more));
    CHECK(outcome.exit == 4);
    CHECK_THAT(outcome.err, has("raise --max-iterations"));
    CHECK(outcome.report["verification"]["status"] == "passed");
    CHECK(outcome.report["result"]["values"].size() >= 6);
  }
}

TEST_CASE("eigs refuses a mass that is none, and options that do not go together", "[eigenproblems]") {
  const Folder folder;
  const std::string a = "gen:poisson5:20x10";
  const auto mass = [&](const char* name, double below, double diagonal, double above) {
    return write_square(folder, name, 200, band_of(200, below, diagonal, above));
  };
  const std::vector<std::pair<Command, std::string>> cases{
      {{"--mass", mass("negative.mtx", 0, -1, 0)}, "positive semidefinite"},
      {{"--mass", mass("hollow.mtx", 1, 0, 1)}, "positive semidefinite"},
      {{"--mass", mass("indefinite.mtx", 0.6, 1, 0.6)}, "has a negative eigenvalue"},
      {{"--mass", mass("lopsided.mtx", 0.1, 1, 0.2)}, "not symmetric"},
      {{"--mass", mass("empty.mtx", 0, 0, 0)}, "only 0 finite"},
      {{"--mass", "gen:poisson5:3x3"}, "the mass matrix is 9 x 9"},
      {{"--mass", a, "--method", "jacobi"}, "takes no mass"},
      {{"--near", "1e15"}, "far beyond all eigenvalues"},
      {{"--near", "1+i"}, "takes a real number"},
      {{"--near", "1", "--which", "smallest"}, "excludes"},
      {{"--near", "1", "--general", "--method", "iterative"}, "without symmetry"},
      {{"--method", "preconditioned"}, "only the smallest"},
      {{"--method", "shift-invert", "--which", "magnitude"}, "a point to search near"},
      {{"--block-size", "2"}, "no effect"},
      {{"--general", "--symmetrize"}, "leave out --general"},
  };
  for (const auto& [options, cause] : cases) check_refused(run(folder, with({"eigs", a}, options)), cause);
}

}  // namespace dspmv::test
