// C = A B in two passes, so that workspace follows the rows and not the products: sort the rows into bins and count
// their entries, then sort them again and fill them. The host waits twice, each time for the sizes of the bins. Rows
// that are merged are counted at once, so with no others it waits only once.

#include <optional>

#include <cub/device/device_scan.cuh>

#include "core/bisect.hpp"
#include "core/bits.hpp"
#include "device/cuda/operations.hpp"
#include "device/cuda/spgemm/cursors.cuh"

namespace dspmv::cuda {
namespace spgemm {
namespace {

/// What a pass over the rows found.
struct BinCounts {
  unsigned long long products;
  unsigned long long entries;  ///< Of the rows that have been counted.

  int twins;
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
__device__ void report(BinCounts& bin_counts, Bin bin, bool has_row, Count products, Count entries) {
  __shared__ BinCounts block;
  const unsigned i = threadIdx.x;
  if (i < Bin::count) block.rows[i] = 0;
  if (i == 0) block.products = block.entries = 0;
  __syncthreads();
  enrol(bin, has_row, block.rows);
  products = warp_sum(products);
  entries = warp_sum(entries);
  if (lane_index() == 0) {
    atomicAdd(&block.products, products);
    atomicAdd(&block.entries, entries);
  }
  __syncthreads();
  if (i < Bin::count && block.rows[i] > 0) atomicAdd(&bin_counts.rows[i], block.rows[i]);
  if (i == 0) {
    atomicAdd(&bin_counts.products, block.products);
    atomicAdd(&bin_counts.entries, block.entries);
  }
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

/// For a row that is not merged. If its first and last entries already rule out a bitmap, the others need no look.
__device__ Span span_of_row(Pattern a, Pattern b, LocalIndex cols, Count begin, int ways, Count products) {
  if (products <= most_sorted_products && ways > 2) {
    const RowEstimate ends = estimate_row<true>(a, b, begin, begin + ways, ways - 1);
    if (ends.products > 0 && is_too_wide_for_bits(products, ends.span)) return {0, cols - 1};
  }
  return estimate_row<true>(a, b, begin, begin + ways, 1).span;
}

/// Whether a row has the columns of the one before, as the unknowns of one node do. Some rows never count as twins, so
/// that each has one that is counted a few rows back.
__device__ bool is_twin(Pattern a, Count row) {
  constexpr Count period = 60;
  constexpr Count longest = 1024;  // since one thread compares them
  const Count begin = a.starts[row];
  const Count length = a.starts[row + 1] - begin;
  if (row % period == 0 || length == 0 || length > longest || a.starts[row - 1] != begin - length) return false;
  const auto differs = [&](Count k) { return a.columns[k] != a.columns[k - length]; };
  if (differs(begin)) return false;
  bool any_differs = false;
#pragma unroll 8
  for (Count k = begin + 1; k < begin + length; ++k) any_differs |= differs(k);
  return !any_differs;
}

__global__ void mark_twins_kernel(Pattern b, Count rows, unsigned* bits) {
  const Count row = thread_index();
  const unsigned twins = __ballot_sync(whole_warp, static_cast<int>(row < rows && is_twin(b, row)));
  if (lane_index() == 0 && row < rows) bits[row / warp_size] = twins;
}

/// By a whole warp, with as many cursors as its widest merge needs. Returns 0 for the other rows.
__device__ int count_merged(Pattern a, Pattern b, Bin bin, Count begin, Count end) {
  const bool merges = bin.method() == Method::merge;
  const int tier = __reduce_max_sync(whole_warp, merges ? bin.tier() : -1);
  int length = 0;
  if (!merges) return length;
  with_constant<0, merge_tiers>(tier,
                                [&](auto known) { length = Cursors<ways_in(known.value)>(a, b, begin, end).count(); });
  return length;
}

__global__ void bin_to_count_kernel(Pattern a, Pattern b, LocalIndex cols, bool may_merge, View<Bin> bins, Span* spans,
                                    Count* lengths, BinCounts* bin_counts) {
  const Count row = thread_index();
  const bool has_row = row < bins.size;
  const Count begin = has_row ? a.starts[row] : 0;
  const Count ways = has_row ? a.starts[row + 1] - begin : 0;
  const bool is_long = ways > warp_size;

  RowEstimate estimate;
  if (!is_long) estimate = estimate_row<false>(a, b, begin, begin + ways, 1);
  const bool merges = may_merge && is_merged(ways, estimate.products);
  if (!is_long && !merges) estimate.span = span_of_row(a, b, cols, begin, static_cast<int>(ways), estimate.products);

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

  const Bin bin = bin_to_count(ways, estimate.products, merges, estimate.span);
  if (has_row) bins.data[row] = bin;
  if (bin.needs_span()) spans[row] = estimate.span;
  const int length = count_merged(a, b, bin, begin, begin + ways);
  const bool follows_twin = bin.needs_span() && is_twin(a, row);
  if (row <= bins.size) lengths[row] = follows_twin ? as_row_before : length;
  if (const int twins = __syncthreads_count(static_cast<int>(follows_twin)); twins > 0 && threadIdx.x == 0) {
    atomicAdd(&bin_counts->twins, twins);
  }
  report(*bin_counts, bin, has_row, estimate.products, length);
}

template <Scalar T>
__global__ void bin_to_fill_kernel(Pattern a, View<Bin> bins, const Span* spans, Count* lengths,
                                   BinCounts* bin_counts) {
  const Count row = thread_index();
  const bool has_row = row < bins.size;
  Count length = has_row ? lengths[row] : 0;
  if (length == as_row_before) {
    // Another twin may be storing the same length meanwhile, and either value will do.
    for (Count earlier = row - 1; length == as_row_before; --earlier) length = __ldcg(lengths + earlier);
    lengths[row] = length;
  }
  Bin bin = has_row ? bins.data[row] : Bin(Method::none);
  if (bin.needs_span()) {
    bins.data[row] = bin = bin_to_fill<T>(bin, a.starts[row + 1] - a.starts[row], length, spans[row]);
  }
  report(*bin_counts, bin, has_row, 0, length);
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

/// Whether each row is merged or empty.
bool has_only_merges(const BinCounts& bin_counts) {
  for (int index = 0; index < Bin::count; ++index) {
    if (bin_counts.rows[index] > 0 && Bin(index).needs_span()) return false;
  }
  return true;
}

/// A bin that can take all rows, which saves listing them: the only one, or else a merge that most of them need and
/// that is wide enough for the others, as in a stencil with its boundary.
std::optional<Bin> bin_for_all(const BinCounts& bin_counts, LocalIndex rows) {
  int last = Bin::count - 1;
  while (last > 0 && bin_counts.rows[last] == 0) --last;
  const bool takes_all =
      bin_counts.rows[last] == rows || (has_only_merges(bin_counts) && bin_counts.rows[last] > rows / 2);
  return takes_all ? std::optional(Bin(last)) : std::nullopt;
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
    const bool may_merge = b.entries() <= std::numeric_limits<MergePlace>::max();
    launch(queue, with_end, bin_to_count_kernel, pattern_of(a), pattern_of(b.view()), b.cols, may_merge, bins_.view(),
           spans_.data(), lengths, counters_.data());
    bin_counts_ = download_one(queue.device, counters_.data());
    const auto products = static_cast<Count>(bin_counts_.products);
    const bool is_counted = has_only_merges(bin_counts_);
    if (!is_counted) {
      mark_twins(b.view(), a.rows);
      run_bins(a, b.view(), lengths, std::array<decltype(&count_by_hash), 3>{nullptr, count_by_hash, count_by_bitmap});
      queue.device.clear(counters_.data(), counters_.bytes());
      launch(queue, a.rows, bin_to_fill_kernel<T>, pattern_of(a), bins_.view(), spans_.data(), lengths,
             counters_.data());
      is_listed_ = false;
    }
    with_workspace(queue, [&](void* workspace, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(workspace, bytes, lengths, with_end, queue.stream);
    });
    if (!is_counted) bin_counts_ = download_one(queue.device, counters_.data());
    this->set_totals(static_cast<Count>(bin_counts_.entries), products);
  }

 private:
  static Pattern pattern_of(CsrView<T> matrix) { return {matrix.starts, matrix.columns}; }

  /// B is likely to have twin rows only if A has many. Their bits may take half a byte for each row of A.
  void mark_twins(CsrView<T> b, Count rows_of_a) {
    if (4 * Count{bin_counts_.twins} < rows_of_a || b.rows > 4 * rows_of_a) return;
    twins_ = {queue_.device, ceil_div(b.rows, warp_size)};
    launch(queue_, b.rows, mark_twins_kernel, pattern_of(b), b.rows, twins_.data());
  }

  void fill(CsrView<T> a, CsrView<T> b, DeviceCsr<T>& c, SumOrder order) override {
    run_bins(a, b, Fill<T>{a.values, b.values, c.starts.data(), c.columns.data(), c.values.data(), order},
             std::array{fill_by_merge<T>, fill_by_hash<T>, fill_by_bitmap<T>, fill_by_hash<T>, fill_by_bitmap<T>,
                        fill_by_sort<T>});
  }

  /// The bins run side by side, the longest rows first, so that short ones fill the gaps that those leave.
  void run_bins(CsrView<T> a, CsrView<T> b, const auto& target, const auto& kernels) {
    const auto run = [&](Queue queue, Bin bin, const LocalIndex* list, LocalIndex size) {
      const auto kernel = bin.method() == Method::none ? nullptr : kernels.at(static_cast<int>(bin.method()) - 1);
      if (kernel == nullptr) return;
      kernel(queue, bin, {pattern_of(a), pattern_of(b), twins_.data(), spans_.data(), list, size}, target);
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
  Buffer<unsigned> twins_;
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
