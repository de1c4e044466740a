#include "device/buffer.hpp"
#include "device/opencl/operations/operations.hpp"

namespace dspmv::opencl {
namespace {

constexpr int basis_group = 64;

template <Scalar T>
class OpenclDenseKernels final : public DenseKernels<T> {
 public:
  using Sum = Accumulator<T>;

  explicit OpenclDenseKernels(Queue& queue) : queue_(queue) {}

  void randomize(View<T> x, Random random, Index first) override {
    queue_.run<T>({"vectors", "randomize"}, grid_for(x.size), x, random.state(), first);
  }

  void interleave(Columns<const T> v, Block<T> w) override {
    queue_.run<T>({"vectors", "interleave"}, grid_for(w.elements().size), v, w);
  }

  /// A work-group takes a chunk of the rows, for a tile of the columns of [V W] and a Pack of the image.
  void project(Columns<const T> v, Block<const T> w, Block<const T> image, Projection<T> projection) override {
    constexpr Count least_chunk_rows = Count{16} * basis_group;
    constexpr Count most_chunks = 1024;
    const View<Sum> sums = projection.sums();
    const Count affordable = std::clamp<Count>(dense_workspace_bytes / sums.bytes(), 1, most_chunks);
    const Count chunks = std::clamp<Count>(w.rows / least_chunk_rows, 1, affordable);
    Buffer<Sum> parts(queue_.device(), chunks * sums.size);
    const int pack_size = pack_size_for<T>(w.width);
    const Count tiles = ceil_div(v.count, tile_columns) + ceil_div(w.width, tile_columns);
    queue_.run<T>(basis_function("project_chunks", pack_size), {chunks * tiles * (w.width / pack_size), basis_group}, v,
                  w, image, chunks, parts.data(), LocalArray<Sum>{Count{basis_group} * tile_columns});
    queue_.run<Sum>(basis_function("add_chunks"), {sums.size, basis_group}, parts.data(), chunks, sums,
                    LocalArray<Sum>{basis_group});
  }

  void add_combination(Columns<const T> v, Projection<T> projection, Sum weight, Block<T> w) override {
    update(v, projection, weight, w, false, {});
  }

  void orthonormalize(Columns<const T> v, Projection<T> projection, Block<T> w, Columns<T> copy) override {
    queue_.run<Sum>(basis_function("factor"), {1, basis_group}, projection, gram_noise<T>);
    update(v, projection, -1, w, true, copy);
  }

  /// Some rows at a time go to a workspace, and from there back.
  void rotate(Columns<T> v, View<const T> s, int kept) override {
    if (kept == 0) return;
    const Count slab_rows = std::min(v.rows, std::max<Count>(1, dense_workspace_bytes / (kept * size_of<T>)));
    Buffer<T> workspace(queue_.device(), slab_rows * kept);
    for (Count first = 0; first < v.rows; first += slab_rows) {
      const Columns<T> slab{v.data + first, std::min(slab_rows, v.rows - first), v.stride, v.count};
      const Columns<T> rotated{workspace.data(), slab.rows, slab.rows, kept};
      const Count groups = ceil_div(slab.rows, basis_group) * ceil_div(kept, tile_columns);
      queue_.run<T>(basis_function("rotate_rows"), {groups, basis_group}, slab, s.data, rotated);
      queue_.run<T>({"vectors", "copy_columns"}, grid_for(slab.rows), rotated, slab);
    }
  }

  int axpby(Coefficient<Sum> a, View<const T> x, Coefficient<Sum> b, View<T> y, double* squares) override {
    const Grid grid = grid_to_reduce(y.size);
    const auto [a_re, a_im] = parts_of(a);
    const auto [b_re, b_im] = parts_of(b);
    queue_.run<T>({"vectors", "axpby"}, grid, a_re, a_im, x.data, b_re, b_im, y, squares,
                  LocalArray<double>{grid.group_size});
    return static_cast<int>(grid.groups);
  }

  int dot(View<const T> x, View<const T> y, double* parts) override {
    const Grid grid = grid_to_reduce(y.size);
    queue_.run<T>({"vectors", "inner_product"}, grid, x.data, y, parts, LocalArray<Sum>{grid.group_size});
    return static_cast<int>(grid.groups);
  }

  /// The program goes by a buffer, since OpenCL promises a kernel only 1 KiB of arguments.
  void run(const ScalarProgram& program, double* cells, const double* parts) override {
    static_assert(ScalarProgram::most_instructions <= usual_group);
    Buffer<std::byte> copy(queue_.device(), size_of<ScalarProgram>);
    queue_.upload(copy.data(), std::as_bytes(std::span(&program, 1)));
    const auto in_copy = [&]<typename Element>(const Element* member) {
      return reinterpret_cast<const Element*>(
          copy.data() + (reinterpret_cast<const char*>(member) - reinterpret_cast<const char*>(&program)));
    };
    queue_.run<double>({"scalar_program", "interpret"}, {1, usual_group}, in_copy(program.instructions), program.size,
                       program.levels, in_copy(program.sums), program.sum_count, in_copy(program.constants), cells,
                       parts, LocalArray<double>{usual_group}, LocalArray<double>{usual_group});
  }

  void scale(View<const T> factors, View<const T> x, View<T> y) override {
    queue_.run<T>({"vectors", "scale"}, grid_for(y.size), factors.data, x.data, y);
  }

  void divide(Block<T> x, View<const T> divisors) override {
    queue_.run<T>({"vectors", "divide"}, grid_for(x.elements().size), x, divisors.data);
  }

  void keep_largest(Block<const T> x, View<T> y) override {
    queue_.run<T>({"vectors", "keep_largest"}, grid_for(x.rows), x, y.data);
  }

  Diagonalization<Wide<T>> jacobi(std::vector<Wide<T>> a, int n, double tolerance, int most_sweeps) override {
    return opencl::jacobi(queue_, std::move(a), n, tolerance, most_sweeps);
  }

 private:
  static constexpr int tile_columns = 8;

  static Function basis_function(std::string_view name, int pack_size = 1) {
    return {"basis", name, define("pack_size", pack_size) + define("tile_columns", tile_columns)};
  }

  static std::pair<Coefficient<double>, Coefficient<double>> parts_of(Coefficient<Sum> coefficient) {
    if constexpr (is_complex<T>) {
      return {coefficient.re, coefficient.im};
    } else {
      return {coefficient, 0};
    }
  }

  void update(Columns<const T> v, Projection<T> projection, Sum weight, Block<T> w, bool divides, Columns<T> copy) {
    queue_.run<T>(basis_function("update_rows", pack_size_for<T>(w.width)), grid_for(w.rows), v, projection, weight, w,
                  divides, copy);
  }

  Queue& queue_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels(Queue& queue) {
  return std::make_unique<OpenclDenseKernels<T>>(queue);
}

DSPMV_INSTANTIATE(make_dense_kernels);

}  // namespace dspmv::opencl
