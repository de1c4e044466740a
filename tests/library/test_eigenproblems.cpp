// Eigenproblems with a mass, a shift or no symmetry, through the library.

#include "tests/library/user_side.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"

namespace dspmv::test {
namespace {

std::vector<double> program_values(const Command& command) {
  const Folder folder;
  return parts_of_values(run(folder, with(command, {"--method", "dense"})));
}

std::vector<double> parts_in_turn(const std::vector<std::complex<double>>& values) {
  std::vector<double> parts;
  for (const std::complex<double> value : values) parts.insert(parts.end(), {value.real(), value.imag()});
  return parts;
}

}  // namespace

TEST_CASE("the library finds modes with a mass, which are orthonormal in it", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const std::string beam = "gen:elasticity:9x3x3";
  const auto k = matrix_from<double>(session, load(beam));
  const auto m = matrix_from<double>(session, load(beam + ",mass"));
  const Eigenpairs<double> modes = eigs(k, m, {.k = 3, .which = Which::smallest}, {.block_size = 3});
  CHECK(modes.converged);
  check_close(modes.values, program_values({"eigs", beam, "--mass", beam + ",mass", "-k", "3", "--which", "smallest"}),
              1e-10);
  std::vector<double> image(m.local_rows());
  m.multiply(modes.vectors[2], image);
  for (const int i : {1, 2}) {
    check_close({world().sum(std::inner_product(image.begin(), image.end(), modes.vectors[i].begin(), 0.0))}, {i - 1.0},
                1e-10);
  }
  CHECK_THROWS_WITH(eigs(k, matrix_from<double>(session, load("gen:poisson5:3x3"))),
                    has("the mass must have the rows"));
}

TEST_CASE("the library finds values near a point, also of an operator of the user's", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const std::string lattice = "gen:hofstadter:12x11,flux=0.1";
  const auto a = matrix_from<std::complex<double>>(session, load<Complex<double>>(lattice));
  const std::vector<double> expected = program_values({"eigs", lattice, "-k", "2", "--near", "-2.5"});
  for (const LinearOperator<std::complex<double>>& guise : guises_of(session, a, true)) {
    const auto pairs = eigs(guise, {.k = 2, .near = -2.5});
    CHECK(pairs.converged);
    check_close(pairs.values, expected, 1e-9);
  }
  CHECK_THROWS_WITH(eigs(a, {.near = std::complex<double>(1, 1)}), has("must be real"));
}

TEST_CASE("the library finds complex pairs of a real matrix", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const std::string name = "gen:uniform:140x140,per_row=6";
  const auto a = matrix_from<double>(session, load(name));
  const std::vector<double> expected = program_values({"eigs", name, "--general", "-k", "2", "--which", "magnitude"});
  for (const LinearOperator<double>& guise : guises_of(session, a, false)) {
    const GeneralEigenpairs<double> pairs = general_eigs(guise, {.k = 2, .which = Which::magnitude});
    CHECK(pairs.converged);
    check_close(parts_in_turn(pairs.values), expected, 1e-9);
    CHECK(std::ranges::min(pairs.conditions) >= 1);
    CHECK(std::ssize(pairs.vectors.back()) == a.local_rows());
  }
  check_close(parts_in_turn(general_eigs(a, {.k = 3, .near = std::complex<double>(0.5, 1)}).values),
              program_values({"eigs", name, "--general", "-k", "3", "--near", "0.5+i"}), 1e-9);
  CHECK_THROWS_WITH(eigs(a), has("general_eigs"));
}

}  // namespace dspmv::test
