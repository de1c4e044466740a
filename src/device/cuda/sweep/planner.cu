// Whether a matrix gains by a sweep. That follows from a sample of its columns and from the lengths of its rows.

#include <algorithm>
#include <array>
#include <set>

#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"
#include "device/cuda/sweep/layout.hpp"

namespace dspmv::cuda::sweep {
namespace {

constexpr int line_bytes = 128;
constexpr Count sample_entries = 8192;

/// The highest bands that fit, unless lower ones fill the last wave of tiles.
template <Scalar T>
Tiling cut_into_tiles(LocalIndex rows) {
  const Count wave = attribute_of_gpu(cudaDevAttrMultiProcessorCount);
  const Count fewest_bands = ceil_div(rows, shared_bytes_beside_cache(192) / size_of<Accumulator<T>>);
  const Count tiles_in_a_band = std::max<Count>(1, wave / fewest_bands);
  const Count bands = ceil_div(fewest_bands * tiles_in_a_band, wave) * wave / tiles_in_a_band;
  const Count band_rows = ceil_div(rows, bands);
  return {rows, static_cast<int>(band_rows), static_cast<int>(ceil_div(rows, band_rows)),
          static_cast<int>(tiles_in_a_band)};
}

/// The share of the columns over which the rows from entry `first` on scatter theirs. It is 0 if they share cache
/// lines.
template <Scalar T>
double scatter_at(Device& device, const DeviceCsr<T>& a, Count first) {
  constexpr Count neighbours = 512;  // about what a warp's rows have
  std::vector<LocalIndex> columns = download(device, a.columns.view().slice({first, first + sample_entries}));
  std::set<Count> lines;
  for (Count k = 0; k < neighbours; ++k) lines.insert(columns[k] * size_of<T> / line_bytes);
  if (2 * std::ssize(lines) <= neighbours) return 0;
  const auto quartile = [&](Count number) {
    const auto place = columns.begin() + number * sample_entries / 4;
    std::ranges::nth_element(columns, place);
    return *place;
  };
  return std::min(1.0, 2.0 * (quartile(3) - quartile(1)) / a.cols);
}

template <Scalar T>
double median_scatter(Device& device, const DeviceCsr<T>& a) {
  constexpr Count samples = 7;
  std::array<double, samples> shares{};
  for (Count sample = 0; sample < samples; ++sample) {
    shares.at(sample) = scatter_at(device, a, (2 * sample + 1) * (a.entries() - sample_entries) / (2 * samples));
  }
  std::ranges::sort(shares);
  return shares[samples / 2];
}

template <Scalar T>
bool has_longer_column(const Executor& executor, const DeviceCsr<T>& csr, Count length) {
  const CsrView<T> a = csr.view();
  Buffer<int> counts(executor.device(), csr.cols);
  int* uses = counts.data();
  executor.device().clear(uses, counts.bytes());
  return executor
      .find_first(csr.entries(), [=] __device__(Count k) { return Executor::increment(uses[a.columns[k]]) >= length; })
      .has_value();
}

}  // namespace

template <Scalar T>
std::optional<Tiling> choose_tiling(Queue queue, const DeviceCsr<T>& a, Orientation orientation) {
  constexpr Count least_entries = 5'000'000;  // or a block's start and end outweigh its steps
  const Shape stored{a.rows, a.cols};
  const Shape shape = orientation == Orientation::plain ? stored : stored.transposed();
  // Sorting takes three times the CSR, which stays beside the sweep in case blocks of vectors come.
  const bool has_room = 8 * a.bytes() <= queue.device.room() && !a.values.is_spilled();
  if (a.entries() < least_entries || shape.cols > Index{column_mask} || !has_room) return std::nullopt;

  const Tiling tiling = cut_into_tiles<T>(static_cast<LocalIndex>(shape.rows));
  const Count band_entries = a.entries() / tiling.bands;
  const auto reached_bytes =
      static_cast<Count>(median_scatter(queue.device, a) * static_cast<double>(shape.cols * size_of<T>));
  // Each half of L2 keeps a copy of what its multiprocessors read.
  const bool misses_l2 = reached_bytes > attribute_of_gpu(cudaDevAttrL2CacheSize) / 2;
  constexpr Count held_by_slices = 512 * 1024;  // in good part, in L1 and shared memory
  const bool coalesces = reached_bytes > held_by_slices && a.entries() >= 2 * least_entries &&
                         2 * band_entries * line_bytes >= 5 * reached_bytes;
  if (!misses_l2 && !coalesces) return std::nullopt;

  constexpr Count most_turns_of_a_row = 8;  // on average
  const Count longest = most_turns_of_a_row * band_entries / entries_per_step<T>;
  const bool has_longer_row = orientation == Orientation::plain ? longest_row(queue, a) > longest
                                                                : has_longer_column(Executor(queue), a, longest);
  return has_longer_row ? std::nullopt : std::optional(tiling);
}

DSPMV_INSTANTIATE(choose_tiling);

}  // namespace dspmv::cuda::sweep
