#pragma once

#include <vector>

#include "verify/column_survey.hpp"
#include "verify/panel_products.hpp"

namespace dspmv {

/// The products that a check needs: with A, or also with its adjoint.
enum class Sides : std::uint8_t { one, both };

/// The matrix that a solver worked with, applied on the host while its source streams past.
template <Scalar T>
class ReferenceOperator {
 public:
  using V = Wide<T>;

  struct Images {
    Panel<V> panel;
    std::vector<double> noise;  ///< For each, how far rounding in T may move it. docs/accuracy.md derives it.
  };

  struct Products {
    Images plain;     ///< A V
    Images adjoint;   ///< A^H U
    double norm = 0;  ///< An upper bound on the 2-norm.
  };

  /// About the most that it holds, with so many vectors on each side in a product.
  static double bytes_for(Shape shape, Count width) {
    return static_cast<double>(shape.rows + shape.cols) * static_cast<double>(32 + (2 * size_of<V> * width)) +
           static_cast<double>(shape.cols) * sizeof(ColumnSums<V>);
  }

  /// Takes a pass over the source, unless that is only divided and multiplied on one side. A symmetrised matrix has
  /// only one.
  ReferenceOperator(CheckedMatrix matrix, Preprocessing preprocessing, Sides sides = Sides::both);

  /// In the place of the preprocessing's, which only the solver knows.
  void set_exponent(int exponent) {
    preprocessing_.exponent = exponent;
    unit_ = preprocessing_.unit();
  }

  [[nodiscard]] Shape shape() const { return matrix_.shape(); }
  [[nodiscard]] Extended unit() const { return unit_; }  ///< What the source's 1 becomes.

  /// Sees some rows of A V, and may fill in the same rows of U. Only for a matrix that is just divided.
  using RowsVisitor = std::function<void(Range rows, const Panel<V>& images)>;

  /// Takes another. Either panel may be empty.
  [[nodiscard]] Products apply(const Panel<V>& v, const Panel<V>& u, const RowsVisitor& between = {}) const;

  /// Takes another, as `scan_unsorted` does. The blocks lack any mirror image, diagonal of a Laplacian, and means of
  /// columns with gaps.
  void scan(const BlockVisitor<V>& visit, int stages) const;

  // Of a column of the source, divided as the preprocessing says.
  [[nodiscard]] Count terms(Index column) const { return survey_.columns[column].terms; }
  [[nodiscard]] ExtendedOf<T> mean(Index column) const;  ///< If the matrix is centred.
  [[nodiscard]] Extended squares(Index column) const;    ///< About the mean, if the matrix is centred.

 private:
  [[nodiscard]] ExtendedOf<T> term_of(Index row, Index column, V value) const;
  [[nodiscard]] Extended degree(Index vertex) const { return survey_.degrees[vertex] * unit_; }

  /// For the rows and the columns of what `scan` gives.
  [[nodiscard]] std::pair<LineSums<V>, LineSums<V>> multiply(const Panel<V>& v, const Panel<V>& u,
                                                             const RowsVisitor& between) const;
  void add_diagonal(const Panel<V>& v, LineSums<V>& rows, LineSums<V>& columns) const;

  /// Returns the 2-norm of what it has subtracted.
  double subtract_means(const Panel<V>& v, const Panel<V>& u, LineSums<V>& rows, LineSums<V>& columns) const;

  CheckedMatrix matrix_;
  Preprocessing preprocessing_;
  Extended unit_;
  ColumnSurvey<V> survey_;
  bool centers_entries_ = false;  ///< As it does in a column without gaps.
};

}  // namespace dspmv
