#include "core/csr.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/threads.hpp"
#include "core/vectorized.hpp"

namespace dspmv {
namespace {

/// Stable.
template <WideScalar V>
class RowSorter {
 public:
  explicit RowSorter(Index cols) : is_narrow_(cols <= std::numeric_limits<LocalIndex>::max()) {}

  void sort(std::span<Index> columns, std::span<V> values) {
    if (vectorized([&] { return sort_by_bitmap(columns, values); })) return;
    if (is_narrow_ && columns.size() <= longest_counted) {
      sort_by_counting(columns, values);
      return;
    }
    pairs_.resize(columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) pairs_[k] = {columns[k], values[k]};
    std::ranges::stable_sort(pairs_, {}, &std::pair<Index, V>::first);
    for (std::size_t k = 0; k < columns.size(); ++k) std::tie(columns[k], values[k]) = pairs_[k];
  }

 private:
  static constexpr int longest_counted = 128;
  static constexpr int lanes = 16;
  static constexpr std::uint64_t word_bits = 64;

  struct Word {
    std::uint64_t bits = 0;
    Count bits_before = 0;
  };

  /// For a row that fills much of its span, as a cell's genes do. Returns false, with the row as it was, if it does not
  /// or if it has a column twice.
  bool sort_by_bitmap(std::span<Index> columns, std::span<V> values) {
    Index lowest = columns.front();
    Index highest = lowest;
    for (const Index column : columns) {  // std::minmax_element would branch
      lowest = std::min(lowest, column);
      highest = std::max(highest, column);
    }
    const auto offset_of = [origin = lowest](Index column) { return static_cast<std::uint64_t>(column - origin); };
    const auto bit_of = [&](Index column) { return std::uint64_t{1} << offset_of(column) % word_bits; };
    if (offset_of(highest) / word_bits >= 4 * columns.size()) return false;
    words_.assign((offset_of(highest) / word_bits) + 1, {});
    pairs_.resize(columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) {
      pairs_[k] = {columns[k], values[k]};
      words_[offset_of(columns[k]) / word_bits].bits |= bit_of(columns[k]);
    }
    Count bits = 0;
    for (Word& word : words_) word.bits_before = std::exchange(bits, bits + std::popcount(word.bits));
    if (bits < std::ssize(columns)) return false;
    for (const auto& [column, value] : pairs_) {
      const Word word = words_[offset_of(column) / word_bits];
      const Count place = word.bits_before + std::popcount(word.bits & (bit_of(column) - 1));
      columns[place] = column;
      values[place] = value;
    }
    return true;
  }

  /// An entry's place is the number of those that belong before it. That takes n^2 steps, but in vector registers,
  /// and with no branch to mispredict.
  void sort_by_counting(std::span<Index> columns, std::span<V> values) {
    const auto size = static_cast<int>(columns.size());
    for (int k = 0; k < size; ++k) {
      keys_[k] = static_cast<LocalIndex>(columns[k]);
      values_[k] = values[k];
    }
    for (int first = 0; first < size; first += lanes) {
      std::array<int, lanes> places{};
      for (int j = 0; j < size; ++j) {
#pragma GCC unroll 4  // or it is unrolled whole, and then not vectorised
        for (int lane = 0; lane < lanes; ++lane) {
          places[lane] += static_cast<int>(keys_[j] < keys_[first + lane] + static_cast<int>(j < first + lane));
        }
      }
      for (int k = first; k < std::min(size, first + lanes); ++k) {
        columns[places[k - first]] = keys_[k];
        values[places[k - first]] = values_[k];
      }
    }
  }

