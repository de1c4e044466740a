// The solvers' work on vectors. Each kernel reads every vector that it names once; the grids depend on the sizes alone,
// which fixes the order of the sums.

#include "device/cuda/dense.hpp"
#include "device/cuda/gram_schmidt.cuh"

namespace dspmv::cuda {
namespace {

constexpr int pairs_per_thread = 4;

/// use(i, x[i], y[i]) for this thread's elements.
template <Scalar T>
__device__ void for_each_pair(const T* x, const T* y, Count size, const auto& use) {
  load_in_batches<pairs_per_thread>(
      thread_index(), thread_count(), size, [&](Count i) { return Pack<T, 2>{x[i], y[i]}; },
      [&](Count i, const Pack<T, 2>& pair) { use(i, pair[0], pair[1]); });
}

template <Scalar T>
__global__ void axpby_kernel(Coefficient<Accumulator<T>> a, const T* x, Coefficient<Accumulator<T>> b, T* y, Count size,
                             double* parts) {
  const Accumulator<T> of_x = a.value();
  const Accumulator<T> of_y = b.value();
  double squares[1] = {};
  for_each_pair<T>(x, y, size, [&](Count i, T x_i, T y_i) {
    const auto element = static_cast<T>(of_x * x_i + of_y * y_i);
    y[i] = element;
    squares[0] += squared_magnitude(Accumulator<T>(element));
  });
  if (parts == nullptr) return;
  const double sum = block_sums(squares);
  if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

template <Scalar T>
__global__ void dot_kernel(const T* x, const T* y, Count size, double* parts) {
  Accumulator<T> products[1] = {};
  for_each_pair(x, y, size,
                [&](Count /*i*/, T x_i, T y_i) { add_product<Accumulator<T>>(products[0], conj(x_i), y_i); });
  const Accumulator<T> sum = block_sums(products);
  if (threadIdx.x == 0) store_partial_sum(sum, parts + blockIdx.x);
}

template <Scalar T>
__global__ void randomize_kernel(View<T> x, Random random, Index first) {
  if (const Count i = thread_index(); i < x.size) x.data[i] = random_element<T>(random.at(first + i));
}

template <Scalar T>
__global__ void interleave_kernel(Columns<const T> v, T* w) {
  if (const Count i = thread_index(); i < v.rows * v.count) w[i] = v.at(i / v.count, i % v.count);
}

template <Scalar T>
__global__ void scale_kernel(const T* factors, const T* x, View<T> y) {
  if (const Count i = thread_index(); i < y.size) y.data[i] = factors[i] * x[i];
}

template <Scalar T>
__global__ void divide_kernel(Block<T> x, const T* divisors) {
  const Count i = thread_index();
  if (i >= x.rows * x.width) return;
  const T divisor = divisors[i / x.width];
  x.data[i] = divisor == 0 ? 0 : x.data[i] / divisor;
}

template <Scalar T>
__global__ void keep_largest_kernel(Block<const T> x, T* y) {
  const Count i = thread_index();
  if (i >= x.rows) return;
  Real<T> largest = real_part(y[i]);
  for (int j = 0; j < x.width; ++j) largest = fmax(largest, magnitude(x.data[i * x.width + j]));
  y[i] = largest;
}

template <Scalar T>
class CudaDenseKernels final : public DenseKernels<T> {
 public:
  using Sum = Accumulator<T>;

  explicit CudaDenseKernels(Queue queue) : queue_(queue) {}

  void randomize(View<T> x, Random random, Index first) override {
    launch(queue_, x.size, randomize_kernel<T>, x, random, first);
  }

  void interleave(Columns<const T> v, Block<T> w) override {
    launch(queue_, w.elements().size, interleave_kernel<T>, v, w.data);
  }

  void project(Columns<const T> v, Block<const T> w, Block<const T> image, Projection<T> projection) override {
    with_panels(w.width, [&](auto size, auto is_whole) {
      const int panels = static_cast<int>(ceil_div(w.width, size()));
      const int groups = static_cast<int>(ceil_div(v.count, group_size<T>)) + panels;
      const Count tiles = Count{groups} * panels;
      constexpr int rows_per_thread = 8;
      const Count chunks =
          chunks_for(w.rows, rows_per_thread, tiles * size());  // wide sums take as many more registers
      const View<Sum> sums = projection.sums();
      launch(queue_, chunks * tiles * default_block, project_kernel<T, size(), is_whole()>, v, w, image.data, groups,
             chunks == 1 ? sums.data : parts());
      if (chunks > 1) launch(queue_, sums.size * warp_size, add_chunks_kernel<Sum>, parts(), chunks, sums);
    });
  }

  void add_combination(Columns<const T> v, Projection<T> projection, Sum weight, Block<T> w) override {
    with_panels(w.width, [&](auto size, auto is_whole) {
      const Count blocks = ceil_div(w.rows, default_block) * ceil_div(w.width, size());
      launch(queue_, blocks * default_block, add_combination_kernel<T, size(), is_whole()>, v, projection, weight,
             w.data);
    });
  }

  void orthonormalize(Columns<const T> v, Projection<T> projection, Block<T> w, Columns<T> copy) override {
    launch<warp_size>(queue_, warp_size, factor_kernel<Sum>, projection, gram_noise<T>);
    if (w.width > block_width && v.count > 0) {  // a thread that took the panels in turn would fetch V anew for each
      add_combination(v, projection, -1, w);
      v.count = 0;
    }
    with_panels(w.width, [&](auto size, auto is_whole) {
      launch(queue_, w.rows, orthonormalize_kernel<T, size(), is_whole()>, v, projection, w.data, copy);
    });
  }

  void rotate(Columns<T> v, View<const T> s, int kept) override { rotate_columns(queue_, v, s.data, kept); }

  int axpby(Coefficient<Sum> a, View<const T> x, Coefficient<Sum> b, View<T> y, double* squares) override {
    const Count chunks = chunks_for(y.size, pairs_per_thread);
    launch(queue_, chunks * default_block, axpby_kernel<T>, a, x.data, b, y.data, y.size, squares);
    return static_cast<int>(chunks);
  }

  int dot(View<const T> x, View<const T> y, double* parts) override {
    const Count chunks = chunks_for(y.size, pairs_per_thread);
    launch(queue_, chunks * default_block, dot_kernel<T>, x.data, y.data, y.size, parts);
    return static_cast<int>(chunks);
  }

  void run(const ScalarProgram& program, double* cells, const double* parts) override {
    interpret(queue_, program, cells, parts);
  }

  void scale(View<const T> factors, View<const T> x, View<T> y) override {
    launch(queue_, y.size, scale_kernel<T>, factors.data, x.data, y);
  }

  void divide(Block<T> x, View<const T> divisors) override {
    launch(queue_, x.elements().size, divide_kernel<T>, x, divisors.data);
  }

  void keep_largest(Block<const T> x, View<T> y) override { launch(queue_, x.rows, keep_largest_kernel<T>, x, y.data); }

  Diagonalization<Wide<T>> jacobi(std::vector<Wide<T>> a, int n, double tolerance, int most_sweeps) override {
    return cuda::jacobi(queue_, std::move(a), n, tolerance, most_sweeps);
  }

 private:
  /// Room for the sums of several chunks. It stays in one place, so that a Recording may use it.
  Sum* parts() {
    if (parts_.empty()) parts_ = {queue_.device, Count{most_partial_sums} * group_size<T>};
    return parts_.data();
  }

  Queue queue_;
  Buffer<Sum> parts_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels(Queue queue) {
  return std::make_unique<CudaDenseKernels<T>>(queue);
}

DSPMV_INSTANTIATE(make_dense_kernels);

}  // namespace dspmv::cuda
