#pragma once

// A X and A^H X, as blocks of the rows of A arrive from several threads. In one chain the roundings of many equal terms
// would all go one way, so a long sum is added in pieces.

#include <span>

#include "core/csr.hpp"
#include "core/numbering.hpp"
#include "verify/panel.hpp"

namespace dspmv {

/// The most terms that are added without keeping the rounding errors.
inline constexpr Count longest_plain_chain = 256;

/// What the square of an entry adds to the noise of a sum with so many terms. docs/accuracy.md derives it.
inline double noise_weight(Count terms) {
  const auto length = static_cast<double>(terms + 1);
  return (length + 64) * length;
}

/// Of a row of A, or of a column.
struct LineSize {
  double magnitude;  ///< Of its entries.
  double weight;     ///< Their squared magnitudes, each times the noise weight of the line that crosses there.
};

/// What a product finds for each row of A, or for each column.
template <WideScalar V>
struct LineSums {
  Panel<V> images;
  UninitializedVector<LineSize> lines;

  [[nodiscard]] double largest_magnitude() const;
};

template <WideScalar V>
class RowProduct {
 public:
  /// `column_weights` may be empty, if no weight of a row is needed.
  RowProduct(const Panel<V>& x, Index rows, std::span<const double> column_weights)
      : x_(x), column_weights_(column_weights), sums_{{rows, x.width}, UninitializedVector<LineSize>(rows)} {}

  void add(Index first_row, const GlobalCsr<V>& block);
  [[nodiscard]] const Panel<V>& images() const { return sums_.images; }
  [[nodiscard]] LineSums<V> finish() && { return std::move(sums_); }

 private:
  const Panel<V>& x_;
  std::span<const double> column_weights_;
  LineSums<V> sums_;
};

template <WideScalar V>
class ColumnProduct {
 public:
  /// The `long_columns` have at least `longest_plain_chain` terms.
  ColumnProduct(const Panel<V>& x, Index cols, std::span<const Index> long_columns, bool skips_diagonal);

  /// The task's loop has the `column_stripes` for its stages.
  void add(const Task& task, Index first_row, const GlobalCsr<V>& block, std::span<const double> row_weights);
  [[nodiscard]] LineSums<V> finish() &&;

 private:
  /// For a block with many entries in each column. Their sum stays in registers, and is one term of the chain.
  void add_by_columns(const Task& task, Index first_row, const GlobalCsr<V>& block,
                      std::span<const double> row_weights);
  void end_chain(Index column);

  const Panel<V>& x_;
  bool skips_diagonal_;
  LineSums<V> sums_;
  std::vector<std::uint8_t> chain_lengths_;
  Numbering long_columns_;
  Panel<V> totals_;  ///< Of their finished chains.
};

}  // namespace dspmv
