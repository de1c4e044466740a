#pragma once

// What one thread finds out about a short stretch of a matrix's entries, whatever rows they lie in.

#include "core/csr.hpp"
#include "core/hash_key.hpp"
#include "device/csr/indices.hpp"

namespace dspmv {

inline constexpr int stretch_entries = 256;

/// A rank's rows, and what their numbers and those of their columns stand for.
template <Scalar T>
struct PlacedRows {
  CsrView<T> csr;
  Count entries;
  Index first_row;
  ColumnMapView map;
};

/// How far an entry may lie from its mirror image: `factor` times the roots of its row and column, and up to `most`.
struct AsymmetryLimits {
  const double* row_roots;
  const double* column_roots;  ///< By local column.
  double factor;
  double most;
  bool ignores_diagonal;
};

/// Of a stretch of values, each times `scale`, which is a power of two. They are taken about an origin near their mean,
/// so that a large offset costs no digits.
template <WideScalar V>
struct Moments {
  double scale = 1;
  V origin = 0;
  V offset = 0;       ///< Of their mean from the origin.
  double spread = 0;  ///< The sum of their squared distances from their mean.
};

template <Scalar T>
DSPMV_ON_DEVICE std::uint64_t asymmetry_hash_of(PlacedRows<T> a, Count stretch) {
  std::uint64_t total = 0;
  const Count first = stretch * stretch_entries;
  Count own_row = row_of_entry(a.csr, first);
  for (Count k = first; k < first + stretch_entries && k < a.entries; ++k) {
    while (a.csr.starts[own_row + 1] <= k) ++own_row;
    const Index row = a.first_row + own_row;
    const Index col = global_number(a.map, a.csr.columns[k]);
    const auto value = static_cast<Wide<T>>(a.csr.values[k]);
    if (is_zero(value) || (row == col && imaginary_part(value) == 0)) continue;
    // An entry below the diagonal takes away what its counterpart above adds.
    const bool is_below = row > col;
    const std::uint64_t place = hash_pair(is_below ? col : row, is_below ? row : col);
    const std::uint64_t hash = splitmix(seed_for_key(place, hash_key(is_below ? conj(value) : value)));
    total += is_below ? 0 - hash : hash;
  }
  return total;
}

template <Scalar T>
DSPMV_ON_DEVICE Entry<double> worst_asymmetry_of(PlacedRows<T> a, PlacedRows<T> image, AsymmetryLimits limits,
                                                 Count stretch) {
  Entry<double> worst = {0, 0, 0};
  const Count first = stretch * stretch_entries;
  Count own_row = row_of_entry(a.csr, first);
  for (Count k = first; k < first + stretch_entries && k < a.entries; ++k) {
    while (a.csr.starts[own_row + 1] <= k) ++own_row;
    const Index row = a.first_row + own_row;
    const Index col = global_number(a.map, a.csr.columns[k]);
    if (limits.ignores_diagonal && row == col) continue;
    const T mirrored = value_at(image.csr, image.map, own_row, col);
    const double difference = magnitude(static_cast<Wide<T>>(a.csr.values[k]) - static_cast<Wide<T>>(mirrored));
    const double limit = limits.factor * (limits.row_roots[own_row] * limits.column_roots[a.csr.columns[k]]);
    if (difference > worst.value && difference > fmin(limit, limits.most)) worst = Entry<double>{row, col, difference};
  }
  return worst;
}

template <Scalar T>
DSPMV_ON_DEVICE Wide<T> mean_about(Wide<T> origin, double scale, const T* values, Count size) {
  Wide<T> sum = 0;
  for (Count k = 0; k < size; ++k) sum += (scale * static_cast<Wide<T>>(values[k])) - origin;
  return sum / static_cast<double>(size);
}

template <Scalar T>
DSPMV_ON_DEVICE Moments<Wide<T>> moments_of(const T* values, Count size) {
  double largest = 0x1p-1000;
  for (Count k = 0; k < size; ++k) largest = fmax(largest, magnitude(static_cast<Wide<T>>(values[k])));
  const double scale = ldexp(1.0, -ilogb(largest));
  // The first value may be an outlier, so it is only the way to a good origin.
  const Wide<T> first = scale * static_cast<Wide<T>>(values[0]);
  const Wide<T> origin = first + mean_about(first, scale, values, size);
  const Wide<T> offset = mean_about(origin, scale, values, size);
  double spread = 0;
  for (Count k = 0; k < size; ++k) {
    spread += squared_magnitude(((scale * static_cast<Wide<T>>(values[k])) - origin) - offset);
  }
  const Moments<Wide<T>> moments = {scale, origin, offset, spread};
  return moments;
}

}  // namespace dspmv
