// Implicit steps of the heat equation on a square, each twice as long as the last. The matrices share their pattern,
// so one multigrid serves them all.

#include <cstdio>
#include <vector>

#include <dspmv/dspmv.hpp>

namespace {

constexpr int side = 60;

/// This rank's rows of I + dt L, where L is the 5-point Laplacian with cold walls.
dspmv::SparseMatrix<double> step_matrix(const dspmv::Session& session, int rank, int ranks, double dt) {
  const int n = side * side;
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = n * rank / ranks; row < n * (rank + 1) / ranks; ++row) {
    for (const int column : {row - side, row - 1, row, row + 1, row + side}) {
      const bool is_in_line = column / side == row / side || column % side == row % side;
      if (column < 0 || column >= n || !is_in_line) continue;
      columns.push_back(column);
      values.push_back(column == row ? 1 + (4 * dt) : -dt);
    }
    starts.push_back(static_cast<int>(columns.size()));
  }
  return {session, n, starts, columns, values};
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const dspmv::Session session(MPI_COMM_WORLD);
  dspmv::SparseMatrix<double> a = step_matrix(session, rank, ranks, 10);
  dspmv::MatrixPreconditioner<double> multigrid(a);
  std::vector<double> heat(a.local_rows(), 1);
  bool converged = true;
  for (const double dt : {10, 20, 40, 80}) {
    a = step_matrix(session, rank, ranks, dt);
    multigrid.set_values(a);
    const std::vector<double> before = heat;
    const dspmv::LinearSolution step = dspmv::solve(a, multigrid, before, heat);
    converged = converged && step.converged;
    if (rank == 0) std::printf("dt = %g: %ld iterations, heat in the corner %.6f\n", dt, step.iterations, heat[0]);
  }
  MPI_Finalize();
  return converged ? 0 : 1;
}
