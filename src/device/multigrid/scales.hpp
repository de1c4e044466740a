#pragma once

// What one thread does to bring a level's numbers near 1 and into single precision.

#include "core/bits.hpp"
#include "device/multigrid/rows.hpp"

namespace dspmv {

/// Factors for the rows or the columns of a matrix, from a level's scales.
template <Scalar T>
struct ScaleFactors {
  const T* scales;
  bool keeps_phase;
  bool inverts;
};

/// A pass of a long sum, in which each of the `sums` adds up fold_terms of the `terms`, a `stride` apart. Neighbouring
/// threads of a GPU then read neighbours, and a CPU stays within its cache.
struct Fold {
  Count terms;
  Count sums;
  Count stride;
};

inline constexpr int fold_terms = 32;

DSPMV_ON_DEVICE inline Count first_in_fold(Fold fold, Count sum) {
  return fold.stride == 1 ? sum * fold_terms : (sum / fold_terms * fold_terms * fold_terms) + (sum % fold_terms);
}

DSPMV_ON_DEVICE inline Count end_in_fold(Fold fold, Count first) {
  const Count end = first + (fold_terms * fold.stride);
  return end < fold.terms ? end : fold.terms;
}

/// Brings the diagonal or half the row's 1-norm, whichever is larger, to 1 if it scales both the row and its column.
/// The scaled matrix then has no eigenvalue beyond 2.
template <Scalar T>
DSPMV_ON_DEVICE Wide<T> scale_of_row(SquareRows<T> a, Count row) {
  double half_length = 0;
  for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
    half_length += magnitude(static_cast<Wide<T>>(a.csr.values[k])) / 2;
  }
  const Wide<T> diagonal = diagonal_entry(a, row);
  const double size = larger_of(magnitude(diagonal), half_length);
  return size == 0 ? static_cast<Wide<T>>(0.0) : inverse_phase(diagonal) / sqrt(size);
}

template <Scalar T>
DSPMV_ON_DEVICE Wide<T> factor_from(ScaleFactors<T> factors, Count i) {
  const auto scale = static_cast<Wide<T>>(factors.scales[i]);
  const Wide<T> factor = factors.keeps_phase ? scale : static_cast<Wide<T>>(magnitude(scale));
  return factors.inverts && !is_zero(factor) ? inverse_phase(factor) / magnitude(factor) : factor;
}

/// The two factors meet first, so that a Hermitian matrix stays one to the last bit.
template <Scalar T>
DSPMV_ON_DEVICE Wide<T> scaled_entry(CsrView<T> a, ScaleFactors<T> rows, ScaleFactors<T> columns, Count row, Count k) {
  const Wide<T> factor = product_of(factor_from(rows, row), factor_from(columns, a.columns[k]));
  return product_of(factor, static_cast<Wide<T>>(a.values[k]));
}

/// The power of two at or below a norm. Dividing by it changes no digit, so the ranks' sums need not be exact.
DSPMV_ON_DEVICE inline double unit_for(double norm) {
  return larger_of(double_from_bits(bits_of(norm) >> 52U << 52U), 0x1p-1022);
}

template <WideScalar V>
DSPMV_ON_DEVICE void store_single(float* parts, Count i, V value) {
  parts[is_complex<V> ? 2 * i : i] = static_cast<float>(real_part(value));
  if (is_complex<V>) parts[(2 * i) + 1] = static_cast<float>(imaginary_part(value));
}

template <Scalar T>
DSPMV_ON_DEVICE Wide<T> load_single(const float* parts, Count i) {
  return is_complex<T> ? from_parts<T>(parts[2 * i], parts[(2 * i) + 1]) : static_cast<Wide<T>>(parts[i]);
}

}  // namespace dspmv
