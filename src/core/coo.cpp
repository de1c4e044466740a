#include "core/coo.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/host_memory.hpp"

namespace dspmv {
namespace {

/// With room to grow a little, as the shares of the ranks do while they even out.
template <typename T>
std::vector<T> grouped(const std::vector<T>& items, std::span<const int> groups, std::vector<Count> cursors) {
  std::vector<T> result;
  reserve_large(result, std::ssize(items) + std::ssize(items) / 4);
  result.resize(items.size());
  for (std::size_t k = 0; k < items.size(); ++k) {
    const Count at = cursors[groups[k]]++;
    result[at] = items[k];
    __builtin_prefetch(&result[std::min(at + 16, std::ssize(items) - 1)], 1);  // too many streams for the hardware
  }
  return result;
}

/// Stable. One counting sort over all rows would miss the cache with every entry, so they go into bands of rows first.
void sort_by_row(Coo& entries, Range rows) {
  constexpr int band_bits = 9;
  const int shift = std::max(0, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows.size()))) - band_bits);
  const std::vector<Count> bands =
      entries.group_by_row([=](Index row) { return static_cast<int>((row - rows.begin) >> shift); }, 1 << band_bits);

  std::vector<Entry> sorted;
  std::vector<Count> cursors;
  for (Count band = 0; band + 1 < std::ssize(bands); ++band) {
    const Range part{bands[band], bands[band + 1]};
    if (part.size() < 2) continue;
    const Index first_row = rows.begin + (band << shift);
    cursors.assign((Count{1} << shift) + 1, 0);
    for (Count k = part.begin; k < part.end; ++k) ++cursors[entries.rows[k] - first_row + 1];
    std::inclusive_scan(cursors.begin(), cursors.end(), cursors.begin());
    sorted.resize(part.size());
    for (Count k = part.begin; k < part.end; ++k) {
      sorted[cursors[entries.rows[k] - first_row]++] = {entries.rows[k], entries.columns[k], entries.values[k]};
    }
    entries.place(part.begin, sorted);
  }
}

}  // namespace

void Coo::reserve(Count entries) {
  reserve_large(rows, entries);
  reserve_large(columns, entries);
  reserve_large(values, entries);
}

void Coo::append(std::span<const Entry> entries) {
  const Count first = size();
  const Count total = first + std::ssize(entries);
  if (std::cmp_greater(total, rows.capacity())) reserve(total + total / 2);
  rows.resize(total);
  columns.resize(total);
  values.resize(total);
  place(first, entries);
}

void Coo::place(Count first, std::span<const Entry> entries) {
  for (Count k = first; const Entry& entry : entries) {
    rows[k] = entry.row;
    columns[k] = entry.col;
    values[k++] = entry.value;
  }
}

std::vector<Count> Coo::group(std::span<const int> groups, int count) {
  std::vector<Count> sizes(count);
  for (const int group : groups) ++sizes[group];
  std::vector<Count> starts = starts_of(sizes);
  rows = grouped(rows, groups, starts);
  columns = grouped(columns, groups, starts);
  values = grouped(values, groups, starts);
  return starts;
}

GlobalCsr assemble(Coo entries, Range rows, Index cols, Repeats repeats) {
  if (!std::ranges::is_sorted(entries.rows)) sort_by_row(entries, rows);
  GlobalCsr a{cols, large_vector<Count>(rows.size() + 1), std::move(entries.columns), std::move(entries.values)};
  for (Count k = 0; const Index row : entries.rows) a.starts[row - rows.begin + 1] = ++k;
  // An empty row ends where the one before it does.
  std::inclusive_scan(a.starts.begin(), a.starts.end(), a.starts.begin(), std::ranges::max);
  canonicalize(a, repeats);
  return a;
}

}  // namespace dspmv
