// Each rank brings 100 rows of a tridiagonal matrix, and the ranks multiply, square and solve.

#include <cstdio>
#include <vector>

#include <dspmv/dspmv.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const int n = 100 * ranks;
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = 100 * rank; row < 100 * (rank + 1); ++row) {
    for (const int column : {row - 1, row, row + 1}) {
      if (column < 0 || column == n) continue;
      columns.push_back(column);
      values.push_back(column == row ? 4 : -1);
    }
    starts.push_back(static_cast<int>(columns.size()));
  }

  const dspmv::Session session(MPI_COMM_WORLD);
  const dspmv::SparseMatrix<double> a(session, n, starts, columns, values);
  const std::vector<double> ones(a.local_cols(), 1);
  std::vector<double> b(a.local_rows());
  a.multiply(ones, b);
  const dspmv::SparseMatrix<double> square = a.times(a);
  std::vector<double> x(a.local_cols());
  const dspmv::LeastSquares fit = dspmv::lsqr(a, b, x);

  if (rank == 0) std::printf("b[0] = %g, A^2 has %ld entries, x[0] = %.6f\n", b[0], square.entries(), x[0]);
  MPI_Finalize();
  return fit.converged ? 0 : 1;
}
