#pragma once

#include <functional>
#include <span>
#include <vector>

#include "verify/preprocessing.hpp"

namespace dspmv {

/// Some vectors, row by row.
struct Panel {
  int width = 0;
  std::vector<double> elements{};

  Panel() = default;
  Panel(Count rows, int columns) : width(columns), elements(rows * columns) {}

  [[nodiscard]] Count rows() const { return width == 0 ? 0 : std::ssize(elements) / width; }
  [[nodiscard]] double& at(Index row, int column) { return elements[(row * width) + column]; }
  [[nodiscard]] double at(Index row, int column) const { return elements[(row * width) + column]; }
};

/// The matrix that a solver worked with, applied serially while its source streams past.
template <Scalar T>
class ReferenceOperator {
 public:
  struct Images {
    Panel panel;
    std::vector<double> noise;  ///< For each, how far rounding in T may move it. docs/accuracy.md derives it.
  };

  struct Products {
    Images plain;       ///< A V
    Images transposed;  ///< A^T U
    double norm = 0;    ///< An upper bound on the 2-norm.
  };

  /// About the most that it holds, with so many vectors on each side in a product.
  static double bytes_for(Shape shape, Count width) {
    return static_cast<double>(shape.rows + shape.cols) * static_cast<double>(32 + 16 * width) +
           static_cast<double>(shape.cols) * sizeof(Column);
  }

  /// Takes a pass over the source.
  ReferenceOperator(const MatrixSource& source, Preprocessing preprocessing);

  [[nodiscard]] Shape shape() const { return source_.shape(); }
  [[nodiscard]] Wide unit() const { return unit_; }  ///< What the source's 1 becomes.

  /// Takes another. Either panel may be empty.
  [[nodiscard]] Products apply(const Panel& v, const Panel& u) const;

  /// Takes another, through a matrix that the preprocessing only divides.
  using RowVisitor = std::function<void(Index row, std::span<const Index> columns, std::span<const double> values)>;
  void for_each_row(const RowVisitor& visit) const;

  // Of a column of the source, divided as the preprocessing says.
  [[nodiscard]] Wide mean(Index column) const;
  [[nodiscard]] Wide squares(Index column) const;  ///< About the mean, if the matrix is centred.

 private:
  /// Sums are of differences from the first value, so that a large offset costs no digits.
  struct Column {
    Wide first = 0;
    Wide sum = 0;
    Wide squares = 0;
    Count terms = 0;
  };

  [[nodiscard]] RowSelection all_rows() const { return RowSelection({{0, shape().rows}}); }
  void for_each_term(const auto& visit) const;

  /// The part of the mean that the column's terms do not account for.
  [[nodiscard]] double mean_left(Index column) const;

  const MatrixSource& source_;
  Preprocessing preprocessing_;
  Wide unit_;
  std::vector<Count> row_terms_;
  std::vector<Column> columns_;
};

}  // namespace dspmv
