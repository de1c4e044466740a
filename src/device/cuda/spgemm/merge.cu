// Short rows: one thread merges the rows of B, with a cursor into each in its registers. Columns come out in order.

#include "device/cuda/spgemm/walk.cuh"

namespace dspmv::cuda::spgemm {
namespace {

constexpr int last_tier = 4;
static_assert(ways_in(last_tier) == most_ways);

constexpr int merge_block = 128;
constexpr int burst = 16;  // entries that each thread forms before its warp stores them together

template <int ways>
class Cursors {
 public:
  /// Over the entries [begin, end) of A.
  __device__ Cursors(const Task& task, Count begin, Count end) : columns_(task.b.columns) {
#pragma unroll
    for (int way = 0; way < ways; ++way) {
      const bool is_used = begin + way < end;
      const Count* starts = task.b.starts + (is_used ? task.a.columns[begin + way] : 0);
      at_[way] = is_used ? starts[0] : 0;
      left_[way] = is_used ? static_cast<int>(starts[1] - at_[way]) : 0;
    }
#pragma unroll
    for (int way = 0; way < ways; ++way) heads_[way] = left_[way] > 0 ? columns_[at_[way]] : past_all_columns;
  }

  [[nodiscard]] __device__ bool has_any(int way) const { return left_[way] > 0; }

  [[nodiscard]] __device__ LocalIndex lowest() const {
    LocalIndex column = heads_[0];
#pragma unroll
    for (int way = 1; way < ways; ++way) column = min(column, heads_[way]);
    return column;
  }

  /// Moves on each cursor that is at `column`, after take(way, place in B).
  template <typename Take>
  __device__ void pass(LocalIndex column, Take take) {
#pragma unroll
    for (int way = 0; way < ways; ++way) {
      const bool is_there = heads_[way] == column;
      if (is_there) take(way, at_[way]);
      at_[way] += is_there ? 1 : 0;
      left_[way] -= is_there ? 1 : 0;
      if (is_there) heads_[way] = past_all_columns;
      if (is_there && left_[way] > 0) heads_[way] = columns_[at_[way]];
    }
  }

 private:
  const LocalIndex* columns_;
  Count at_[ways];
  int left_[ways];
  LocalIndex heads_[ways];
};

template <int ways>
__global__ void __launch_bounds__(merge_block) count_kernel(Task task, Count* lengths) {
  if (thread_index() >= task.size) return;
  const LocalIndex row = task.row(thread_index());
  Cursors<ways> cursors(task, task.a.starts[row], task.a.starts[row + 1]);
  int length = 0;
  for (LocalIndex column = cursors.lowest(); column != past_all_columns; column = cursors.lowest(), ++length) {
    cursors.pass(column, [](int /*way*/, Count /*at*/) {});
  }
  lengths[row] = length;
}

/// One warp's entries on their way out. A thread that stored its own would touch a sector for each.
template <Scalar T>
struct StagedEntries {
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

template <Scalar T, int ways>
__global__ void __launch_bounds__(merge_block) fill_kernel(Task task, Fill<T> fill) {
  __shared__ StagedEntries<T> outboxes[merge_block / warp_size];
  StagedEntries<T>& staged = outboxes[threadIdx.x / warp_size];

  // Threads without a row stay, to help with the stores.
  const bool has_row = thread_index() < task.size;
  const LocalIndex row = task.row(has_row ? thread_index() : 0);
  const Count begin = task.a.starts[row];
  const Count end = has_row ? task.a.starts[row + 1] : begin;
  Count first = fill.starts[row];
  int left = has_row ? static_cast<int>(fill.starts[row + 1] - first) : 0;

  Cursors<ways> cursors(task, begin, end);
  T factors[ways];
#pragma unroll
  for (int way = 0; way < ways; ++way) factors[way] = cursors.has_any(way) ? fill.a_values[begin + way] : 0;

  for (; __any_sync(whole_warp, static_cast<int>(left > 0)) != 0; first += burst, left -= burst) {
#pragma unroll 1
    for (int i = 0; i < min(left, burst); ++i) {
      const LocalIndex column = cursors.lowest();
      T values[ways] = {};  // zeros change no finite sum, and let all the loads be issued first
      cursors.pass(column, [&](int way, Count at) { values[way] = fill.b_values[at]; });
      T sum = 0;
#pragma unroll
      for (int way = 0; way < ways; ++way) sum += rounded_product(factors[way], values[way]);
      staged.columns[lane_index()][i] = column;
      staged.values[lane_index()][i] = sum;
    }
    staged.store(fill, first, left);
  }
}

}  // namespace

void count_by_merge(Queue queue, Bin bin, const Task& task, Count* lengths) {
  with_tier<last_tier>(bin.tier(), [&]<int known>() {
    launch<merge_block>(queue, task.size, count_kernel<ways_in(known)>, task, lengths);
  });
}

template <Scalar T>
void fill_by_merge(Queue queue, Bin bin, const Task& task, const Fill<T>& fill) {
  with_tier<last_tier>(bin.tier(), [&]<int known>() {
    launch<merge_block>(queue, task.size, fill_kernel<T, ways_in(known)>, task, fill);
  });
}

DSPMV_INSTANTIATE(fill_by_merge);

}  // namespace dspmv::cuda::spgemm
