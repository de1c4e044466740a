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
using Lanes [[gnu::vector_size(lanes * sizeof(double))]] = double;

template <WideScalar V>
constexpr int elements_in_lanes = lanes / parts_in<V>;

/// A complex product needs more of the sixteen registers for itself.
template <WideScalar V>
constexpr int most_groups = is_complex<V> ? 12 : 13;

/// Adds `value` times as many elements of x as fill the lanes.
template <WideScalar V>
void add_multiple(Lanes& sums, V value, const V* x) {
  Lanes factors;
  std::memcpy(&factors, x, sizeof factors);
  if constexpr (is_complex<V>) {
    const Lanes swapped{factors[1], factors[0], factors[3], factors[2]};
    sums += (value.re * factors) + (Lanes{-value.im, value.im, -value.im, value.im} * swapped);
  } else {
    sums += value * factors;
  }
}

/// Of these entries with the columns of x from `first` on, as many at a time as the registers hold. The last group of
/// lanes ends with x, and so may overlap the one before it.
template <WideScalar V, int groups = most_groups<V>>
void multiply_in_lanes(const GlobalCsr<V>& block, Range entries, const Panel<V>& x, V* y, int first) {
  constexpr int step = elements_in_lanes<V>;
  if constexpr (groups > 1) {
    if (first + ((groups - 1) * step) >= x.width) return multiply_in_lanes<V, groups - 1>(block, entries, x, y, first);
  }
  const Count last = std::min(groups * step, x.width - first) - step;
  const auto start_of = [last](Count group) { return group + 1 < groups ? group * step : last; };
  Lanes sums[groups]{};  // NOLINT(*-avoid-c-arrays): a template argument would lose the attribute
  for (Count k = entries.begin; k < entries.end; ++k) {
    const V* row = &x.elements[(block.columns[k] * x.width) + first];
#pragma GCC unroll 16
    for (int group = 0; group < groups; ++group) add_multiple(sums[group], block.values[k], row + start_of(group));
  }
#pragma GCC unroll 16
  for (int group = 0; group < groups; ++group) {
    const Lanes sum = sums[group];
    std::memcpy(y + first + start_of(group), &sum, sizeof sum);
  }
}

template <WideScalar V>
void multiply_row(const GlobalCsr<V>& block, Range entries, const Panel<V>& x, V* y) {
  if (x.width >= elements_in_lanes<V>) {
    constexpr int step = most_groups<V> * elements_in_lanes<V>;
    for (int first = 0; first < x.width; first += step) multiply_in_lanes(block, entries, x, y, first);
    return;
  }
  for (int j = 0; j < x.width; ++j) {
    V sum = 0;
    for (Count k = entries.begin; k < entries.end; ++k) sum += block.values[k] * x.at(block.columns[k], j);
    y[j] = sum;
  }
}

/// y += value x, for so many elements.
template <WideScalar V>
void add_multiple(V* y, V value, const V* x, Count size) {
  if constexpr (is_complex<V>) {  // which a compiler would take apart
    Count j = 0;
    for (; j + elements_in_lanes<V> <= size; j += elements_in_lanes<V>) {
      Lanes sums;
      std::memcpy(&sums, y + j, sizeof sums);
      add_multiple(sums, value, x + j);
      std::memcpy(y + j, &sums, sizeof sums);
    }
    if (j < size) y[j] += value * x[j];
  } else {
#pragma omp simd
    for (Count j = 0; j < size; ++j) y[j] += value * x[j];
  }
}

/// Of any length.
template <WideScalar V>
void multiply_row_in_chains(const GlobalCsr<V>& block, Range entries, const Panel<V>& x, V* y) {
  if (entries.size() <= longest_plain_chain) {
    multiply_row(block, entries, x, y);
    return;
  }
  std::vector<CompensatedSum<V>> totals(x.width);
  for (Count k = entries.begin; k < entries.end; k += longest_plain_chain) {
    multiply_row(block, {k, std::min(k + longest_plain_chain, entries.end)}, x, y);
    for (int j = 0; j < x.width; ++j) totals[j].add({y[j]});
  }
  for (int j = 0; j < x.width; ++j) y[j] = totals[j].high + totals[j].low;
}

/// Its columns number the whole matrix's rows.
template <WideScalar V>
void adjoint_into(GlobalCsr<V>& adjoint, Index first_row, const GlobalCsr<V>& block) {
  adjoint.starts.assign(block.cols + 2, 0);
  adjoint.columns.resize(block.entries());
  adjoint.values.resize(block.entries());
  for (const Index column : block.columns) ++adjoint.starts[column + 2];
  std::inclusive_scan(adjoint.starts.begin(), adjoint.starts.end(), adjoint.starts.begin());
  for_each_entry(first_row, block, [&](const Entry<V>& entry) {
    const Count place = adjoint.starts[entry.col + 1]++;
    adjoint.columns[place] = entry.row;
    adjoint.values[place] = conj(entry.value);
  });
  adjoint.starts.pop_back();
}

}  // namespace

template <WideScalar V>
double LineSums<V>::largest_magnitude() const {
  const std::vector<double> parts = map_ranges(std::ssize(lines), [&](Range part) {
    return std::ranges::max(std::span(lines).subspan(part.begin, part.size()), {}, &LineSize::magnitude).magnitude;
  });
  return parts.empty() ? 0 : std::ranges::max(parts);
}

