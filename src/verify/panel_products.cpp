#include "verify/panel_products.hpp"

#include <cstring>

#include "core/error.hpp"
#include "verify/by_columns.hpp"
#include "verify/compensated.hpp"

namespace dspmv {
namespace {

double zero(Index /*row*/, int /*column*/) {
  return 0;
}

/// Of so many columns, each stripe has as many as a cache line has bytes.
constexpr std::size_t chain_group = std::size_t{64} * column_stripes;

/// Where the length of a column's chain lies. Stripes that shared a line would fight for it at every entry.
std::size_t chain_place(std::size_t column) {
  const std::size_t within = column % chain_group;
  return (column - within) + (64 * stripe_of(within)) + (within / (stripe_width * column_stripes) * stripe_width) +
         (column % stripe_width);
}

constexpr int lanes = 4;
constexpr int most_groups = 13;
using Lanes [[gnu::vector_size(lanes * sizeof(double))]] = double;

/// Of these entries with the columns of x from `first` on, as many at a time as the registers hold. The last group of
/// lanes ends with x, and so may overlap the one before it.
template <int groups = most_groups>
void multiply_in_lanes(const auto& block, Range entries, const Panel& x, double* y, int first) {
  if constexpr (groups > 1) {
    if (first + ((groups - 1) * lanes) >= x.width) return multiply_in_lanes<groups - 1>(block, entries, x, y, first);
  }
  const Count last = std::min(groups * lanes, x.width - first) - lanes;
  const auto start_of = [last](Count group) { return group + 1 < groups ? group * lanes : last; };
  Lanes sums[groups]{};  // NOLINT(*-avoid-c-arrays): a template argument would lose the attribute
  for (Count k = entries.begin; k < entries.end; ++k) {
    const double* row = &x.elements[(block.columns[k] * x.width) + first];
#pragma GCC unroll most_groups
    for (int group = 0; group < groups; ++group) {
      Lanes factors;
      std::memcpy(&factors, row + start_of(group), sizeof factors);
      sums[group] += block.values[k] * factors;
    }
  }
#pragma GCC unroll most_groups
  for (int group = 0; group < groups; ++group) {
    const Lanes sum = sums[group];
    std::memcpy(y + first + start_of(group), &sum, sizeof sum);
  }
}

void multiply_row(const auto& block, Range entries, const Panel& x, double* y) {
  if (x.width >= lanes) {
    for (int first = 0; first < x.width; first += most_groups * lanes) multiply_in_lanes(block, entries, x, y, first);
    return;
  }
  for (int j = 0; j < x.width; ++j) {
    double sum = 0;
    for (Count k = entries.begin; k < entries.end; ++k) sum += block.values[k] * x.at(block.columns[k], j);
    y[j] = sum;
  }
}

/// Of any length.
void multiply_row_in_chains(const auto& block, Range entries, const Panel& x, double* y) {
  if (entries.size() <= ColumnProduct::longest_chain) {
    multiply_row(block, entries, x, y);
    return;
  }
  std::vector<CompensatedSum> totals(x.width);
  for (Count k = entries.begin; k < entries.end; k += ColumnProduct::longest_chain) {
    multiply_row(block, {k, std::min(k + ColumnProduct::longest_chain, entries.end)}, x, y);
    for (int j = 0; j < x.width; ++j) totals[j].add({y[j]});
  }
  for (int j = 0; j < x.width; ++j) y[j] = totals[j].high + totals[j].low;
}

/// Its columns number the whole matrix's rows.
void transpose_into(GlobalCsr& transposed, Index first_row, const GlobalCsr& block) {
  transposed.starts.assign(block.cols + 2, 0);
  transposed.columns.resize(block.entries());
  transposed.values.resize(block.entries());
  for (const Index column : block.columns) ++transposed.starts[column + 2];
  std::inclusive_scan(transposed.starts.begin(), transposed.starts.end(), transposed.starts.begin());
  for_each_entry(first_row, block, [&](const Entry& entry) {
    const Count place = transposed.starts[entry.col + 1]++;
    transposed.columns[place] = entry.row;
    transposed.values[place] = entry.value;
  });
  transposed.starts.pop_back();
}

}  // namespace

double LineSums::largest_magnitude() const {
  const std::vector<double> parts = map_ranges(std::ssize(lines), [&](Range part) {
    return std::ranges::max(std::span(lines).subspan(part.begin, part.size()), {}, &Line::magnitude).magnitude;
  });
  return parts.empty() ? 0 : std::ranges::max(parts);
}

void RowProduct::add(Index first_row, const GlobalCsr& block) {
  vectorized([&] {
    for (Index row = 0; row < block.rows(); ++row) {
      const Range entries = block.entries_of({row, row + 1});
      LineSums::Line line{};
      for (Count k = entries.begin; k < entries.end; ++k) {
        const Index coming = block.columns[std::min(k + lookahead, block.entries() - 1)];
        prefetch(x_.elements.data() + (coming * x_.width));
        const double value = block.values[k];
        line.magnitude += std::abs(value);
        if (column_weights_.empty()) continue;
        prefetch(&column_weights_[coming]);
        line.weight += column_weights_[block.columns[k]] * value * value;
      }
      sums_.lines[first_row + row] = line;
      double* y = sums_.images.elements.data() + ((first_row + row) * x_.width);
      multiply_row_in_chains(block, entries, x_, y);
    }
  });
}

ColumnProduct::ColumnProduct(const Panel& x, Index cols, std::span<const Index> long_columns, bool skips_diagonal)
    : x_(x),
      skips_diagonal_(skips_diagonal),
      sums_{{cols, x.width, zero}, UninitializedVector<LineSums::Line>(cols)},
      chain_lengths_(x.width == 0 ? 0 : ceil_div(cols, chain_group) * chain_group),
      long_columns_(long_columns),
      totals_(long_columns_.size(), x.width, zero) {
  parallel_ranges(cols,
                  [&](Range part) { std::fill_n(sums_.lines.begin() + part.begin, part.size(), LineSums::Line{}); });
}

void ColumnProduct::add(const Task& task, Index first_row, const GlobalCsr& block,
                        std::span<const double> row_weights) {
  static_assert(longest_chain == 1 + std::numeric_limits<std::uint8_t>::max());
  if (x_.width >= lanes && block.entries() >= 4 * block.cols && !skips_diagonal_) {
    add_by_columns(task, first_row, block, row_weights);
    return;
  }
  // Copies, which no store can be suspected of changing.
  const Count width = x_.width;
  const double* x = x_.elements.data() + (first_row * width);
  double* y = sums_.images.elements.data();
  LineSums::Line* lines = sums_.lines.data();
  std::uint8_t* chain_lengths = chain_lengths_.data();
  const bool skips_diagonal = skips_diagonal_;
  const auto add_entry = [=, this](Index row, Index column, double value) {
    if (skips_diagonal && first_row + row == column) return;
    lines[column].magnitude += std::abs(value);
    lines[column].weight += row_weights[row] * value * value;
    if (width == 0) return;
#pragma omp simd
    for (Count j = 0; j < width; ++j) y[(column * width) + j] += value * x[(row * width) + j];
    if (++chain_lengths[chain_place(column)] == 0) end_chain(column);
  };
  const auto prepare = [=](Index column) {
    prefetch(lines + column);
    prefetch(y + (column * width));
  };
  visit_by_columns(task, block, add_entry, prepare);
}

void ColumnProduct::add_by_columns(const Task& task, Index first_row, const GlobalCsr& block,
                                   std::span<const double> row_weights) {
  thread_local GlobalCsr room;
  GlobalCsr& columns = room;
  transpose_into(columns, first_row, block);
  std::vector<double> part(x_.width);
  const auto add_column = [&](Index column) {
    const Range entries = columns.entries_of({column, column + 1});
    if (entries.size() == 0) return;
    LineSums::Line line = sums_.lines[column];
    for (Count k = entries.begin; k < entries.end; ++k) {
      line.magnitude += std::abs(columns.values[k]);
      line.weight += row_weights[columns.columns[k] - first_row] * columns.values[k] * columns.values[k];
    }
    sums_.lines[column] = line;
    multiply_row_in_chains(columns, entries, x_, part.data());
    double* y = &sums_.images.at(column, 0);
#pragma omp simd
    for (int j = 0; j < x_.width; ++j) y[j] += part[j];
    if (++chain_lengths_[chain_place(column)] == 0) end_chain(column);
  };
  visit_columns(task, block.cols, add_column);
}

/// What the total loses to rounding begins the next chain.
[[gnu::noinline]] void ColumnProduct::end_chain(Index column) {
  const Index number = long_columns_.number_of(column);
  if (number == Numbering::absent) throw bad_input("the matrix has changed while it was checked");
  double* chain = &sums_.images.at(column, 0);
  double* total = &totals_.at(number, 0);
  vectorized([=, width = x_.width] {
#pragma omp simd
    for (int j = 0; j < width; ++j) chain[j] = add_with_error(total[j], chain[j]);
  });
}

LineSums ColumnProduct::finish() && {
  totals_.for_each_place(
      [&](Index number, int j) { sums_.images.at(long_columns_.members()[number], j) += totals_.at(number, j); });
  return std::move(sums_);
}

}  // namespace dspmv
