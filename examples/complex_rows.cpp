// The lowest levels of a particle on a ring, through which a quarter of a quantum of magnetic flux passes.

#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

#include <dspmv/dspmv.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const int n = 25 * ranks;
  const std::complex<double> hop = -std::polar(1.0, 0.25 * 2 * std::numbers::pi / n);
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<std::complex<double>> values;
  for (int site = 25 * rank; site < 25 * (rank + 1); ++site) {
    columns.insert(columns.end(), {(site + 1) % n, (site + n - 1) % n});
    values.insert(values.end(), {hop, std::conj(hop)});
    starts.push_back(static_cast<int>(columns.size()));
  }

  const dspmv::Session session(MPI_COMM_WORLD);
  const dspmv::SparseMatrix<std::complex<double>> hamiltonian(session, n, starts, columns, values);
  const auto levels = dspmv::eigs(hamiltonian, {.k = 3, .which = dspmv::Which::smallest});

  if (rank == 0) std::printf("levels: %.6f %.6f %.6f\n", levels.values[0], levels.values[1], levels.values[2]);
  MPI_Finalize();
  return levels.converged ? 0 : 1;
}
