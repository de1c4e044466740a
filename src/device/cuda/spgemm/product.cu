// C = A B in two passes, so that workspace follows the rows and not the products: sort the rows into bins and count
// their entries, then sort them again and fill them. The host waits twice, each time for the sizes of the bins.

#include <optional>

#include <cub/device/device_scan.cuh>

#include "core/bits.hpp"
#include "device/cuda/operations.hpp"
#include "device/cuda/spgemm/walk.cuh"

namespace dspmv::cuda {
namespace spgemm {
namespace {

/// What a pass over the rows found.
struct BinCounts {
  unsigned long long total;  ///< Of the products, or of the entries.

  int rows[Bin::count];
  int listed[Bin::count];  ///< So far.
};

/// The number of this thread among those of its block with the same bin. `counts` is shared, and starts as zeros.
__device__ int enrol(Bin bin, bool has_row, int* counts) {
  const unsigned peers = __match_any_sync(whole_warp, has_row ? bin.index() : -1);
  const int leader = lowest_one(peers);
  const int first = has_row && lane_index() == leader ? atomicAdd(&counts[bin.index()], __popc(peers)) : 0;
  return __shfl_sync(whole_warp, first, leader) + __popc(peers & lanes_below());
}

/// Adds a block's rows to the counts, with few atomics in global memory.
__device__ void report(BinCounts& bin_counts, Bin bin, bool has_row, Count amount) {
  __shared__ BinCounts block;
  if (threadIdx.x == 0) block = {};
  __syncthreads();
  enrol(bin, has_row, block.rows);
  amount = warp_sum(amount);
  if (lane_index() == 0) atomicAdd(&block.total, amount);
  __syncthreads();
  const unsigned i = threadIdx.x;
  if (i < Bin::count && block.rows[i] > 0) atomicAdd(&bin_counts.rows[i], block.rows[i]);
  if (i == 0) atomicAdd(&bin_counts.total, block.total);
}

struct RowEstimate {
  Count products = 0;
  Span span{past_all_columns, 0};
};

/// Of every `step`-th entry of A in [begin, end).
template <bool with_span>
__device__ RowEstimate estimate_row(Pattern a, Pattern b, Count begin, Count end, int step) {
  RowEstimate estimate;
#pragma unroll 4
  for (Count k = begin; k < end; k += step) {
    const Count first = b.starts[a.columns[k]];
    const Count last = b.starts[a.columns[k] + 1] - 1;
    estimate.products += last - first + 1;
    if (with_span && first <= last) {
      estimate.span = {min(estimate.span.lowest, b.columns[first]), max(estimate.span.highest, b.columns[last])};
    }
  }
  return estimate;
}

__global__ void bin_to_count_kernel(Pattern a, Pattern b, View<Bin> bins, Span* spans, Count* lengths,
                                    BinCounts* bin_counts) {
  const Count row = thread_index();
  const bool has_row = row < bins.size;
  const Count begin = has_row ? a.starts[row] : 0;
  const Count ways = has_row ? a.starts[row + 1] - begin : 0;
  const bool is_long = ways > warp_size;

  RowEstimate estimate;
  if (ways <= most_ways) estimate = estimate_row<false>(a, b, begin, begin + ways, 1);
  if (!is_long && !is_merged(ways, estimate.products)) estimate = estimate_row<true>(a, b, begin, begin + ways, 1);

  // The whole warp helps with each long row in turn.
  for (unsigned waiting = __ballot_sync(whole_warp, static_cast<int>(is_long)); waiting != 0; waiting &= waiting - 1) {
    const int owner = lowest_one(waiting);
    const RowEstimate part = estimate_row<true>(a, b, __shfl_sync(whole_warp, begin, owner) + lane_index(),
                                                __shfl_sync(whole_warp, begin + ways, owner), warp_size);
    const RowEstimate whole{
        warp_sum(part.products),
        {__reduce_min_sync(whole_warp, part.span.lowest), __reduce_max_sync(whole_warp, part.span.highest)}};
    if (lane_index() == owner) estimate = whole;
  }

  const Bin bin = bin_to_count(ways, estimate.products, estimate.span);
  if (has_row) bins.data[row] = bin;
  if (bin.needs_span()) spans[row] = estimate.span;
  if (row <= bins.size && bin.method() == Method::none) lengths[row] = 0;
  report(*bin_counts, bin, has_row, estimate.products);
}

template <Scalar T>
__global__ void bin_to_fill_kernel(Pattern a, View<Bin> bins, const Span* spans, const Count* lengths,
                                   BinCounts* bin_counts) {
  const Count row = thread_index();
  const bool has_row = row < bins.size;
  const Count length = has_row ? lengths[row] : 0;
  Bin bin = has_row ? bins.data[row] : Bin(Method::none);
  if (bin.needs_span()) bins.data[row] = bin = bin_to_fill<T>(a.starts[row + 1] - a.starts[row], length, spans[row]);
  report(*bin_counts, bin, has_row, length);
}

/// Lists the rows bin by bin. Neighbours stay together, since they tend to need the same rows of B.
__global__ void list_kernel(View<const Bin> bins, BinCounts* bin_counts, LocalIndex* list) {
  __shared__ int places[Bin::count];
  const int i = static_cast<int>(threadIdx.x);
  if (i < Bin::count) places[i] = 0;
  __syncthreads();
  const bool has_row = thread_index() < bins.size;
  const Bin bin = has_row ? bins.data[thread_index()] : Bin(Method::none);
  const int number = enrol(bin, has_row, places);
  __syncthreads();
  if (i < Bin::count && places[i] > 0) {
    places[i] = atomicAdd(&bin_counts->listed[i], places[i]);
    for (int earlier = 0; earlier < i; ++earlier) places[i] += bin_counts->rows[earlier];
  }
  __syncthreads();
  if (has_row) list[places[bin.index()] + number] = static_cast<LocalIndex>(thread_index());
}

/// A bin that can take all rows, which saves listing them: the only one, or else a merge that most of them need and
/// that is wide enough for the others, as in a stencil with its boundary.
std::optional<Bin> bin_for_all(const BinCounts& bin_counts, LocalIndex rows) {
  int last = Bin::count - 1;
  while (last > 0 && bin_counts.rows[last] == 0) --last;
  if (bin_counts.rows[last] == rows) return Bin(last);
  for (int index = 0; index <= last; ++index) {
    if (bin_counts.rows[index] > 0 && Bin(index).needs_span()) return std::nullopt;
  }
  return bin_counts.rows[last] > rows / 2 ? std::optional(Bin(last)) : std::nullopt;
}

template <Scalar T>
class BinnedProduct final : public CountedProduct<T> {
 public:
  BinnedProduct(Queue queue, SideStreams& sides, CsrView<T> a, const DeviceCsr<T>& b)
      : CountedProduct<T>(queue.device, a.rows, b.cols),
        queue_(queue),
        sides_(sides),
        bins_(queue.device, a.rows),
        spans_(queue.device, a.rows),
        list_(queue.device, a.rows),
        counters_(queue.device, 1) {
    Count* lengths = this->starts_to_write();
    const Count with_end = Count{a.rows} + 1;

    queue.device.clear(counters_.data(), counters_.bytes());
    launch(queue, with_end, bin_to_count_kernel, pattern_of(a), pattern_of(b.view()), bins_.view(), spans_.data(),
           lengths, counters_.data());
    bin_counts_ = download_one(queue.device, counters_.data());
    const auto products = static_cast<Count>(bin_counts_.total);
    run_bins(a, b.view(), lengths, std::array{count_by_merge, count_by_hash, count_by_bitmap});

    queue.device.clear(counters_.data(), counters_.bytes());
    launch(queue, a.rows, bin_to_fill_kernel<T>, pattern_of(a), bins_.view(), spans_.data(), lengths, counters_.data());
    with_workspace(queue, [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(workspace, bytes, lengths, with_end, queue.stream);
    });
    bin_counts_ = download_one(queue.device, counters_.data());
    is_listed_ = false;
    this->set_totals(static_cast<Count>(bin_counts_.total), products);
  }

