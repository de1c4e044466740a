// The product with the sweep layout. It moves sizeof(T) + 6 bytes per entry, y, and x once for each wave of tiles.

#include "device/cuda/launch.cuh"
#include "device/cuda/operations.hpp"
#include "device/cuda/sweep/layout.hpp"

namespace dspmv::cuda {
namespace sweep {
namespace {

constexpr unsigned no_entry = UINT_MAX;

/// A thread's products in a step.
template <Scalar T>
struct Terms {
  static constexpr int per_thread = entries_per_thread<T>;

  T products[per_thread];
  unsigned places[per_thread];  ///< A row in the band, with a turn as a column has one.

  /// By the whole block.
  __device__ void add_to(Accumulator<T>* sums) const {
    bool waits = true;
    for (unsigned turn = 0; waits; ++turn) {
      waits = false;
      bool is_due[per_thread];
      Accumulator<T> before[per_thread];
#pragma unroll
      for (int k = 0; k < per_thread; ++k) {
        const unsigned mine = places[k] >> column_bits;
        is_due[k] = mine == turn;
        if (is_due[k]) before[k] = sums[places[k] & column_mask];
        waits |= mine > turn && mine != no_turn;
      }
#pragma unroll
      for (int k = 0; k < per_thread; ++k) {
        if (is_due[k]) sums[places[k] & column_mask] = before[k] + products[k];
      }
      waits = __syncthreads_or(static_cast<int>(waits)) != 0;
    }
  }
};

/// Takes a thread through a tile. While one step is added, the next gathers from x, and the one after that loads its
/// columns. So the first two steps that it returns are empty.
template <Scalar T>
class Pipeline {
 public:
  __device__ Pipeline(const Arrays<T>& a, const Pack<T, 1>* x)
      : a_(a),
        x_(x),
        begin_(a.tile_starts[blockIdx.x]),
        entries_(static_cast<int>(a.tile_starts[blockIdx.x + 1] - begin_)) {
#pragma unroll
    for (int k = 0; k < per_thread; ++k) next_columns_[k] = columns_[k] = no_entry;
  }

  [[nodiscard]] __device__ bool has_more() const { return first_ < entries_ + step_entries; }

  __device__ Terms<T> advance() {
    prefetch_next();
    Terms<T> terms;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      terms.products[k] = values_[k] * factors_[k];
      terms.places[k] = (columns_[k] & ~column_mask) | rows_[k];
    }
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      const int at = first_ + k * block + static_cast<int>(threadIdx.x);
      columns_[k] = next_columns_[k];
      if (columns_[k] != no_entry) {
        factors_[k] = load_shared(x_[columns_[k] & column_mask])[0];
        values_[k] = load_once(a_.values + begin_ + at);
        rows_[k] = load_once(a_.rows + begin_ + at);
      }
      next_columns_[k] = at + step_entries < entries_ ? load_once(a_.columns + begin_ + at + step_entries) : no_entry;
    }
    first_ += step_entries;
    return terms;
  }

 private:
  static constexpr int per_thread = entries_per_thread<T>;
  static constexpr int step_entries = entries_per_step<T>;

  /// The loads of a step come in one burst, between which the memory would be idle.
  __device__ void prefetch_next() const {
    if (lane_index() != 0 || threadIdx.x >= per_thread * warp_size) return;
    const int at = first_ + step_entries + static_cast<int>(threadIdx.x) / warp_size * block;
    prefetch(a_.values + begin_ + at, min(block, entries_ - at));
    prefetch(a_.rows + begin_ + at, min(block, entries_ - at));
    prefetch(a_.columns + begin_ + at + step_entries, min(block, entries_ - at - step_entries));
  }

  const Arrays<T>& a_;
  const Pack<T, 1>* x_;
  Count begin_;
  int entries_;
  int first_ = -step_entries;  ///< Of the step that is next to gather.
  unsigned next_columns_[per_thread];
  unsigned columns_[per_thread];
  unsigned rows_[per_thread] = {};
  T values_[per_thread] = {};
  T factors_[per_thread] = {};
};

/// A block for each tile. If a band has several, they leave their sums side by side in `tile_sums`.
template <Scalar T>
__global__ void __launch_bounds__(block, 1)
    multiply_sweep_kernel(const __grid_constant__ Arrays<T> a, Operands<T, 1> operands, T* tile_sums) {
  extern __shared__ int4 memory[];
  auto* sums = reinterpret_cast<Accumulator<T>*>(memory);
  const Tiling& tiling = a.tiling;
  const Count first_row = Count{blockIdx.x / tiling.tiles_in_a_band} * tiling.band_rows;
  const auto rows = static_cast<int>(min(Count{tiling.band_rows}, tiling.rows - first_row));
  for (auto i = static_cast<int>(threadIdx.x); i < rows; i += block) sums[i] = 0;
  __syncthreads();

  for (Pipeline<T> pipeline(a, operands.x); pipeline.has_more();) pipeline.advance().add_to(sums);

  for (auto i = static_cast<int>(threadIdx.x); i < rows; i += block) {
    if (tiling.tiles_in_a_band == 1) {
      operands.store(first_row + i, {static_cast<T>(sums[i])});
    } else {
      tile_sums[Count{blockIdx.x % tiling.tiles_in_a_band} * tiling.rows + first_row + i] = static_cast<T>(sums[i]);
    }
  }
}

template <Scalar T>
__global__ void add_tiles_kernel(Tiling tiling, const T* tile_sums, Operands<T, 1> operands) {
  const Count row = thread_index();
  if (row >= tiling.rows) return;
  Accumulator<T> sum = 0;
#pragma unroll 16
  for (Count tile = 0; tile < tiling.tiles_in_a_band; ++tile) sum += tile_sums[tile * tiling.rows + row];
  operands.store(row, {static_cast<T>(sum)});
}

template <Scalar T>
class Matrix final : public LocalMatrix<T> {
 public:
  Matrix(Queue queue, Layout<T> layout)
      : queue_(queue),
        layout_(std::move(layout)),
        tile_sums_(queue.device, tiling().tiles_in_a_band > 1 ? Count{tiling().tiles_in_a_band} * tiling().rows : 0) {}

  [[nodiscard]] std::string_view format() const override { return "sweep"; }
  [[nodiscard]] Count bytes() const override { return layout_.bytes(); }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    constexpr int few_threads = 64;  // so that a few rows still spread over the GPU
    const Operands<T, 1> operands(x, y, epilogue);
    launch(queue_, grid_of(tiling().tiles(), block, tiling().band_rows * int{sizeof(Accumulator<T>)}),
           multiply_sweep_kernel<T>, layout_.arrays(), operands, tile_sums_.data());
    if (tile_sums_.empty()) return;
    launch<few_threads>(queue_, tiling().rows, add_tiles_kernel<T>, tiling(), tile_sums_.data(), operands);
  }

 private:
  [[nodiscard]] const Tiling& tiling() const { return layout_.tiling; }

  Queue queue_;
  Layout<T> layout_;
  Buffer<T> tile_sums_;
};

}  // namespace
}  // namespace sweep

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sweep(Queue queue, const DeviceCsr<T>& a, Orientation orientation) {
  const std::optional<sweep::Tiling> tiling = sweep::choose_tiling(queue, a, orientation);
  std::optional<sweep::Layout<T>> layout = tiling ? sweep::encode(queue, a, orientation, *tiling) : std::nullopt;
  return layout ? std::make_unique<sweep::Matrix<T>>(queue, std::move(*layout)) : nullptr;
}

DSPMV_INSTANTIATE(make_sweep);

}  // namespace dspmv::cuda
