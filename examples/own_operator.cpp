// The lowest levels of a particle on a ring, from a product that stores no matrix.

#include <cstdio>
#include <span>

#include <dspmv/dspmv.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm comm = MPI_COMM_WORLD;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const int left = (rank + ranks - 1) % ranks;
  const int right = (rank + 1) % ranks;

  const auto hop = [&](std::span<const double> x, std::span<double> y) {
    double before = 0;
    double after = 0;
    MPI_Sendrecv(&x.back(), 1, MPI_DOUBLE, right, 0, &before, 1, MPI_DOUBLE, left, 0, comm, MPI_STATUS_IGNORE);
    MPI_Sendrecv(x.data(), 1, MPI_DOUBLE, left, 0, &after, 1, MPI_DOUBLE, right, 0, comm, MPI_STATUS_IGNORE);
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = -(i == 0 ? before : x[i - 1]) - (i + 1 == x.size() ? after : x[i + 1]);
    }
  };

  const dspmv::Session session(comm);
  const dspmv::LinearOperator<double> hamiltonian(session, 25, hop);  // sites on this rank
  const dspmv::Eigenpairs<double> levels = dspmv::eigs(hamiltonian, {.k = 3, .which = dspmv::Which::smallest});

  if (rank == 0) std::printf("levels: %.6f %.6f %.6f\n", levels.values[0], levels.values[1], levels.values[2]);
  MPI_Finalize();
  return levels.converged ? 0 : 1;
}