  bool is_narrow_;
  std::vector<Word> words_;
  std::array<LocalIndex, longest_counted> keys_{};
  std::array<V, longest_counted> values_{};
  std::vector<std::pair<Index, V>> pairs_;
};

// These tests have no branch and no comparison, so that any processor does them in vector registers.

constexpr unsigned sign_bit = 63;

/// Only a part in the top binade, or beyond it, can make a complex magnitude overflow.
template <WideScalar V>
bool are_finite(const std::vector<V>& values) {
  constexpr std::uint64_t exponent_unit = std::uint64_t{1} << 52U;
  std::uint64_t carries = 0;
  for (const double part : parts_of(std::span(values))) {
    carries |= (std::bit_cast<std::uint64_t>(part) & (0x7ff * exponent_unit)) + (parts_in<V> * exponent_unit);
  }
  return carries >> sign_bit == 0 || std::ranges::all_of(values, is_finite<V>);
}

/// Whether the columns ascend in each of these rows, which hold these `entries`.
template <WideScalar V>
bool are_canonical(const GlobalCsr<V>& a, Range rows, Range entries) {
  const auto descends = [&](Count k) {
    return (static_cast<std::uint64_t>(a.columns[k]) - static_cast<std::uint64_t>(a.columns[k - 1]) - 1) >> sign_bit;
  };
  std::uint64_t descents = 0;
  for (Count k = entries.begin + 1; k < entries.end; ++k) descents += descends(k);
  for (Count row = rows.begin + 1, last = entries.begin; row < rows.end; ++row) {
    if (const Count k = a.starts[row]; std::exchange(last, k) < k && k < entries.end) descents -= descends(k);
  }
  return descents == 0;
}

/// Within their own `entries`. It touches only the starts between these rows, and returns where the rows now end.
template <WideScalar V>
Count canonicalize_rows(GlobalCsr<V>& a, Range rows, Range entries, Repeats repeats) {
  if (vectorized([&] { return are_canonical(a, rows, entries); })) return entries.end;
  RowSorter<V> sorter(a.cols);
  Count kept = entries.begin;
  Count begin = entries.begin;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const Count end = a.starts[row + 1];
    const std::span columns = std::span(a.columns).subspan(begin, end - begin);
    if (!std::ranges::is_sorted(columns)) sorter.sort(columns, std::span(a.values).subspan(begin, end - begin));
    if (kept == begin && vectorized([&] { return are_canonical(a, {row, row + 1}, {begin, end}); })) {
      kept = begin = end;
      continue;
    }
    if (row > rows.begin) a.starts[row] = kept;
    for (Count k = begin; k < end; ++k) {
      if (k == begin || a.columns[k] != a.columns[kept - 1]) {
        a.columns[kept] = a.columns[k];
        a.values[kept++] = a.values[k];
      } else if (repeats == Repeats::sum) {
        a.values[kept - 1] += a.values[k];
      }
    }
    begin = end;
  }
  return kept;
}

}  // namespace

template <WideScalar V>
bool has_valid_entries(const GlobalCsr<V>& a) {
  return vectorized([&] {
    const auto last = static_cast<std::uint64_t>(a.cols - 1);
    std::uint64_t signs = 0;
    for (const std::uint64_t column : a.columns) signs |= column | (last - column);
    return signs >> sign_bit == 0 && are_finite(a.values);
  });
}

template <WideScalar V>
void canonicalize(GlobalCsr<V>& a, Repeats repeats) {
  const std::vector<Range> blocks = cut_into_tasks(a.starts);
  std::vector<Range> kept(blocks.size());
  parallel_for(std::ssize(blocks), [&](const Task& task) {
    const Range entries = a.entries_of(blocks[task.index]);
    kept[task.index] = {entries.begin, canonicalize_rows(a, blocks[task.index], entries, repeats)};
  });

  Count end = 0;
  for (std::size_t i = 0; i < blocks.size(); end += kept[i++].size()) {
    if (kept[i].begin == end) continue;
    std::copy(a.columns.begin() + kept[i].begin, a.columns.begin() + kept[i].end, a.columns.begin() + end);
    std::copy(a.values.begin() + kept[i].begin, a.values.begin() + kept[i].end, a.values.begin() + end);
    for (Index row = blocks[i].begin; row < blocks[i].end; ++row) a.starts[row] -= kept[i].begin - end;
  }
  a.starts.back() = end;
  a.columns.resize(end);
  a.values.resize(end);
}

template <WideScalar V>
bool plainly_lacks_repeats(const GlobalCsr<V>& a) {
  if (vectorized([&] { return are_canonical(a, {0, a.rows()}, {0, a.entries()}); })) return true;
  if (a.cols > a.entries()) return false;
  std::vector<LocalIndex> last_row(a.cols, -1);
  for (LocalIndex row = 0; row < a.rows(); ++row) {
    for (Count k = a.starts[row], end = a.starts[row + 1]; k < end; ++k) {
      if (std::exchange(last_row[a.columns[k]], row) == row) return false;
    }
  }
  return true;
}

