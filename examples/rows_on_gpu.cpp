// The rows and the vectors already lie on the GPU, as a simulation would have them. The calls are those for the host.

#include <cstdio>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>

#include <cuda_runtime_api.h>
#include <dspmv/dspmv.hpp>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// The memory lasts as long as the program.
template <typename T>
std::span<T> on_gpu(const std::vector<T>& host) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, host.size() * sizeof(T)));
  check(cudaMemcpy(memory, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return {static_cast<T*>(memory), host.size()};
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // It makes this rank's GPU the current one. A program that has chosen its own passes {.gpu = number}.
  const dspmv::Session session(MPI_COMM_WORLD, {.backend = dspmv::Backend::cuda});

  // Twice the matrix that shifts a vector round by one place, with 100 rows on each rank.
  const int n = 100 * ranks;
  std::vector<int> starts(101);
  std::iota(starts.begin(), starts.end(), 0);
  std::vector<int> columns(100);
  for (int row = 0; row < 100; ++row) columns[row] = (100 * rank + row + 1) % n;
  const std::span<double> values = on_gpu(std::vector<double>(100, 2));
  const std::span<double> given = on_gpu(std::vector<double>(100, rank + 1));
  const std::span<double> b = on_gpu(std::vector<double>(100));
  const std::span<double> x = on_gpu(std::vector<double>(100));

  const dspmv::SparseMatrix<double> a(session, n, on_gpu(starts), on_gpu(columns), values);
  const dspmv::SparseMatrix<double> square = a.times(a);
  square.multiply(given, b);
  const dspmv::LeastSquares fit = dspmv::lsqr(a, b, x);

  double last = 0;
  check(cudaMemcpy(&last, &x.back(), sizeof(last), cudaMemcpyDeviceToHost));
  if (rank == 0) std::printf("A^2 has %ld entries, x[99] = %.6f\n", square.entries(), last);
  MPI_Finalize();
  return fit.converged ? 0 : 1;
}
