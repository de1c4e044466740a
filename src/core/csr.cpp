#include "core/csr.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/error.hpp"

namespace dspmv {
namespace {

/// Stable.
class RowSorter {
 public:
  explicit RowSorter(Index cols) : is_narrow_(cols <= std::numeric_limits<LocalIndex>::max()) {}

  void sort(std::span<Index> columns, std::span<double> values) {
    if (is_narrow_ && columns.size() <= longest_counted) {
      sort_by_counting(columns, values);
      return;
    }
    if (std::ranges::is_sorted(columns)) return;
    pairs_.resize(columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) pairs_[k] = {columns[k], values[k]};
    std::ranges::stable_sort(pairs_, {}, &std::pair<Index, double>::first);
    for (std::size_t k = 0; k < columns.size(); ++k) std::tie(columns[k], values[k]) = pairs_[k];
  }

 private:
  static constexpr int longest_counted = 128;
  static constexpr int lanes = 16;

  /// An entry's place is the number of those that belong before it. That takes n^2 steps, but in vector registers,
  /// and with no branch to mispredict.
  void sort_by_counting(std::span<Index> columns, std::span<double> values) {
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
  std::array<LocalIndex, longest_counted> keys_{};
  std::array<double, longest_counted> values_{};
  std::vector<std::pair<Index, double>> pairs_;
};

}  // namespace

void canonicalize(GlobalCsr& a, Repeats repeats) {
  RowSorter sorter(a.cols);
  Count kept = 0;
  Count begin = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    const Count end = a.starts[row + 1];
    const std::span columns = std::span(a.columns).subspan(begin, end - begin);
    const bool is_canonical = std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end();
    if (is_canonical && kept == begin) {
      kept = begin = end;
      continue;
    }
    if (!is_canonical) sorter.sort(columns, std::span(a.values).subspan(begin, end - begin));
    for (Count k = begin; k < end; ++k) {
      if (k == begin || a.columns[k] != a.columns[kept - 1]) {
        a.columns[kept] = a.columns[k];
        a.values[kept++] = a.values[k];
      } else if (repeats == Repeats::sum) {
        a.values[kept - 1] += a.values[k];
      }
    }
    a.starts[row + 1] = kept;
    begin = end;
  }
  a.columns.resize(kept);
  a.values.resize(kept);
}

GlobalCsr assemble(std::span<const Entry> entries, Range rows, Index cols, Repeats repeats) {
  GlobalCsr a{cols, std::vector<Count>(rows.size() + 2), std::vector<Index>(entries.size()),
              std::vector<double>(entries.size())};
  // Counting two places ahead makes starts[row + 1] the row's cursor, which ends up as the next row's start.
  for (const Entry& entry : entries) ++a.starts[entry.row - rows.begin + 2];
  std::inclusive_scan(a.starts.begin(), a.starts.end(), a.starts.begin());
  for (const Entry& entry : entries) {
    const Count at = a.starts[entry.row - rows.begin + 1]++;
    a.columns[at] = entry.col;
    a.values[at] = entry.value;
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

void append_rows(GlobalCsr& to, const GlobalCsr& from, Range rows) {
  const Range entries = from.entries_of(rows);
  const Count shift = to.entries() - entries.begin;
  for (Index row = rows.begin; row < rows.end; ++row) to.starts.push_back(from.starts[row + 1] + shift);
  to.columns.insert(to.columns.end(), from.columns.begin() + entries.begin, from.columns.begin() + entries.end);
  to.values.insert(to.values.end(), from.values.begin() + entries.begin, from.values.begin() + entries.end);
}

template <RealScalar T>
Count round_values(const std::string& name, Index first_row, GlobalCsr& rows) {
  Count vanished = 0;
  for (Count k = 0; k < rows.entries(); ++k) {
    const auto rounded = static_cast<T>(rows.values[k]);
    if (!std::isfinite(rounded)) {
      const Index row = std::ranges::upper_bound(rows.starts, k) - rows.starts.begin() - 1;
      throw bad_input("{}: the entries in row {}, column {} (counted from 0) come to {}, too large for {}; {}", name,
                      first_row + row, rows.columns[k], rows.values[k], precision_name<T>, overflow_advice<T>);
    }
    if (rounded == rows.values[k]) continue;
    if (rounded == 0) ++vanished;
    rows.values[k] = rounded;
  }
  return vanished;
}

DSPMV_INSTANTIATE(round_values);

}  // namespace dspmv
