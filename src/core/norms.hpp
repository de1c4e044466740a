#pragma once

namespace dspmv {

struct MatrixNorms {
  double one = 0;  ///< The largest sum of magnitudes in a column.
  double inf = 0;  ///< The largest in a row.
  double frobenius = 0;
  double max = 0;  ///< The largest magnitude.

  [[nodiscard]] MatrixNorms transposed() const { return {inf, one, frobenius, max}; }
};

}  // namespace dspmv
