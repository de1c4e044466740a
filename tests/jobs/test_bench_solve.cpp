#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/systems.hpp"

namespace dspmv::test {

TEST_CASE("the benchmark of solves does what the solve job does", "[jobs]") {
  const Folder folder;
  const Command matrices{"gen:poisson7:16x15x14", "gen:convection:9x8x7"};
  const Outcome outcome = run(folder, with({"bench", "solve", "--repeat", "1"}, matrices));
  REQUIRE(outcome.exit == 0);
  CHECK(outcome.report["verification"]["status"] == "passed");
  const Json& rows = outcome.report["result"]["matrices"];
  REQUIRE(rows.size() == 2);
  for (const Json& row : rows) {
    const Json alone = run(folder, {"solve", row["matrix"], "ones"}).report["result"];
    for (const char* key : {"method", "preconditioner", "converged", "iterations", "levels", "complexity"}) {
      CHECK(row[key] == alone[key]);
    }
    CHECK(std::abs(row["setup_ms"].get<double>() + row["solve_ms"].get<double>() - row["ms"].get<double>()) < 1e-6);
    CHECK(row["peak_over_csr"] > 1);
    CHECK((row["hypre_recorded_ms"].is_null() && row["ratio"].is_null()));
  }
}

TEST_CASE("a solve peaks at four times the matrix, or at five on several ranks", "[jobs]") {
  const Folder folder;
  const std::string matrix = "gen:diffusion:" + grid_for_memory();
  const Json result = run(folder, {"bench", "solve", matrix, "--repeat", "1"}).report["result"];
  CHECK(result["matrices"][0]["peak_over_csr"] <= (world().size() == 1 ? 4 : 5));
}

TEST_CASE("the benchmark of solves hides no failure", "[jobs]") {
  const Folder folder;
  const std::string singular = folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n");
  const Outcome outcome = run(folder, {"bench", "solve", singular, "gen:hofstadter:4x4,flux=0.3", "--repeat", "1"});
  CHECK(outcome.exit == 4);
  CHECK_THAT(outcome.out, has("NOT CONVERGED"));
  CHECK(outcome.report["result"]["matrices"][1]["converged"] == true);
  check_refused(run(folder, {"bench", "solve", "gen:poisson5:3x3", "gen:uniform:9x7"}), "square");
}

}  // namespace dspmv::test