template <WideScalar V>
void RowProduct<V>::add(Index first_row, const GlobalCsr<V>& block) {
  vectorized([&] {
    for (Index row = 0; row < block.rows(); ++row) {
      const Range entries = block.entries_of({row, row + 1});
      LineSize line{};
      for (Count k = entries.begin; k < entries.end; ++k) {
        const Index coming = block.columns[std::min(k + lookahead, block.entries() - 1)];
        prefetch(x_.elements.data() + (coming * x_.width));
        const V value = block.values[k];
        line.magnitude += magnitude(value);
        if (column_weights_.empty()) continue;
        prefetch(&column_weights_[coming]);
        line.weight += column_weights_[block.columns[k]] * squared_magnitude(value);
      }
      sums_.lines[first_row + row] = line;
      V* y = sums_.images.elements.data() + ((first_row + row) * x_.width);
      multiply_row_in_chains(block, entries, x_, y);
    }
  });
}

template <WideScalar V>
ColumnProduct<V>::ColumnProduct(const Panel<V>& x, Index cols, std::span<const Index> long_columns, bool skips_diagonal)
    : x_(x),
      skips_diagonal_(skips_diagonal),
      sums_{{cols, x.width, zero}, UninitializedVector<LineSize>(cols)},
      chain_lengths_(x.width == 0 ? 0 : ceil_div(cols, chain_group) * chain_group),
      long_columns_(long_columns),
      totals_(long_columns_.size(), x.width, zero) {
  parallel_ranges(cols, [&](Range part) { std::fill_n(sums_.lines.begin() + part.begin, part.size(), LineSize{}); });
}

template <WideScalar V>
void ColumnProduct<V>::add(const Task& task, Index first_row, const GlobalCsr<V>& block,
                           std::span<const double> row_weights) {
  static_assert(longest_plain_chain == 1 + std::numeric_limits<std::uint8_t>::max());
  if (x_.width >= elements_in_lanes<V> && block.entries() >= 4 * block.cols && !skips_diagonal_) {
    add_by_columns(task, first_row, block, row_weights);
    return;
  }
  // Copies, which no store can be suspected of changing.
  const Count width = x_.width;
  const V* x = x_.elements.data() + (first_row * width);
  V* y = sums_.images.elements.data();
  LineSize* lines = sums_.lines.data();
  std::uint8_t* chain_lengths = chain_lengths_.data();
  const bool skips_diagonal = skips_diagonal_;
  const auto add_entry = [=, this](Index row, Index column, V value) {
    if (skips_diagonal && first_row + row == column) return;
    lines[column].magnitude += magnitude(value);
    lines[column].weight += row_weights[row] * squared_magnitude(value);
    if (width == 0) return;
    add_multiple(y + (column * width), conj(value), x + (row * width), width);
    if (++chain_lengths[chain_place(column)] == 0) end_chain(column);
  };
  const auto prepare = [=](Index column) {
    prefetch(lines + column);
    prefetch(y + (column * width));
  };
  visit_by_columns(task, block, add_entry, prepare);
}

template <WideScalar V>
void ColumnProduct<V>::add_by_columns(const Task& task, Index first_row, const GlobalCsr<V>& block,
                                      std::span<const double> row_weights) {
  thread_local GlobalCsr<V> room;
  GlobalCsr<V>& columns = room;
  adjoint_into(columns, first_row, block);
  std::vector<V> part(x_.width);
  const auto add_column = [&](Index column) {
    const Range entries = columns.entries_of({column, column + 1});
    if (entries.size() == 0) return;
    LineSize line = sums_.lines[column];
    for (Count k = entries.begin; k < entries.end; ++k) {
      line.magnitude += magnitude(columns.values[k]);
      line.weight += row_weights[columns.columns[k] - first_row] * squared_magnitude(columns.values[k]);
    }
    sums_.lines[column] = line;
    multiply_row_in_chains(columns, entries, x_, part.data());
    const std::span y = sums_.images.parts_of_row(column);
    const std::span terms = parts_of(std::span(part));
#pragma omp simd
    for (std::size_t j = 0; j < y.size(); ++j) y[j] += terms[j];
    if (++chain_lengths_[chain_place(column)] == 0) end_chain(column);
  };
  visit_columns(task, block.cols, add_column);
}

/// What the total loses to rounding begins the next chain.
template <WideScalar V>
[[gnu::noinline]] void ColumnProduct<V>::end_chain(Index column) {
  const Index number = long_columns_.number_of(column);
  if (number == Numbering::absent) throw bad_input("the matrix has changed while it was checked");
  const std::span chain = sums_.images.parts_of_row(column);
  const std::span total = totals_.parts_of_row(number);
  vectorized([=] {
#pragma omp simd
    for (std::size_t j = 0; j < chain.size(); ++j) chain[j] = add_with_error(total[j], chain[j]);
  });
}

template <WideScalar V>
LineSums<V> ColumnProduct<V>::finish() && {
  totals_.for_each_place(
      [&](Index number, int j) { sums_.images.at(long_columns_.members()[number], j) += totals_.at(number, j); });
  return std::move(sums_);
}

template struct LineSums<double>;
template struct LineSums<Complex<double>>;
DSPMV_INSTANTIATE_WIDE_CLASS(RowProduct);
DSPMV_INSTANTIATE_WIDE_CLASS(ColumnProduct);

}  // namespace dspmv
