#pragma once

// Sums by column, from blocks of rows that several threads hold. The columns are dealt into stripes, and each block
// goes through the stripes one behind the block before it. So every column gets its terms in the order of the rows.

#include <array>
#include <numeric>

#include "core/csr.hpp"
#include "core/host_memory.hpp"
#include "core/threads.hpp"
#include "core/vectorized.hpp"

namespace dspmv {

/// The first stages of the scan's loop.
inline constexpr int column_stripes = 32;

/// So many neighbours share a stripe, as their sums share a cache line.
inline constexpr std::size_t stripe_width = 8;

constexpr std::size_t stripe_of(std::size_t column) {
  return column / stripe_width % column_stripes;
}

/// Calls visit(column) with each column, while no other thread is at it.
void visit_columns(const Task& task, Index cols, const auto& visit) {
  constexpr auto width = static_cast<Index>(stripe_width);
  for (int stripe = 0; stripe < column_stripes; ++stripe) {
    const auto visit_stripe = [&] {
      for (Index first = stripe * width; first < cols; first += column_stripes * width) {
        for (Index column = first; column < std::min(first + width, cols); ++column) visit(column);
      }
    };
    task.in_order([&] { vectorized(visit_stripe); }, stripe);
  }
}

/// Calls visit(row, column, value) with each entry of the block, whose rows count from 0. No other thread is at that
/// column meanwhile. prepare(column) may prefetch what a later visit needs.
template <WideScalar V>
void visit_by_columns(const Task& task, const GlobalCsr<V>& block, const auto& visit, const auto& prepare) {
  const Index* columns = block.columns.data();
  const V* values = block.values.data();
  const Count last = block.entries() - 1;
  if (!task.has_company()) {
    vectorized([&, columns, values, last, visit, prepare] {
      for (Index row = 0; row < block.rows(); ++row) {
        for (Count k = block.starts[row], end = block.starts[row + 1]; k < end; ++k) {
          prepare(columns[std::min(k + lookahead, last)]);
          visit(row, columns[k], values[k]);
        }
      }
    });
    return;
  }
  std::array<std::uint32_t, column_stripes + 2> starts{};
  for (const Index column : block.columns) ++starts[stripe_of(column) + 2];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());

  struct Place {
    LocalIndex row;
    std::uint32_t entry;
  };
  thread_local UninitializedVector<Place> room;
  room.resize(block.entries());
  Place* places = room.data();
  for (LocalIndex row = 0; row < block.rows(); ++row) {
    for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
      places[starts[stripe_of(block.columns[k]) + 1]++] = {row, static_cast<std::uint32_t>(k)};
    }
  }
  for (int stripe = 0; stripe < column_stripes; ++stripe) {
    const auto visit_stripe = [=, begin = Count{starts[stripe]}, end = Count{starts[stripe + 1]}] {
      for (Count i = begin; i < end; ++i) {
        prepare(columns[places[std::min(i + lookahead, end - 1)].entry]);
        visit(Index{places[i].row}, columns[places[i].entry], values[places[i].entry]);
      }
    };
    task.in_order([&] { vectorized(visit_stripe); }, stripe);
  }
}

}  // namespace dspmv
