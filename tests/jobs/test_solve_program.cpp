#include <filesystem>

#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/systems.hpp"

namespace dspmv::test {
namespace {

constexpr int not_converged = 4;

template <WideScalar V>
std::string block_text(const std::vector<V>& rows, Index width) {
  std::vector<Entry<V>> entries;
  entries.reserve(rows.size());
  for (Index i = 0; i < std::ssize(rows); ++i) entries.push_back({i / width, i % width, rows[i]});
  return matrix_market_text({std::ssize(rows) / width, width}, entries);
}

template <WideScalar V>
std::vector<V> block_in(const std::string& path) {
  std::vector<V> rows;
  for (const std::vector<V>& row : dense(load<V>(path))) rows.insert(rows.end(), row.begin(), row.end());
  return rows;
}

Json result_of_solve(const Folder& folder, const Command& command) {
  const Outcome outcome = run(folder, with({"solve"}, command));
  CAPTURE(command, outcome.out, outcome.err);
  CHECK(outcome.exit == 0);
  CHECK(outcome.report["verification"]["status"] == "passed");
  return outcome.report["result"];
}

/// Stops at every chance, or else at limits on the iterations that rise by one.
void check_solve_resumes(Command command, bool stops_at_limits = false) {
  CAPTURE(command, stops_at_limits);
  const Folder folder;
  command.insert(command.begin(), "solve");
  const Outcome whole = run(folder, with(command, {"-o", folder / "whole.mtx"}));
  command = with(command, {"-o", folder / "pieces.mtx", "--checkpoint", folder / "state.h5"});
  Outcome last{};
  int runs = 0;
  do {
    ++runs;
    last = run(folder, with(command, stops_at_limits ? Command{"--max-iterations", std::to_string(runs)}
                                                     : Command{"--time-limit", "0"}));
  } while (last.exit == (stops_at_limits ? not_converged : 75) && runs < 200);
  CHECK(last.exit == 0);
  CHECK(last.report["resumed"] == true);
  for (const char* key : {"method", "iterations", "tried"}) {
    CHECK(last.report["result"][key] == whole.report["result"][key]);
  }
  if (last.report["result"]["method"] == "direct") return;  // whose last bits may differ between runs
  CHECK((folder.read("pieces.mtx") == folder.read("whole.mtx")));
}

}  // namespace

TEST_CASE("solve reports its method, its levels and its times", "[jobs]") {
  const Folder folder;
  const Outcome outcome = run(folder, {"solve", "gen:poisson5:50x40", "ones", "--repeat", "2"});
  const Json& result = outcome.report["result"];
  CHECK(outcome.exit == 0);
  CHECK_THAT(outcome.out, has("cg with amg") && has("per row") && has("check      passed"));
  CHECK(result["converged"] == true);
  CHECK(result["hierarchy"].size() == result["levels"]);
  CHECK(result["hierarchy"][0]["rows"] == 2000);
  CHECK(result["complexity"] > 1);
  CHECK(result["residual_norm"] <= 1e-8 * std::sqrt(2000));
  check_close({result["rhs_norm"], result["setup_ms"].get<double>() + result["solve_ms"].get<double>()},
              {std::sqrt(2000), result["ms"]}, 1e-9);
}

TEST_CASE("solve takes several complex columns for a real matrix, in any orientation and partition", "[jobs]") {
  const Folder folder;
  const GlobalCsr<double> a = load("gen:convection:7x6x5");
  const std::vector<C128> x = planted_solution<C128>(3 * a.cols);
  const Command command{"gen:convection:7x6x5",
                        folder.write("b.mtx", block_text(product(transposed(a), x, 1, 0, {}, 3), 3)), "--transpose"};
  const Json result = result_of_solve(folder, with(command, {"--partition", "graph", "-o", folder / "x.mtx"}));
  CHECK(result["columns"] == 3);
  CHECK(largest_distance(block_in<C128>(folder / "x.mtx"), x) < 1e-6);
  CHECK(result_of_solve(folder, with(command, {"--x0", folder / "x.mtx"}))["iterations"] == 0);
  check_refused(run(folder, with(with({"solve"}, command), {"--x0", "ones"})), "equally many columns");
}

TEST_CASE("solve takes the adjoint of a complex matrix in f32, and checks a sample if it must", "[jobs]") {
  const Folder folder;
  const auto a = changed(grid_matrix<C128>(),
                         [](Index row, Index column, C128 value) { return value + C128(0, row == column ? 1 : 0); });
  const std::vector<C128> x = planted_solution<C128>(a.cols);
  const Command command{folder.write("a.mtx", as_text(a)), folder.write("b.mtx", block_text(product(adjoint(a), x), 1)),
                        "--adjoint", "--precision", "f32"};
  result_of_solve(folder, with(command, {"-o", folder / "x.mtx"}));
  CHECK(largest_distance(block_in<C128>(folder / "x.mtx"), x) < 1e-3);
  const Outcome sampled = run(folder, with(with({"solve"}, command), {"--verify-memory", "20K"}));
  CHECK(sampled.report["verification"]["method"] == "sample");
  CHECK(sampled.report["verification"]["status"] == "passed");
}

TEST_CASE("coordinates speed up the solve of a beam", "[jobs]") {
  const Folder folder;
  const Command beam{"gen:elasticity:40x3x3", "ones", "--method", "cg", "--preconditioner", "amg", "--tol", "1e-6"};
  const Json told =
      result_of_solve(folder, with(beam, {"--coordinates", "gen:elasticity:40x3x3,nodes", "--partition", "graph"}));
  const Json misled = result_of_solve(folder, with(beam, {"--near-null", "ones", "--block-size", "1"}));
  CHECK(told["block_size"] == 3);
  CHECK(misled["block_size"] == 1);
  CHECK(2 * told["iterations"].get<int>() < misled["iterations"]);
}

TEST_CASE("a slow solve with several unknowns at a node suggests coordinates", "[jobs]") {
  const Folder folder;
  const Command beam{"solve", "gen:elasticity:60x2x2", "ones", "--method", "gmres", "--restart",
                     "1",     "--max-iterations",      "110"};
  CHECK_THAT(run(folder, beam).err, has("--coordinates"));
  CHECK_THAT(run(folder, with(beam, {"--coordinates", "gen:elasticity:60x2x2,nodes"})).err, !has("--coordinates"));
}

TEST_CASE("the coordinates of a plane may have a constant third column", "[jobs]") {
  const Folder folder;
  std::vector<double> nodes;
  for (const double y : {0, 1, 2, 3, 4}) {
    for (const double x : {0, 1, 2}) nodes.insert(nodes.end(), {x, y, 7 + (1e-15 * x)});
  }
  const Command command{"gen:poisson5:6x5", "ones", "--coordinates"};
  CHECK(result_of_solve(folder, with(command, {folder.write("flat.mtx", block_text(nodes, 3))}))["converged"] == true);
  nodes.back() = 8;
  check_refused(run(folder, with(with({"solve"}, command), {folder.write("bent.mtx", block_text(nodes, 3))})),
                "third coordinate");
}

TEST_CASE("solve refuses what does not apply", "[jobs]") {
  const Folder folder;
  const auto refuses = [&](const Command& command, const std::string& cause) {
    check_refused(run(folder, with({"solve"}, command)), cause);
  };
  const Command small{"gen:poisson5:6x5", "ones"};
  refuses({"gen:poisson5:6x5"}, "right-hand side");
  refuses({"gen:uniform:9x4,per_row=2", "ones"}, "lsqr");
  refuses({"gen:convection:3x3x3", "ones", "--method", "minres"}, "not symmetric: entries");
  refuses(with(small, {"--method", "direct", "--preconditioner", "amg"}), "--preconditioner");
  refuses(with(small, {"--method", "cg", "--restart", "5"}), "--restart");
  refuses(with(small, {"--preconditioner", "jacobi", "--block-size", "2"}), "--block-size");
  refuses(with(small, {"--block-size", "4"}), "does not divide");
  refuses(with(small, {"--coordinates", folder.write("nodes.mtx", block_text(std::vector(21, 1.0), 3))}), "do not fit");
  refuses(with(small, {"--near-null", folder.write("null.mtx", block_text(std::vector(30, C128(1, 1)), 1))}),
          "must be real");
}

TEST_CASE("solve says why it gave up, and writes its best x", "[jobs]") {
  const Folder folder;
  const Outcome cut =
      run(folder, {"solve", "gen:poisson5:50x40", "random", "--max-iterations", "4", "-o", folder / "x.mtx"});
  check_refused(cut, "--max-iterations", not_converged);
  CHECK(cut.report["result"]["iterations"] == 4);
  CHECK(cut.report["result"]["relative_residual"] < 0.1);
  CHECK(cut.report["verification"]["status"] == "passed");
  CHECK(block_in<double>(folder / "x.mtx").size() == 2000);

  const std::string singular = folder.write("a.mtx", as_text(singular_grid([](Index) { return 1; })));
  check_refused(run(folder, {"solve", singular, "ones"}), "no solution", not_converged);
}

TEST_CASE("solve blames the sum of b only if that is not 0", "[jobs]") {
  const Folder folder;
  const std::vector<Entry<double>> entries{{0, 0, 1}, {0, 1, -1}, {1, 0, -1}, {1, 1, 1},
                                           {2, 2, 1}, {2, 3, -1}, {3, 2, -1}, {3, 3, 1}};
  const std::string pieces = folder.write("a.mtx", matrix_market_text({4, 4}, entries));
  const Outcome unbalanced = run(folder, {"solve", pieces, "ones", "--precision", "f32"});
  CHECK_THAT(unbalanced.err, has("b must do so too") && has("--precision f64"));
  if (!has_direct_solver()) return;
  const std::string b = folder.write("b.mtx", block_text(std::vector{1.0, 2.0, -1.0, -2.0}, 1));
  check_refused(run(folder, {"solve", pieces, b}), "separate pieces", not_converged);
}

TEST_CASE("each method resumes to the same bits", "[restarts]") {
  const Folder folder;
  const std::string hermitian = folder.write("h.mtx", as_text(grid_matrix<C128>(-4)));
  for (const char* method : {"cg", "minres", "bicgstab"}) {
    check_solve_resumes({hermitian, "index", "--method", method, "--preconditioner", "jacobi", "--tol", "1e-7"});
  }
  check_solve_resumes({"gen:diffusion:9x8x7", "ones", "--method", "gmres", "--restart", "3", "--partition", "graph"});
  check_solve_resumes({"gen:diffusion:9x8x7", "ones", "--precision", "f32"});
  check_solve_resumes({hermitian, folder.write("b.mtx", block_text(planted_solution<double>(2210), 10)), "--tol",
                       "1e-3", "--preconditioner", "none"},
                      true);
}

TEST_CASE("a solve resumes after it has changed its method", "[restarts]") {
  const Folder folder;
  const std::string indefinite = folder.write("a.mtx", as_text(grid_matrix(1, "5x4")));
  check_solve_resumes({indefinite, "index", "--preconditioner", "jacobi"});
  if (has_direct_solver()) check_solve_resumes({folder.write("b.mtx", as_text(grid_matrix(0.5, "30x29"))), "index"});
}

TEST_CASE("a solve that stalls at its iteration limit resumes with the next method", "[restarts]") {
  if (!has_direct_solver()) return;
  const Folder folder;
  // The biharmonic operator on a line is too much for multigrid.
  constexpr Index rows = 2000;
  std::vector<Entry<double>> entries;
  for (Index row = 0; row < rows; ++row) {
    for (Index col = std::max<Index>(row - 2, 0); col < std::min(row + 3, rows); ++col) {
      entries.push_back({row, col, std::array{6.0, -4.0, 1.0}.at(std::abs(row - col))});
    }
  }
  const Command command{folder.write("a.mtx", matrix_market_text({rows, rows}, entries)), "ones"};
  const Json whole = result_of_solve(folder, command);
  const Command saving = with(command, {"--checkpoint", folder / "state.h5"});
  const Outcome cut =
      run(folder, with(with({"solve"}, saving), {"--max-iterations", whole["tried"].at(0)["iterations"].dump()}));
  check_refused(cut, "--max-iterations", not_converged);
  CHECK(result_of_solve(folder, saving)["tried"] == whole["tried"]);
}

TEST_CASE("a stored checkpoint of solve resumes, and loses no progress", "[restarts]") {
  const Folder folder;
  on_root(world(), [&] { std::filesystem::copy("checkpoints/format-2-solve.h5", folder / "state.h5"); });
  const Command command{"gen:poisson5:14x13", "index", "--preconditioner", "jacobi"};
  const Outcome resumed = run(folder, with(with({"solve"}, command), {"--checkpoint", folder / "state.h5"}));
  CHECK(resumed.exit == 0);
  CHECK(resumed.report["checkpoint"]["resumed_at"] == 25);
  CHECK(resumed.report["result"]["iterations"] <= result_of_solve(folder, command)["iterations"].get<int>() + 1);
}

TEST_CASE("a solve resumes under another partition, and refuses the checkpoint of another", "[jobs]") {
  const Folder folder;
  const Command command{"solve", "gen:convection:12x11x10", "index", "--checkpoint", folder / "state.h5"};
  CHECK(run(folder, with(command, {"--max-iterations", "2"})).exit == not_converged);
  check_refused(run(folder, with(command, {"--method", "gmres"})), "--method");
  check_refused(run(folder, {"solve", command[1], "ones", "--checkpoint", folder / "state.h5"}), "its b is");
  const Outcome resumed = run(folder, with(command, {"--partition", "graph"}));
  CHECK(resumed.exit == 0);
  CHECK(resumed.report["checkpoint"]["resumed_at"] == 2);
}

}  // namespace dspmv::test
