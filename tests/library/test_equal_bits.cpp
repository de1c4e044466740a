// The program and the library pose their problems through one layer.

#include "tests/library/user_side.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

/// Spread as the program spreads it.
template <Number T>
SparseMatrix<T> as_the_program_has_it(const std::string& name) {
  const WholeMatrix<T> mine = spread(load<Wide<library::ScalarOf<T>>>(name)).local;
  return {Session(MPI_COMM_WORLD, under_test()), mine.cols, mine.starts, mine.columns,
          library::to_numbers<T>(mine.values)};
}

/// With values of this scale.
template <WideScalar V>
std::string write_matrix(const Folder& folder, const std::string& name, std::type_identity_t<V> scale) {
  GlobalCsr<V> a = load<V>(name);
  for (V& value : a.values) value *= scale;
  return folder.write("a.mtx", as_text(a));
}

}  // namespace

TEMPLATE_TEST_CASE("Equal options give equal bits through the program and the library", "[library]", float, double,
                   std::complex<double>) {
  using T = TestType;
  using S = library::ScalarOf<T>;
  const Folder folder;
  const double scale = GENERATE(3.7, std::ldexp(3.7, -std::numeric_limits<Real<S>>::max_exponent / 2));
  const auto result_of = [&](Command command) {
    command.insert(command.end(), {"--precision", std::string(precision_name<S>)});
    const Outcome outcome = run(folder, command);
    CHECK(outcome.exit == 0);
    return outcome.report["result"];
  };

  for (const char* size : {"7x9", "19x23"}) {  // for the dense method, and for Lanczos
    const std::string grid = fmt::format("gen:{}:{}", is_complex<S> ? "hofstadter" : "poisson5", size);
    const std::string name = write_matrix<Wide<S>>(folder, grid, scale);
    const Json result = result_of({"eigs", name, "-k", "5"});
    const Eigenpairs<T> pairs = eigs(as_the_program_has_it<T>(name), {.k = 5});
    CHECK(result["values"] == Json(pairs.values));
    CHECK(result["residuals"] == Json(pairs.residuals));
    CHECK(result["iterations"] == pairs.iterations);
  }

  const auto factor = number<Wide<S>>(scale, scale / 2);
  const std::string square = write_matrix<Wide<S>>(folder, "gen:diffusion:12x11x10,sigma=1", factor);
  const SparseMatrix<T> stiffness = as_the_program_has_it<T>(square);
  std::vector<T> u(stiffness.local_rows());
  const LinearSolution solution = solve(stiffness, std::vector<T>(u.size(), 1), u);
  CHECK(result_of({"solve", square, "ones", "-o", folder / "u.h5"})["iterations"] == solution.iterations);
  CHECK(library::to_numbers<T>(load_vector<S>(folder / "u.h5", 1320)) == world().concatenate(u));

  const std::string name = write_matrix<Wide<S>>(
      folder, fmt::format("gen:uniform:400x70,per_row=5{}", is_complex<S> ? ",phases" : ""), scale);
  const SparseMatrix<T> a = as_the_program_has_it<T>(name);
  const SingularTriplets<T> triplets = svds(a, {.k = 3, .seed = 7});
  const Json singular = result_of({"svds", name, "-k", "3", "--seed", "7"});
  CHECK(singular["values"] == Json(triplets.values));
  CHECK(singular["residuals"] == Json(triplets.residuals));

  std::vector<T> x(a.local_cols());
  const LeastSquares fit = lsqr(a, std::vector<T>(a.local_rows(), 1), x, {.damp = scale});
  const Json least = result_of({"lsqr", name, "ones", "--damp", fmt::format("{}", scale), "-o", folder / "x.h5"});
  CHECK(library::to_numbers<T>(load_vector<S>(folder / "x.h5", 70)) == world().concatenate(x));
  CHECK(least["iterations"] == fit.iterations);
  CHECK(least["condition"] == fit.condition);
}

}  // namespace dspmv::test
