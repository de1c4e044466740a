// Jacobi's method in the round-robin order, in which a round rotates disjoint pairs side by side.

#include <numeric>

#include "device/buffer.hpp"
#include "device/opencl/operations/operations.hpp"

namespace dspmv::opencl {

template <WideScalar V>
Diagonalization<V> jacobi(Queue& queue, std::vector<V> a, int n, double tolerance, int most_sweeps) {
  Device& device = queue.device();
  Buffer<V> matrix(device, a);
  std::ranges::fill(a, V{0});
  for (Count i = 0; i < n; ++i) a[i * (n + 1)] = 1;
  Buffer<V> vectors(device, a);

  Diagonalization<V> result;
  Buffer<double> diagonal(device, n);
  Buffer<double> squares(device, n);
  const auto norm_off_diagonal = [&] {
    queue.run<V>({"jacobi", "survey_rows"}, grid_for(n), matrix.data(), n, diagonal.data(), squares.data());
    result.values = download(device, diagonal.view());
    const std::vector<double> parts = download(device, squares.view());
    return std::sqrt(std::accumulate(parts.begin(), parts.end(), 0.0));
  };
  double left = norm_off_diagonal();
  const double goal = tolerance * std::sqrt(std::inner_product(result.values.begin(), result.values.end(),
                                                               result.values.begin(), left * left));

  const Count pairs = ceil_div(n, 2);
  Buffer<double> cosines(device, pairs);
  Buffer<V> sines(device, pairs);
  for (; result.sweeps < most_sweeps && left > goal; ++result.sweeps) {
    for (int turn = 0; turn < (2 * pairs) - 1; ++turn) {
      queue.run<V>({"jacobi", "find_angles"}, grid_for(pairs), matrix.data(), n, turn, goal / n, cosines.data(),
                   sines.data());
      queue.run<V>({"jacobi", "rotate_pairs"}, grid_for(pairs * pairs), matrix.data(), vectors.data(), n, turn,
                   cosines.data(), sines.data());
    }
    left = norm_off_diagonal();
  }
  result.is_converged = left <= goal;
  device.transfer(a.data(), vectors.data(), vectors.bytes());
  result.vectors = std::move(a);
  return result;
}

DSPMV_INSTANTIATE_WIDE(jacobi);

}  // namespace dspmv::opencl
