#pragma once

#include <span>
#include <vector>

#include "io/scan.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// The operands of alpha A x + beta y, whole and in the file's order. With beta = 0, y may be empty.
template <Scalar T>
struct ProductOperands {
  const MatrixSource& a;
  std::span<const T> x;
  std::span<const T> y = {};
  T alpha = 1;
  T beta = 0;
  int width = 1;  ///< Of x, y and the result, which are stored row by row.
};

/// What the selected rows of a product must be, worked out serially from the source. docs/accuracy.md derives the
/// bound.
template <Scalar T>
class ProductCheck {
 public:
  ProductCheck(const ProductOperands<T>& operands, RowSelection selection);

  /// Judges a whole result and the 2-norm that was found for it. Throws if a row has overflowed, or may have.
  [[nodiscard]] Verdict judge(std::span<const T> result, double norm) const;

  [[nodiscard]] Count rows_checked() const { return selection_.size(); }

  /// Spent in multiplying alone, without the reading.
  [[nodiscard]] double loop_seconds() const { return loop_seconds_; }

 private:
  struct Row {
    Wide value;
    double bound;
    bool may_overflow;
  };

  static Row expect(const ProductOperands<T>& operands, const GlobalCsr& block, Index row, int column, T old_y);

  RowSelection selection_;
  int width_;
  std::vector<Row> rows_;
  double loop_seconds_ = 0;
};

}  // namespace dspmv
