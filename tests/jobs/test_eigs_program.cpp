// eigs, as a user types it.

#include <numbers>
#include <sstream>

#include "io/hdf5/reader.hpp"
#include "jobs/reports/progress_display.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

std::string write_diagonal(const Folder& folder, const std::vector<double>& diagonal) {
  std::vector<Entry<double>> entries(diagonal.size());
  for (Index i = 0; i < std::ssize(diagonal); ++i) entries[i] = {i, i, diagonal[i]};
  return folder.write("a.mtx", matrix_market_text({std::ssize(diagonal), std::ssize(diagonal)}, entries));
}

/// Of a tridiagonal matrix whose other two diagonals are constant.
std::string write_chain(const Folder& folder, const std::vector<double>& diagonal, double above = -1,
                        double below = -1) {
  const Index length = std::ssize(diagonal);
  std::vector<Entry<double>> entries{{0, 0, diagonal.front()}};
  for (Index i = 1; i < length; ++i) {
    entries.insert(entries.end(), {{i, i, diagonal[i]}, {i - 1, i, above}, {i, i - 1, below}});
  }
  return folder.write("a.mtx", matrix_market_text({length, length}, entries));
}

/// Ascending.
std::vector<double> spectrum_of_a_cube(int side) {
  const auto mode = [&](int i) { return 2 - 2 * std::cos(std::numbers::pi * (i % side + 1) / (side + 1)); };
  std::vector<double> values(Count{side} * side * side);
  for (int i = 0; i < std::ssize(values); ++i) values[i] = mode(i) + mode(i / side) + mode(i / side / side);
  std::ranges::sort(values);
  return values;
}

}  // namespace

TEST_CASE("eigs finds every copy in a cube, and warns if k splits them", "[jobs]") {
  const auto [k, precision, bound] = GENERATE(
      table<int, std::string, double>({{1, "f64", 1e-9}, {3, "f64", 1e-9}, {17, "f64", 1e-9}, {10, "f32", 1e-4}}));
  const Folder folder;
  const Outcome outcome = run(
      folder, {"eigs", "gen:poisson7:9x9x9", "-k", std::to_string(k), "--which", "smallest", "--precision", precision});
  check_values(outcome, part_of(spectrum_of_a_cube(9), {0, k}), bound);
  CHECK((outcome.err.find("splits a repeated value") != std::string::npos) == (k == 3));
  CHECK(outcome.report["result"]["history"].back()["iterations"] == outcome.report["result"]["iterations"]);
  CHECK_THAT(outcome.out, has("+- "));
}

TEST_CASE("eigs gives the same bits again, and writes them with fixed signs", "[jobs]") {
  const Folder folder;
  const auto solve = [&](const std::string& name) {
    return run(folder, {"eigs", "gen:rmat:9,ones", "-k", "5", "-o", folder / name}).report["result"]["values"];
  };
  const Json values = solve("e.h5");
  CHECK(solve("e.mtx") == values);
  CHECK(load_vector(folder / "e.h5:/values", 5) == values.get<std::vector<double>>());
  const GlobalCsr<double> vectors = load(folder / "e.h5:/vectors");
  CHECK(load(folder / "e.mtx") == vectors);
  CHECK(vectors.rows() == 512);
  for (const std::vector<double>& vector : dense(transposed(vectors))) {
    CHECK(std::ranges::max(vector) > -std::ranges::min(vector));
  }
}

TEST_CASE("eigs on the identity, zero, low rank and extreme scales", "[jobs]") {
  const std::string method = GENERATE("iterative", "jacobi", "dense");
  const Folder folder;
  const auto largest = [&](const std::vector<double>& diagonal, const char* k) {
    return run(folder, {"eigs", write_diagonal(folder, diagonal), "-k", k, "--method", method});
  };
  std::vector<double> diagonal(90, 0);
  check_values(largest(diagonal, "4"), {0, 0, 0, 0}, 0);
  check_values(largest(std::vector<double>(90, 1), "5"), {1, 1, 1, 1, 1}, 1e-14);
  check_values(largest({-7}, "1"), {-7}, 1e-14);
  for (const double scale : {1.0, 1e300, 1e-300}) {
    diagonal[5] = diagonal[70] = 2 * scale;
    check_values(largest(diagonal, "3"), {0, 2 * scale, 2 * scale}, 1e-12 * scale);
  }
  const std::string huge =
      folder.write("a.mtx", matrix_market_text({2, 2}, {{0, 0, 1e308}, {0, 1, 1e308}, {1, 0, 1e308}, {1, 1, 1e308}}));
  check_refused(run(folder, {"eigs", huge, "--method", method}), "overflows f64", 1);
}

