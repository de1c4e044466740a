// The program and the library pose their problems through one layer.

#include "dspmv/dspmv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"

namespace dspmv::test {
namespace {

/// Spread as the program spreads it.
template <Scalar T>
SparseMatrix<T> as_the_program_has_it(const std::string& name) {
  const Session session(MPI_COMM_WORLD,
                        {context().backend, context().transport->name() == "nccl" ? Link::nccl : Link::mpi});
  const GlobalCsr mine = spread(load(name)).local;
  return {session, mine.cols, mine.starts, mine.columns, std::vector<T>(mine.values.begin(), mine.values.end())};
}

/// With values of this scale.
std::string write_matrix(const Folder& folder, const std::string& name, double scale) {
  const GlobalCsr a = load(name);
  std::string text =
      fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n", a.rows(), a.cols, a.entries());
  for (const Entry& entry : entries_of(a)) {
    text += fmt::format("{} {} {}\n", entry.row + 1, entry.col + 1, scale * entry.value);
  }
  return folder.write("a.mtx", text);
}

}  // namespace

TEMPLATE_TEST_CASE("Equal options give equal bits through the program and the library", "[library]", float, double) {
  using T = TestType;
  const Folder folder;
  const double scale = GENERATE(3.7, std::ldexp(3.7, -std::numeric_limits<T>::max_exponent / 2));
  const auto result_of = [&](Command command) {
    command.insert(command.end(), {"--precision", std::string(precision_name<T>)});
    const Outcome outcome = run(folder, command);
    CHECK(outcome.exit == 0);
    return outcome.report["result"];
  };

  for (const char* grid : {"gen:poisson5:7x9", "gen:poisson5:19x23"}) {  // for the dense method, and for Lanczos
    const std::string name = write_matrix(folder, grid, scale);
    const Json result = result_of({"eigs", name, "-k", "5"});
    const Eigenpairs<T> pairs = eigs(as_the_program_has_it<T>(name), {.k = 5});
    CHECK(result["values"] == Json(pairs.values));
    CHECK(result["residuals"] == Json(pairs.residuals));
    CHECK(result["iterations"] == pairs.iterations);
  }

  const std::string name = write_matrix(folder, "gen:uniform:400x70,per_row=5", scale);
  const SparseMatrix<T> a = as_the_program_has_it<T>(name);
  const SingularTriplets<T> triplets = svds(a, {.k = 3, .seed = 7});
  const Json singular = result_of({"svds", name, "-k", "3", "--seed", "7"});
  CHECK(singular["values"] == Json(triplets.values));
  CHECK(singular["residuals"] == Json(triplets.residuals));

  std::vector<T> x(a.local_cols());
  const LeastSquares fit = lsqr(a, std::vector<T>(a.local_rows(), 1), x, {.damp = scale});
  const Json least = result_of({"lsqr", name, "ones", "--damp", fmt::format("{}", scale), "-o", folder / "x.h5"});
  CHECK(load_vector<T>(folder / "x.h5", 70) == world().concatenate(x));
  CHECK(least["iterations"] == fit.iterations);
  CHECK(least["condition"] == fit.condition);
}

}  // namespace dspmv::test