 private:
  static Pattern pattern_of(CsrView<T> matrix) { return {matrix.starts, matrix.columns}; }

  void fill(CsrView<T> a, CsrView<T> b, DeviceCsr<T>& c, SumOrder order) override {
    run_bins(a, b, Fill<T>{a.values, b.values, c.starts.data(), c.columns.data(), c.values.data(), order},
             std::array{fill_by_merge<T>, fill_by_hash<T>, fill_by_bitmap<T>, fill_by_hash<T>, fill_by_bitmap<T>});
  }

  /// The bins run side by side, the longest rows first, so that short ones fill the gaps that those leave.
  void run_bins(CsrView<T> a, CsrView<T> b, const auto& target, const auto& kernels) {
    const auto run = [&](Queue queue, Bin bin, const LocalIndex* list, LocalIndex size) {
      if (bin.method() == Method::none) return;
      const Task task{pattern_of(a), pattern_of(b), spans_.data(), list, size};
      kernels.at(static_cast<int>(bin.method()) - 1)(queue, bin, task, target);
    };
    if (const std::optional<Bin> bin = bin_for_all(bin_counts_, a.rows)) {
      run(queue_, *bin, nullptr, a.rows);
      return;
    }
    if (!std::exchange(is_listed_, true)) {
      launch(queue_, a.rows, list_kernel, std::as_const(bins_).view(), counters_.data(), list_.data());
    }
    Fork fork(queue_, sides_);
    LocalIndex first = a.rows;
    for (int index = Bin::count - 1; index > 0; --index) {
      first -= bin_counts_.rows[index];
      if (bin_counts_.rows[index] > 0) run(fork.branch(), Bin(index), list_.data() + first, bin_counts_.rows[index]);
    }
    fork.join();
  }

  Queue queue_;
  SideStreams& sides_;
  Buffer<Bin> bins_;
  Buffer<Span> spans_;
  Buffer<LocalIndex> list_;
  Buffer<BinCounts> counters_;
  BinCounts bin_counts_{};  ///< As the last pass left `counters_`.
  bool is_listed_ = false;  ///< Whether `list_` goes with those counts.
};

}  // namespace
}  // namespace spgemm

Workspace product_workspace() {
  // The scan takes a kilobyte or two, and far less than a byte per row.
  constexpr Workspace scan{.fixed = 4096, .per_row = 1};
  return {size_of<spgemm::BinCounts> + scan.fixed,
          size_of<spgemm::Bin> + size_of<spgemm::Span> + size_of<LocalIndex> + scan.per_row};
}

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Queue queue, SideStreams& sides, CsrView<T> a, const DeviceCsr<T>& b) {
  return std::make_unique<spgemm::BinnedProduct<T>>(queue, sides, a, b);
}

DSPMV_INSTANTIATE(count_product);

}  // namespace dspmv::cuda
