// Cuts the slices into groups of equal work, and finds from a sample the stretch of x that each uses most.

#include <cub/block/block_reduce.cuh>

#include "device/cuda/executor.cuh"
#include "device/cuda/sell/loads.cuh"
#include "device/cuda/sell/product.hpp"

namespace dspmv::cuda {
namespace {

constexpr int samples = 512;

/// About the bytes that come before slice i, with those of its rows in x and y.
template <Scalar T>
__device__ Count work_before(const sell::Arrays<T>& a, Count i) {
  const sell::Slice slice = a.slices[i];
  return (slice.values + 2 * i) * sell::lanes * size_of<T> + Count{slice.record} * sell::record_unit;
}

/// The slice that holds a point of the work, which runs from 0 to 1.
template <Scalar T>
__device__ int slice_at(const sell::Arrays<T>& a, double point) {
  const auto work = static_cast<Count>(point * static_cast<double>(work_before(a, a.slice_count - 1)));
  return static_cast<int>(bisect(a.slice_count, [&](Count i) { return work_before(a, i) <= work; })) - 1;
}

/// A column that the slice at `point` uses, or no_column.
template <Scalar T>
__device__ LocalIndex sample_column(const sell::Arrays<T>& a, double point) {
  const sell::Slice slice = a.slices[slice_at(a, point)];
  LocalIndex column = no_column;
  if (slice.steps == 0) return column;
  const auto step = static_cast<int>(__umulhi(threadIdx.x * 0x9e3779b9U, slice.steps));  // by the golden ratio
  sell::with_reader<Caches>(
      a, slice, [&](const auto& reader) { column = reader.column(reader.load(lane_index(), step), lane_index()); });
  return column;
}

/// The samples from `first` on that a group could hold.
struct Stretch {
  int count;
  LocalIndex first;
  LocalIndex last;
};

struct LargerCount {
  __device__ Stretch operator()(const Stretch& a, const Stretch& b) const { return b.count > a.count ? b : a; }
};

/// A block for each group, and a thread for each sample. `hits` counts those that the groups hold.
template <Scalar T>
__global__ void choose_kernel(sell::Arrays<T> a, Count cols, int capacity, Group* groups, int* hits) {
  using BlockReduce = cub::BlockReduce<Stretch, samples>;
  __shared__ BlockReduce::TempStorage storage;
  __shared__ LocalIndex columns[samples];
  const LocalIndex mine = sample_column(a, (blockIdx.x + (threadIdx.x + 0.5) / samples) / gridDim.x);
  columns[threadIdx.x] = mine;
  __syncthreads();

  Stretch stretch{0, max(mine, 0), max(mine, 0)};
  for (const LocalIndex column : columns) {
    if (mine == no_column || column < mine || column - mine >= capacity) continue;
    ++stretch.count;
    stretch.last = max(stretch.last, column);
  }
  stretch = BlockReduce(storage).Reduce(stretch, LargerCount{});
  if (threadIdx.x != 0) return;

  const int width = stretch.last - stretch.first + 1;
  const int margin = min((capacity - width) / 2, width / 8 + warp_size);  // for what the sample has missed
  const LocalIndex first = max(0, stretch.first - margin);
  groups[blockIdx.x] = {blockIdx.x == 0 ? 0 : slice_at(a, static_cast<double>(blockIdx.x) / gridDim.x), first,
                        static_cast<int>(min(cols - first, Count{width + 2 * margin}))};
  if (blockIdx.x == 0) groups[gridDim.x] = {a.slice_count, 0, 0};
  atomicAdd(hits, stretch.count);
}

Buffer<sell::Slice> longest_first(const Executor& executor, View<const sell::Slice> slices, View<const Group> groups) {
  constexpr int lengths = 256;
  Buffer<unsigned> keys(executor.device(), slices.size);
  executor.each(slices.size, [=, key = keys.data()] __device__(Count i) {
    const Count after = bisect(groups.size, [&](Count group) { return groups.data[group].first_slice <= i; });
    key[i] = static_cast<unsigned>(after * lengths - 1 - min(slots_of(slices.data[i]), lengths - 1));
  });
  const Buffer<LocalIndex> order =
      executor.order_by(std::move(keys), std::bit_width(static_cast<unsigned>(groups.size * lengths)));
  Buffer<sell::Slice> sorted(executor.device(), slices.size);
  gather_into(executor, slices.data, order.view(), sorted.data());
  return sorted;
}

}  // namespace

template <Scalar T>
Groups make_groups(Queue queue, const sell::Arrays<T>& a, const sell::Totals& totals, Count cols) {
  constexpr Count slots_in_a_group = tuning_for<T>.group_slots;
  const Count wave = attribute_of_gpu(cudaDevAttrMultiProcessorCount);
  if (!totals.is_scattered() || 16 * totals.slots < wave * slots_in_a_group) return {};

  const int held_bytes = shared_bytes_beside_cache(tuning_for<T>.held_kilobytes);
  const Count count = ceil_div(totals.slots, wave * slots_in_a_group) * wave;  // so that the last wave is full too
  Buffer<Group> groups(queue.device, count + 1);
  Buffer<int> hits(queue.device, 1);
  queue.device.clear(hits.data(), hits.bytes());
  launch<samples>(queue, count * samples, choose_kernel<T>, a, cols, static_cast<int>(held_bytes / size_of<T>),
                  groups.data(), hits.data());
  if (5 * Count{download_one(queue.device, hits.data())} < count * samples) return {};

  Buffer<sell::Slice> slices = longest_first(Executor(queue), {a.slices, a.slice_count}, groups.view());
  return {std::move(groups), std::move(slices), held_bytes};
}

DSPMV_INSTANTIATE(make_groups);

}  // namespace dspmv::cuda
