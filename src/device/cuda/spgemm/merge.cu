// Short rows: one thread merges the rows of B.

#include "device/cuda/spgemm/cursors.cuh"

namespace dspmv::cuda::spgemm {
namespace {

constexpr int merge_block = 64;

/// The entries whose values a thread loads together.
template <Scalar T>
constexpr int entries_in_a_batch = std::min(2, in_widest_load<T>);

/// One warp's entries on their way out. A thread that stored its own would touch a sector for each.
template <Scalar T>
struct StagedEntries {
  static constexpr int burst = 8 * entries_in_a_batch<T>;  ///< That each thread forms before its warp stores them.

  T values[warp_size][burst + 1];  // padded against bank conflicts
  LocalIndex columns[warp_size][burst + 1];

  /// Each lane has formed `count` entries, which belong at `first` in C.
  __device__ void store(const Fill<T>& fill, Count first, int count) const {
    __syncwarp();
    const int i = lane_index() % burst;
#pragma unroll
    for (int round = 0; round < burst; ++round) {
      const int owner = (round * warp_size + lane_index()) / burst;
      const Count at = __shfl_sync(whole_warp, first, owner) + i;
      if (i < __shfl_sync(whole_warp, count, owner)) {
        fill.columns[at] = columns[owner][i];
        fill.values[at] = values[owner][i];
      }
    }
    __syncwarp();
  }
};

/// Sums the products of the next batch of columns, of which only so many are `left`.
template <Scalar T, int ways>
__device__ void merge_batch(Cursors<ways>& cursors, const T (&factors)[ways], const T* b_values, int left,
                            LocalIndex* columns, T* sums) {
  constexpr int batch = entries_in_a_batch<T>;
  constexpr MergePlace nowhere = ~MergePlace{0};
  MergePlace places[batch][ways];
#pragma unroll
  for (int k = 0; k < batch; ++k) {
    const LocalIndex column = k < left ? cursors.lowest() : no_column;
#pragma unroll
    for (MergePlace& place : places[k]) place = nowhere;
    cursors.pass(column, [&](int way, MergePlace at) { places[k][way] = at; });
    columns[k] = column;
  }
  const auto* packs = reinterpret_cast<const Pack<T, 1>*>(b_values);  // so that doubles load as doubles; see WordOf
  T values[batch][ways];  // zeros change no finite sum, and let all the loads be issued first
#pragma unroll
  for (int k = 0; k < batch; ++k) {
#pragma unroll
    for (int way = 0; way < ways; ++way) {
      values[k][way] = places[k][way] != nowhere ? load_shared(packs[places[k][way]])[0] : 0;
    }
  }
#pragma unroll
  for (int k = 0; k < batch; ++k) {
    T sum = 0;
#pragma unroll
    for (int way = 0; way < ways; ++way) sum += rounded_product(factors[way], values[k][way]);
    sums[k] = sum;
  }
}

template <Scalar T, int ways>
__global__ void __launch_bounds__(merge_block) fill_kernel(Task task, Fill<T> fill) {
  constexpr int burst = StagedEntries<T>::burst;
  __shared__ StagedEntries<T> outboxes[merge_block / warp_size];
  StagedEntries<T>& staged = outboxes[threadIdx.x / warp_size];

  // Threads without a row stay, to help with the stores.
  const bool has_row = thread_index() < task.size;
  const LocalIndex row = task.row(has_row ? thread_index() : 0);
  const Count begin = task.a.starts[row];
  const Count end = has_row ? task.a.starts[row + 1] : begin;
  Count first = fill.starts[row];
  int left = has_row ? static_cast<int>(fill.starts[row + 1] - first) : 0;

  Cursors<ways> cursors(task.a, task.b, begin, end);
  T factors[ways];
#pragma unroll
  for (int way = 0; way < ways; ++way) factors[way] = cursors.has_any(way) ? fill.a_values[begin + way] : 0;

  for (; __any_sync(whole_warp, static_cast<int>(left > 0)) != 0; first += burst, left -= burst) {
#pragma unroll 1
    for (int i = 0; i < min(left, burst); i += entries_in_a_batch<T>) {
      merge_batch(cursors, factors, fill.b_values, left - i, staged.columns[lane_index()] + i,
                  staged.values[lane_index()] + i);
    }
    staged.store(fill, first, left);
  }
}

}  // namespace

template <Scalar T>
void fill_by_merge(Queue queue, Bin bin, const Task& task, const Fill<T>& fill) {
  with_tier<merge_tiers - 1>(bin.tier(), [&]<int known>() {
    // With more, the blocks that run together would read more of B than the rest of L1 holds.
    constexpr int shared_percent = 44;
    const auto kernel = fill_kernel<T, ways_in(known)>;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, shared_percent), "dividing L1");
    launch<merge_block>(queue, task.size, kernel, task, fill);
  });
}

DSPMV_INSTANTIATE(fill_by_merge);

}  // namespace dspmv::cuda::spgemm
