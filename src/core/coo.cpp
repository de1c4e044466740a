#include "core/coo.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/host_memory.hpp"

namespace dspmv {
namespace {

/// Of a task that groups them. Each group then gets a stretch of many cache lines from it.
constexpr Count grouped_entries = Count{1} << 19U;

/// `places` says where each task's entries of each group begin. The result has room to grow a little, as the shares of
/// the ranks do while they even out.
template <typename T>
std::vector<T> grouped(const std::vector<T>& items, std::span<const int> groups,
                       const std::vector<std::vector<Count>>& places) {
  std::vector<T> result;
  reserve_large(result, std::ssize(items) + std::ssize(items) / 4);
  touch_pages(result.data(), std::ssize(items) * size_of<T>);
  result.resize(items.size());
  const auto move = [&](Range part) {
    std::vector<Count> cursors = places[part.begin / grouped_entries];
    for (Count k = part.begin; k < part.end; ++k) {
      const Count at = cursors[groups[k]]++;
      result[at] = items[k];
      __builtin_prefetch(&result[std::min(at + 16, std::ssize(items) - 1)], 1);  // too many streams for the hardware
    }
  };
  parallel_ranges(std::ssize(items), move, grouped_entries);
  return result;
}

/// Stable. One counting sort over all rows would miss the cache with every entry, so they go into bands of rows first.
template <WideScalar V>
void sort_by_row(Coo<V>& entries, Range rows) {
  constexpr int band_bits = 9;
  const int shift = std::max(0, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows.size()))) - band_bits);
  const std::vector<Count> bands =
      entries.group_by_row([=](Index row) { return static_cast<int>((row - rows.begin) >> shift); }, 1 << band_bits);

  PerThread<std::vector<Entry<V>>> room;
  parallel_for(std::ssize(bands) - 1, [&](const Task& band) {
    const Range part{bands[band.index], bands[band.index + 1]};
    if (part.size() < 2) return;
    const Index first_row = rows.begin + (band.index << shift);
    std::vector<Count> cursors((Count{1} << shift) + 1);
    for (Count k = part.begin; k < part.end; ++k) ++cursors[entries.rows[k] - first_row + 1];
    std::inclusive_scan(cursors.begin(), cursors.end(), cursors.begin());
    std::vector<Entry<V>>& sorted = room.mine();
    sorted.resize(part.size());
    for (Count k = part.begin; k < part.end; ++k) {
      sorted[cursors[entries.rows[k] - first_row]++] = {entries.rows[k], entries.columns[k], entries.values[k]};
    }
    entries.place(part.begin, sorted);
  });
}

}  // namespace

template <WideScalar V>
void Coo<V>::reserve(Count entries) {
  reserve_large(rows, entries);
  reserve_large(columns, entries);
  reserve_large(values, entries);
}

template <WideScalar V>
void Coo<V>::append(std::span<const Entry<V>> entries) {
  const Count first = size();
  const Count total = first + std::ssize(entries);
  if (std::cmp_greater(total, rows.capacity())) reserve(total + total / 2);
  rows.resize(total);
  columns.resize(total);
  values.resize(total);
  place(first, entries);
}

template <WideScalar V>
void Coo<V>::place(Count first, std::span<const Entry<V>> entries) {
  for (Count k = first; const Entry<V>& entry : entries) {
    rows[k] = entry.row;
    columns[k] = entry.col;
    values[k++] = entry.value;
  }
}

template <WideScalar V>
std::vector<Count> Coo<V>::group(std::span<const int> groups, int count) {
  const auto count_groups = [&](Range part) {
    std::vector<Count> sizes(count);
    for (Count k = part.begin; k < part.end; ++k) ++sizes[groups[k]];
    return sizes;
  };
  std::vector<std::vector<Count>> places = map_ranges(size(), count_groups, grouped_entries);
  std::vector<Count> starts{0};
  for (int group = 0; group < count; ++group) {
    Count end = starts.back();
    for (std::vector<Count>& of_task : places) {
      const Count size = std::exchange(of_task[group], end);
      end += size;
    }
    starts.push_back(end);
  }
  rows = grouped(rows, groups, places);
  columns = grouped(columns, groups, places);
  values = grouped(values, groups, places);
  return starts;
}

template <WideScalar V>
GlobalCsr<V> assemble_coo(Coo<V> entries, Range rows, Index cols, Repeats repeats) {
  if (!std::ranges::is_sorted(entries.rows)) sort_by_row(entries, rows);
  GlobalCsr<V> a{cols, large_vector<Count>(rows.size() + 1), std::move(entries.columns), std::move(entries.values)};
  for (Count k = 0; const Index row : entries.rows) a.starts[row - rows.begin + 1] = ++k;
  // An empty row ends where the one before it does.
  std::inclusive_scan(a.starts.begin(), a.starts.end(), a.starts.begin(), std::ranges::max);
  canonicalize(a, repeats);
  return a;
}

DSPMV_INSTANTIATE_WIDE_CLASS(Coo);
DSPMV_INSTANTIATE_WIDE(assemble_coo);

}  // namespace dspmv