TEST_CASE("a tie ends the search among 10,000 isolated vertices", "[jobs]") {
  const Folder folder;
  const std::string kind = GENERATE("plain", "normalized");
  std::vector<Entry<double>> path;
  for (Index i = 1; i < 40; ++i) path.push_back({i, i - 1, 2});
  const Outcome outcome = run(folder, {"eigs", folder.write("a.mtx", matrix_market_text({10'040, 10'040}, path)),
                                       "--mirror", "lower", "--laplacian", kind});
  check_values(outcome, std::vector<double>(6), 1e-12);
  CHECK_THAT(outcome.err, has("splits a repeated value"));
  CHECK(outcome.report["result"]["iterations"] < 10'000);
}

TEST_CASE("changes apply in the order transpose, symmetrize or mirror, Laplacian", "[jobs]") {
  const Folder folder;
  const std::string a = folder.write("a.mtx", matrix_market_text({2, 2}, {{0, 0, 1}, {0, 1, 2}, {1, 0, 8}, {1, 1, 1}}));
  const std::vector<std::pair<Command, std::vector<double>>> cases{
      {{"--symmetrize"}, {-4, 6}},
      {{"--mirror", "lower"}, {-7, 9}},
      {{"--mirror", "lower", "--transpose"}, {-1, 3}},
      {{"--mirror", "upper", "--laplacian", "plain"}, {0, 4}},
      {{"--symmetrize", "--laplacian", "normalized"}, {0, 2}},
      {{"--method", "power"}, {5}},
  };
  for (const auto& [options, values] : cases) check_values(run(folder, with({"eigs", a}, options)), values, 1e-7);
  check_refused(run(folder, {"eigs", a}), "not symmetric: entries (1, 0) and (0, 1), counted from 0, differ by 6");
}

TEST_CASE("mirroring the triangle that is not stored is refused", "[jobs]") {
  const Folder folder;
  std::vector<Entry<double>> entries;
  for (Index j = 1; j < 17; ++j) entries.push_back({0, j, 1});
  const bool has_stray = GENERATE(false, true);
  if (has_stray) entries.push_back({2, 1, 1});
  const std::string upper = folder.write("a.mtx", matrix_market_text({17, 17}, entries));
  check_refused(run(folder, {"eigs", upper, "--mirror", "lower"}), "Use --mirror upper");
  check_refused(run(folder, {"eigs", upper, "--mirror", "upper", "--transpose"}), "Use --mirror lower");
  check_values(run(folder, {"eigs", upper, "--mirror", "upper", "-k", "1"}), {4}, 1e-13);
}

TEST_CASE("a huge entry excuses no asymmetry in other rows", "[jobs]") {
  const Folder folder;
  const auto solve = [&](double mirror_image) {
    const std::vector<Entry<double>> entries{{0, 0, 1e30}, {1, 1, 2}, {1, 2, 1}, {2, 1, mirror_image}};
    return run(folder, {"eigs", folder.write("a.mtx", matrix_market_text({3, 3}, entries)), "-k", "1"});
  };
  check_refused(solve(1.001), "not symmetric: entries (2, 1)");
  check_values(solve(1 + 1e-15), {1e30}, 1e16);
}

TEST_CASE("values under a huge entry are right, or are said not to be known", "[jobs]") {
  const auto [precision, penalty, is_known] = GENERATE(table<std::string, double, bool>(
      {{"f64", 1e8, true}, {"f64", 1e14, false}, {"f64", 1e30, false}, {"f32", 10, true}, {"f32", 1e5, false}}));
  const std::string method = GENERATE("iterative", "jacobi");
  const Folder folder;
  // Apart from a chain, so that its values are known.
  constexpr Index length = 40;
  std::vector<Entry<double>> entries{{length, length, penalty}};
  for (Index i = 0; i < length; ++i) entries.push_back({i, i, 2});
  for (Index i = 1; i < length; ++i) entries.insert(entries.end(), {{i, i - 1, -1}, {i - 1, i, -1}});
  const Command command{"eigs",        folder.write("a.mtx", matrix_market_text({length + 1, length + 1}, entries)),
                        "--which",     "smallest",
                        "-k",          "1",
                        "--method",    method,
                        "--precision", precision};
  CAPTURE(command, penalty);
  const Outcome outcome = run(folder, command);
  if (is_known) {
    check_values(outcome, {2 - 2 * std::cos(std::numbers::pi / (length + 1))}, 5e-6);
  } else {
    check_refused(outcome, "is known only to within", 4);
    CHECK_THAT(outcome.err, !has("repeated value"));
    CHECK(run(folder, with(command, {"--tol", "1e-4"})).exit == 0);
  }
}

TEST_CASE("the levels of a narrow well are not taken for zeros beside its walls", "[serial]") {
  const std::string method = GENERATE("iterative", "jacobi");
  const Folder folder;
  std::vector<double> potential(120, 1e30);
  std::fill_n(potential.begin() + 50, 8, 2);
  check_refused(
      run(folder, {"eigs", write_chain(folder, potential), "--which", "smallest", "-k", "3", "--method", method}),
      "is known only to within", 4);
}

TEST_CASE("nor is the end of a spectrum that runs on beneath the rounding", "[serial]") {
  const Folder folder;
  const Command command{"eigs", write_chain(folder, std::vector<double>(3000, 2)), "--which", "smallest", "-k", "2"};
  for (const char* method : {"iterative", "auto"}) {
    const Outcome outcome = run(folder, with(command, {"--precision", "f32", "--method", method}));
    CHECK(outcome.exit == 4);
    CHECK_THAT(outcome.err, has("--precision f64"));
  }
}

TEST_CASE("the zeros of a graph with hubs succeed", "[jobs]") {
  const auto [precision, bound] = GENERATE(table<std::string, double>({{"f64", 1e-12}, {"f32", 1e-5}}));
  const Folder folder;
  check_values(run(folder, {"eigs", "gen:rmat:10,ones", "--laplacian", "plain", "-k", "2", "--precision", precision}),
               {0, 0}, bound);
}

TEST_CASE("the long row of a hub does not keep a zero from converging", "[serial]") {
  constexpr Index size = 100'000;
  const Folder folder;
  std::vector<Entry<double>> edges(size - 1);
  for (Index i = 1; i < size; ++i) edges[i - 1] = {i, 0, 1};
  const std::string star = folder.write("a.mtx", matrix_market_text({size, size}, edges));
  check_values(run(folder, {"eigs", star, "--mirror", "lower", "--laplacian", "normalized", "-k", "2"}), {0, 1}, 1e-13);
  check_values(
      run(folder, {"eigs", star, "--mirror", "lower", "--laplacian", "plain", "--which", "largest", "-k", "1"}), {size},
      6e-10);
}

TEST_CASE("a penalty on the diagonal does not slow the search at the other end", "[serial]") {
  const Folder folder;
  GlobalCsr<double> a = load("gen:poisson5:40x40");
  a.values.front() = 1e10;
  const Outcome outcome = run(
      folder, {"eigs", folder.write("a.csr", binary_csr<double>(a)), "--which", "smallest", "--method", "iterative"});
  CHECK(outcome.exit == 0);
  CHECK(outcome.report["result"]["iterations"] < 3000);
}

TEST_CASE("the power method waits for a dominant value that the norm hides", "[serial]") {
  const std::string precision = GENERATE("f64", "f32");
  const Folder folder;
  const std::string a =
      folder.write("a.mtx", matrix_market_text({3, 3}, {{0, 0, 1}, {0, 1, 1e4}, {1, 1, 0.5}, {2, 2, 1.05}}));
  const Command command{"eigs", a, "--method", "power"};
  const Outcome outcome = run(folder, with(command, {"--precision", precision, "--tol", "1e-4"}));
  check_values(outcome, {1.05}, 1e-3);
  CHECK_THAT(outcome.err, has("dwarfs this value"));
  check_values(run(folder, command), {1.05}, 1e-7);
}

TEST_CASE("the power method does not settle on a value that 100,000 rows share", "[serial]") {
  const auto [precision, largest] = GENERATE(table<std::string, double>({{"f32", 1.01}, {"f32", 1.003}}));
  const Folder folder;
  std::vector<double> diagonal(100'000, 1);
  diagonal[777] = largest;
  check_values(run(folder, {"eigs", write_diagonal(folder, diagonal), "--method", "power", "--precision", precision}),
               {largest}, 1e-4);
}

TEST_CASE("the power method reports only eigenvalues of a matrix that is far from normal", "[serial]") {
  const std::string precision = GENERATE("f64", "f32");
  const Folder folder;
  const auto solve = [&](Index length, double diagonal, double above, double below) {
    return run(folder, {"eigs", write_chain(folder, std::vector(length, diagonal), above, below), "--method", "power",
                        "--precision", precision, "--max-iterations", "50000"});
  };
  check_values(solve(8, 1, 0.6, 0.3), {1 + 2 * std::sqrt(0.18) * std::cos(std::numbers::pi / 9)}, 1e-3);
  check_values(solve(8, 0, 1, 0), {0}, 0);
  check_refused(solve(100, 0.2, 0.7, 0.1), "far from normal", 4);
  CHECK(solve(60, 1, 0.5, 0).exit == 4);
}

TEST_CASE("a limit just after the survey keeps what that has found", "[serial]") {
  const Folder folder;
  const Outcome outcome = run(folder, {"eigs", "gen:poisson5:40x30", "--max-iterations", "25"});
  CHECK(outcome.exit == 4);
  CHECK(outcome.report["result"]["values"].back() > 7.9);
}

TEST_CASE("the Jacobi method finds all values, and reports its sweeps", "[jobs]") {
  const Folder folder;
  const Outcome outcome = run(folder, {"eigs", "gen:poisson7:4x4x4", "--all", "--method", "jacobi"});
  check_values(outcome, spectrum_of_a_cube(4), 1e-12);
  CHECK(outcome.report["result"]["sweeps"] > 1);
  const Outcome by_default = run(folder, {"eigs", "gen:poisson7:4x4x4", "--all"});
  check_values(by_default, spectrum_of_a_cube(4), 1e-12);
  CHECK(by_default.report["result"]["method"] == "dense");
}

TEST_CASE("a run that has not converged says so, and is still checked and written", "[jobs]") {
  const Folder folder;
  const std::vector<std::pair<Command, std::string>> cases{
      {{"eigs", "gen:poisson5:40x30", "--max-iterations", "1"}, "raise --max-iterations"},
      {{"eigs", "gen:poisson5:40x30", "--max-iterations", "70"}, "raise --max-iterations"},
      {{"svds", "gen:poisson5:40x30", "--max-iterations", "1"}, "raise --max-iterations"},
      {{"svds", "gen:poisson5:40x30", "--max-iterations", "9"}, "raise --max-iterations"},
      {{"eigs", "gen:poisson5:9x8", "--all", "--max-sweeps", "1"}, "raise --max-sweeps"},
      {{"eigs", "gen:poisson5:15x14", "--tol", "1e-18"}, "rounding in f64"},
      {{"eigs", write_diagonal(folder, {1, -1, 0.5}), "--method", "power", "--max-iterations", "99"},
       "no one dominant"},
  };
  for (const auto& [command, cause] : cases) {
    CAPTURE(command);
    const Outcome outcome = run(folder, with(command, {"-o", folder.write("e.h5", "earlier")}));
    check_refused(outcome, cause, 4);
    CHECK(outcome.report["verification"]["status"] == "passed");
    CHECK_THAT(hdf5::Node(folder / "e.h5").text_attribute("dspmv").value_or(""), has("\"converged\":false"));
  }
}

TEST_CASE("good values are not called complete before the search has ended", "[jobs]") {
  const Folder folder;
  Command command{"eigs", "gen:poisson5:30x20", "-k", "2"};
  const Json history = run(folder, command).report["result"]["history"];
  const auto probe = std::ranges::find(history, "probe", [](const Json& point) { return point["stage"]; });
  command.insert(command.end(), {"--max-iterations", (*std::prev(probe))["iterations"].dump()});
  check_refused(run(folder, command), "none is missing", 4);
}

TEST_CASE("the solvers refuse what they cannot do, and what would have no effect", "[host]") {
  const Folder folder;
  const std::string a = write_diagonal(folder, {1, 2, 3});
  const std::vector<std::pair<Command, std::string>> cases{
      {{"eigs", "gen:uniform:5x4"}, "needs a square matrix"},
      {{"eigs", a, "-k", "4"}, "more values than the 3"},
      {{"svds", "gen:uniform:5x4", "-k", "5"}, "more values than the 4"},
      {{"eigs", a, "-k", "0"}, "-k takes a whole number"},
      {{"eigs", a, "--tol", "0"}, "between 0 and 1"},
      {{"eigs", "gen:poisson5:100x100", "--all"}, "up to 4,096 rows"},
      {{"eigs", "gen:poisson5:20x20", "--basis", "7"}, "at least 9"},
      {{"eigs", "gen:poisson5:3x3", "--laplacian", "plain"}, "no negative weights"},
      {{"eigs", folder.write("loop.mtx", matrix_market_text({2, 2}, {{0, 0, 1e20}, {0, 1, 1}})), "--laplacian",
        "plain"},
       "not symmetric"},
      {{"eigs", a, "--all", "-k", "2"}, "no effect"},
      {{"eigs", a, "--method", "jacobi", "--basis", "3"}, "no effect"},
      {{"eigs", a, "--method", "iterative", "--max-sweeps", "3"}, "no effect"},
      {{"eigs", a, "--method", "power", "-k", "2"}, "finds one value"},
      {{"eigs", a, "--symmetrize", "--mirror", "lower"}, "excludes"},
      {{"eigs", a, "-o", folder / "e.vec"}, "eigenvectors are written to .h5"},
      {{"svds", "gen:uniform:1x4", "--center"}, "at least two rows"},
      {{"lsqr", a}, "a matrix and a right-hand side"},
      {{"lsqr", a, "ones", "--damp", "-1"}, "no negative"},
      {{"lsqr", a, "ones", "--iterations", "3", "--max-iterations", "5"}, "no effect"},
      {{"lsqr", "gen:uniform:5x3", "ones", "--x0", a, "-o", a}, "would overwrite"},
      {{"lsqr", a, folder.write("b", binary_vector<double>({1, 2}))}, "has 2 values, but needs 3"},
  };
  for (const auto& [command, cause] : cases) check_refused(run(folder, command), cause);
}

TEST_CASE("progress is a live line on a terminal, and dated lines in a log", "[serial]") {
  const auto shown = [](bool is_terminal, double interval) {
    std::ostringstream out;
    {
      ProgressDisplay display({out, out, is_terminal}, 6, interval);
      display.show({Activity::gather, 1200, 2, 3e-5});
      display.show({Activity::probe, 1300, 6, 1e-9});
    }
    return out.str();
  };
  CHECK(shown(true, 60).empty());
  CHECK(shown(true, 0) ==
        "\r\033[K0 s        gather, iteration 1,200, 2 of 6 values, residual 3.0e-05"
        "\r\033[K0 s        probe, iteration 1,300, 6 of 6 values, residual 1.0e-09\r\033[K");
  std::string log = shown(false, 0);
  std::ranges::replace_if(log, [](char c) { return c >= '0' && c <= '9'; }, '#');
  CHECK(log ==
        "####-##-## ##:##:##  gather, iteration #,###, # of # values, residual #.#e-##\n"
        "####-##-## ##:##:##  probe, iteration #,###, # of # values, residual #.#e-##\n");
}

TEST_CASE("a long history is thinned evenly, and keeps its ends", "[serial]") {
  History history;
  for (Count i = 0; i <= 12'345; ++i) history.add({Activity::lsqr, i});
  const std::vector<Progress>& points = history.points();
  CHECK(points.size() == 773);
  for (Count i = 0; i + 1 < std::ssize(points); ++i) REQUIRE(points[i].iterations == 16 * i);
  CHECK(points.back().iterations == 12'345);
}

}  // namespace dspmv::test
