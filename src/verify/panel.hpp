#pragma once

#include "core/host_memory.hpp"
#include "core/scalar.hpp"
#include "core/threads.hpp"

namespace dspmv {

/// Some vectors, row by row.
template <WideScalar V>
struct Panel {
  int width = 0;
  UninitializedVector<V> elements{};

  Panel() = default;

  /// Uninitialised.
  Panel(Count rows, int columns) : width(columns), elements(rows * columns) {}

  /// With element(row, column) in each place.
  Panel(Count rows, int columns, const auto& element) : Panel(rows, columns) {
    for_each_place([&](Index row, int column) { at(row, column) = element(row, column); });
  }

  [[nodiscard]] Count rows() const { return width == 0 ? 0 : std::ssize(elements) / width; }
  [[nodiscard]] V& at(Index row, int column) { return elements[(row * width) + column]; }
  [[nodiscard]] V at(Index row, int column) const { return elements[(row * width) + column]; }

  [[nodiscard]] std::span<double> parts_of_row(Index row) { return parts_of(std::span(&at(row, 0), width)); }

  /// Calls visit(row, column), from several threads.
  void for_each_place(const auto& visit) const {
    const auto visit_rows = [&](Range part) {
      for (Index row = part.begin; row < part.end; ++row) {
        for (int column = 0; column < width; ++column) visit(row, column);
      }
    };
    parallel_ranges(rows(), visit_rows, rows_in_a_task());
  }

  /// For each column, the sum of term(row, column) over the rows.
  template <typename Sum>
  [[nodiscard]] std::vector<Sum> sum_by_column(const auto& term) const {
    const auto sum_rows = [&](Range part) {
      std::vector<Sum> sums(width);
      constexpr Count tile = 64;  // rows that stay in the cache
      for (Index first = part.begin; first < part.end; first += tile) {
        for (int column = 0; column < width; ++column) {
          Sum sum = 0;
          for (Index row = first; row < std::min(first + tile, part.end); ++row) sum += term(row, column);
          sums[column] += sum;
        }
      }
      return sums;
    };
    std::vector<Sum> totals(width);
    for (const std::vector<Sum>& sums : map_ranges(rows(), sum_rows, rows_in_a_task())) {
      std::ranges::transform(totals, sums, totals.begin(), std::plus());
    }
    return totals;
  }

 private:
  [[nodiscard]] Count rows_in_a_task() const { return ceil_div(4 * task_elements, std::max(width, 1)); }
};

}  // namespace dspmv
