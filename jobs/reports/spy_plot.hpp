#pragma once

#include <string>
#include <vector>

#include "partition/redistribute.hpp"

namespace dspmv {

/// Where a matrix has its entries: how many lie in each cell of a coarse grid.
class SpyPlot {
 public:
  /// The longer side gets at most `cells`, and the shorter is stretched to a quarter of that if need be.
  SpyPlot(Shape shape, Count cells);

  template <WideScalar V>
  void add(Index first_row, const GlobalCsr<V>& rows) {
    for_each_entry(first_row, rows, [&](const Entry<V>& entry) {
      ++entries_[(entry.row / cell_.rows * grid_.cols) + (entry.col / cell_.cols)];
    });
  }

  /// Collective, once the ranks have added all their rows.
  void merge(const Comm& comm);

  /// In a frame, with two characters to a cell.
  [[nodiscard]] std::vector<std::string> lines() const;

  /// `caption` may be any bytes.
  [[nodiscard]] std::string svg(const std::vector<std::string>& caption) const;

  /// The rows and columns that a cell stands for.
  [[nodiscard]] Shape cell() const { return cell_; }

 private:
  /// 0 if the cell is empty, and else from 1 to `darkest` by the logarithm of its entries.
  [[nodiscard]] int shade(Index row, Index col, int darkest) const;
  [[nodiscard]] std::string outline_of(int shade_wanted, int darkest) const;

  Shape cell_;
  Shape grid_;
  std::vector<Count> entries_;
  Count fullest_ = 0;
};

}  // namespace dspmv