template <WideScalar V>
GlobalCsr<V> assemble_parts(std::span<const std::span<const Entry<V>>> parts, Range rows, Index cols, Repeats repeats) {
  GlobalCsr<V> a{cols, std::vector<Count>(rows.size() + 2)};
  // Counting two places ahead makes starts[row + 1] the row's cursor, which ends up as the next row's start.
  for (const std::span<const Entry<V>> part : parts) {
    for (const Entry<V>& entry : part) ++a.starts[entry.row - rows.begin + 2];
  }
  std::inclusive_scan(a.starts.begin(), a.starts.end(), a.starts.begin());
  a.columns.resize(a.entries());
  a.values.resize(a.entries());
  for (const std::span<const Entry<V>> part : parts) {
    for (const Entry<V>& entry : part) {
      const Count at = a.starts[entry.row - rows.begin + 1]++;
      a.columns[at] = entry.col;
      a.values[at] = entry.value;
    }
  }
  a.starts.pop_back();
  canonicalize(a, repeats);
  return a;
}

std::vector<Count> lengths_of(std::span<const Count> starts) {
  std::vector<Count> lengths(starts.size() - 1);
  std::transform(starts.begin() + 1, starts.end(), starts.begin(), lengths.begin(), std::minus());
  return lengths;
}

std::vector<Count> starts_of(std::span<const Count> lengths) {
  std::vector<Count> starts(lengths.size() + 1);
  std::inclusive_scan(lengths.begin(), lengths.end(), starts.begin() + 1);
  return starts;
}

std::vector<Range> cut_into_blocks(std::span<const Count> starts, Count most) {
  std::vector<Range> blocks;
  for (auto begin = starts.begin(); begin + 1 < starts.end();) {
    const auto end =
        std::partition_point(begin + 2, starts.end(), [&](Count start) { return start - *begin <= most; }) - 1;
    blocks.push_back({begin - starts.begin(), end - starts.begin()});
    begin = end;
  }
  return blocks;
}

std::vector<Range> cut_into_tasks(std::span<const Count> starts, Count most) {
  std::vector<Range> tasks;
  for (const Range block : cut_into_blocks(starts, most)) {
    for (Index row = block.begin; row < block.end; row += most) tasks.push_back({row, std::min(row + most, block.end)});
  }
  return tasks;
}

template <WideScalar V>
void append_rows(GlobalCsr<V>& to, const GlobalCsr<V>& from, Range rows) {
  const Range entries = from.entries_of(rows);
  const Count shift = to.entries() - entries.begin;
  for (Index row = rows.begin; row < rows.end; ++row) to.starts.push_back(from.starts[row + 1] + shift);
  to.columns.insert(to.columns.end(), from.columns.begin() + entries.begin, from.columns.begin() + entries.end);
  to.values.insert(to.values.end(), from.values.begin() + entries.begin, from.values.begin() + entries.end);
}

template <Scalar T>
Count round_values(const std::string& name, Index first_row, GlobalCsr<Wide<T>>& rows) {
  if (!is_single_precision<T> && vectorized([&] { return are_finite(rows.values); })) return 0;
  Count vanished = 0;
  for (Count k = 0; k < rows.entries(); ++k) {
    const auto rounded = static_cast<T>(rows.values[k]);
    if (!is_finite(rounded)) {
      const Index row = std::ranges::upper_bound(rows.starts, k) - rows.starts.begin() - 1;
      throw bad_input("{}: the entries in row {}, column {} (counted from 0) come to {}, too large{} for {}; {}", name,
                      first_row + row, rows.columns[k], rows.values[k], is_complex<T> ? " in magnitude" : "",
                      precision_name<T>, overflow_advice<T>);
    }
    if (rounded == rows.values[k]) continue;
    if (rounded == 0) ++vanished;
    rows.values[k] = rounded;
  }
  return vanished;
}

DSPMV_INSTANTIATE_WIDE(has_valid_entries);
DSPMV_INSTANTIATE_WIDE(canonicalize);
DSPMV_INSTANTIATE_WIDE(plainly_lacks_repeats);
DSPMV_INSTANTIATE_WIDE(assemble_parts);
DSPMV_INSTANTIATE_WIDE(append_rows);
DSPMV_INSTANTIATE(round_values);

}  // namespace dspmv
