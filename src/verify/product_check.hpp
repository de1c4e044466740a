#pragma once

#include <span>
#include <vector>

#include "core/host_memory.hpp"
#include "verify/checked_matrix.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// The operands of alpha A x + beta y, in the file's order. y has the selected rows, or with beta = 0 none.
template <Scalar T>
struct ProductOperands {
  CheckedMatrix a;
  std::span<const T> x;
  std::span<const T> y = {};
  T alpha = 1;
  T beta = 0;
  int width = 1;                         ///< Of x, y and the result, which are stored row by row.
  const RowSelection* x_rows = nullptr;  ///< Those that x has, unless it is whole.
};

/// What the selected rows of a product must be, worked out serially from the source. docs/accuracy.md derives the
/// bound.
template <Scalar T>
class ProductCheck {
 public:
  ProductCheck(const ProductOperands<T>& operands, RowSelection selection, Count held_entries = default_held_entries);

  /// Judges the selected rows of a result, and the 2-norm that was found for all its rows, whose squares add up to
  /// `squares`. Throws if a row has overflowed, or may have.
  [[nodiscard]] Verdict judge(std::span<const T> selected, Extended squares, double norm) const;

  /// That it holds for each element of the selected rows.
  static constexpr Count element_bytes() { return size_of<Row>; }

  /// Spent by all threads together in multiplying alone, without the reading.
  [[nodiscard]] double loop_seconds() const { return loop_seconds_; }

 private:
  struct Row {
    ExtendedOf<T> value;
    double bound;
    bool may_overflow;
  };

  template <WideScalar V>
  static Row expect(const ProductOperands<T>& operands, const GlobalCsr<V>& block, Index row, int column, T old_y);

  RowSelection selection_;
  int width_;
  Count elements_;  ///< Of the whole result.
  UninitializedVector<Row> rows_;
  double loop_seconds_ = 0;
};

}  // namespace dspmv
