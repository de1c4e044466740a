#pragma once

// A X and A^T X, as blocks of the rows of A arrive from several threads. In one chain the roundings of many equal terms
// would all go one way, so a long sum is added in pieces.

#include <span>

#include "core/csr.hpp"
#include "core/numbering.hpp"
#include "verify/panel.hpp"

namespace dspmv {

/// What the square of an entry adds to the noise of a sum with so many terms. docs/accuracy.md derives it.
inline double noise_weight(Count terms) {
  const auto length = static_cast<double>(terms + 1);
  return (length + 64) * length;
}

/// What a product finds for each row of A, or for each column.
struct LineSums {
  struct Line {
    double magnitude;  ///< Of its entries.
    double weight;     ///< Their squares, each times the noise weight of the line that crosses there.
  };

  Panel images;
  UninitializedVector<Line> lines;

  [[nodiscard]] double largest_magnitude() const;
};

class RowProduct {
 public:
  /// `column_weights` may be empty, if no weight of a row is needed.
  RowProduct(const Panel& x, Index rows, std::span<const double> column_weights)
      : x_(x), column_weights_(column_weights), sums_{{rows, x.width}, UninitializedVector<LineSums::Line>(rows)} {}

  void add(Index first_row, const GlobalCsr& block);
  [[nodiscard]] const Panel& images() const { return sums_.images; }
  [[nodiscard]] LineSums finish() && { return std::move(sums_); }

 private:
  const Panel& x_;
  std::span<const double> column_weights_;
  LineSums sums_;
};

class ColumnProduct {
 public:
  static constexpr Count longest_chain = 256;

  /// The `long_columns` have at least `longest_chain` terms.
  ColumnProduct(const Panel& x, Index cols, std::span<const Index> long_columns, bool skips_diagonal);

  /// The task's loop has the `column_stripes` for its stages.
  void add(const Task& task, Index first_row, const GlobalCsr& block, std::span<const double> row_weights);
  [[nodiscard]] LineSums finish() &&;

 private:
  /// For a block with many entries in each column. Their sum stays in registers, and is one term of the chain.
  void add_by_columns(const Task& task, Index first_row, const GlobalCsr& block, std::span<const double> row_weights);
  void end_chain(Index column);

  const Panel& x_;
  bool skips_diagonal_;
  LineSums sums_;
  std::vector<std::uint8_t> chain_lengths_;
  Numbering long_columns_;
  Panel totals_;  ///< Of their finished chains.
};

}  // namespace dspmv
