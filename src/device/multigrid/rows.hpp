#pragma once

// What one thread works out for one row while a level is coarsened.

#include "core/splitmix.hpp"
#include "device/csr/view.hpp"

namespace dspmv {

/// A rank's rows of a square matrix.
template <Scalar T>
struct SquareRows {
  CsrView<T> csr;
  Count first_own;   ///< The local column of the first row's diagonal entry.
  const int* kinds;  ///< By local column, unless it is null. Unknowns of different kinds are never linked.
};

/// Which entries are strong links, and how far a Jacobi step along them goes.
struct StrengthRule {
  double threshold;     ///< A fraction of the row's strongest link, or 0 to take every entry.
  double damping;       ///< The step is this over the row's 1-norm.
  bool has_magnitudes;  ///< If not, a link has the opposite sign of the diagonal.
};

/// A row of I - W A, where the weak entries of A have been moved to its diagonal.
template <Scalar T>
struct JacobiRow {
  T weight;
  T diagonal;
  T gauge;  ///< Times an entry, it has a real part of at least 1 if that is a link. It is 0 in a row without links.
};

/// A byte for each entry of a matrix, which is 1 if the entry is kept, and how many are kept before each word of them.
struct KeptEntries {
  const std::uint32_t* flags;
  const Count* before;
};

/// The sum of a word's four flags gathers in its highest byte.
DSPMV_ON_DEVICE inline Count kept_in(std::uint32_t word) {
  return (word * 0x01010101U) >> 24U;
}

DSPMV_ON_DEVICE inline Count kept_before(KeptEntries kept, Count k) {
  return kept.before[k >> 2U] + kept_in(kept.flags[k >> 2U] & ((1U << (8 * (k & 3))) - 1));
}

/// Unlike fmax, it is one instruction on a CPU.
DSPMV_ON_DEVICE inline double larger_of(double a, double b) {
  return a > b ? a : b;
}

template <Scalar T>
DSPMV_ON_DEVICE Wide<T> diagonal_entry(SquareRows<T> a, Count row) {
  const Count j = count_below(a.csr, row, a.first_own + row);
  const bool is_stored = column_in_row(a.csr, row, j) == a.first_own + row;
  return static_cast<Wide<T>>(is_stored ? value_in_row(a.csr, row, j) : static_cast<T>(0));
}

/// Whether entry k lies off the diagonal, and between unknowns of one kind.
template <Scalar T>
DSPMV_ON_DEVICE bool may_link(SquareRows<T> a, Count row, Count k) {
  const LocalIndex column = a.csr.columns[k];
  return column != a.first_own + row && (a.kinds == nullptr || a.kinds[column] == a.kinds[a.first_own + row]);
}

template <Scalar T>
DSPMV_ON_DEVICE bool is_link(StrengthRule rule, T gauge, T value) {
  return rule.threshold == 0 ? !is_zero(gauge) : real_part(product_of(gauge, value)) >= 1;
}

/// What turns a number onto the positive axis.
template <WideScalar V>
DSPMV_ON_DEVICE V inverse_phase(V z) {
  if (imaginary_part(z) == 0) return static_cast<V>(real_part(z) < 0 ? -1.0 : 1.0);
  return conj(z) / magnitude(z);
}

template <Scalar T>
DSPMV_ON_DEVICE JacobiRow<T> jacobi_row(SquareRows<T> a, StrengthRule rule, Count row) {
  const Wide<T> diagonal = diagonal_entry(a, row);
  const Wide<T> turn = rule.has_magnitudes ? static_cast<Wide<T>>(1.0) : -inverse_phase(diagonal);
  double length = 0;
  double strongest = 0;
  for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
    const auto value = static_cast<Wide<T>>(a.csr.values[k]);
    length += magnitude(value);
    strongest = larger_of(strongest, may_link(a, row, k) ? real_part(product_of(turn, value)) : 0);
  }
  // The smoother alone solves a row that its diagonal dominates, such as one with a penalty.
  const double least = rule.threshold == 0 ? 1 : rule.threshold * strongest;
  const bool is_alone = length <= 1.2 * magnitude(diagonal) || least == 0;
  const auto gauge = static_cast<T>((is_alone ? 0 : 1 / least) * turn);

  Wide<T> lumped = diagonal;
  double links = 0;
  for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
    const Wide<T> value = (may_link(a, row, k) ? 1.0 : 0.0) * static_cast<Wide<T>>(a.csr.values[k]);
    const double kept = is_link(rule, gauge, a.csr.values[k]) ? 1 : 0;
    links += kept * magnitude(value);
    lumped += (1 - kept) * value;
  }
  const double divisor = is_alone ? length : magnitude(lumped) + links;
  const Wide<T> weight = (divisor == 0 ? 0 : -rule.damping / divisor) * turn;
  const JacobiRow<T> found = {static_cast<T>(weight),
                              static_cast<T>(static_cast<Wide<T>>(1.0) - product_of(weight, lumped)), gauge};
  return found;
}

/// In the search for roots, a row's mark is its priority, until it becomes this one or 0.
inline constexpr std::uint32_t root_mark = 0xffffffff;

DSPMV_ON_DEVICE inline bool is_undecided(std::uint32_t mark) {
  return mark != 0 && mark != root_mark;
}

/// The largest of a row's own mark and those of its neighbours.
template <Scalar T>
DSPMV_ON_DEVICE std::uint32_t largest_mark(SquareRows<T> graph, const std::uint32_t* marks, Count row) {
  std::uint32_t largest = marks[graph.first_own + row];
  for (Count k = graph.csr.starts[row]; k < graph.csr.starts[row + 1]; ++k) {
    const std::uint32_t mark = marks[graph.csr.columns[k]];
    largest = mark > largest ? mark : largest;
  }
  return largest;
}

/// The aggregate of a row's strongest neighbour that has one, or -1. Chance breaks ties, or the aggregates of a
/// stencil would all lean one way.
template <Scalar T>
DSPMV_ON_DEVICE Index nearest_aggregate(SquareRows<T> graph, const Index* aggregates, Count row, Index global_row) {
  Index nearest = -1;
  double strongest = -1;
  std::uint64_t bits = splitmix(global_row);
  for (Count k = graph.csr.starts[row]; k < graph.csr.starts[row + 1]; ++k) {
    const Index aggregate = aggregates[graph.csr.columns[k]];
    if (aggregate < 0) continue;
    bits = seed_for_key(splitmix_increment, bits);
    const double strength = real_part(graph.csr.values[k]) * (1 + (1e-3 * fraction_from(bits)));
    nearest = strength > strongest ? aggregate : nearest;
    strongest = larger_of(strongest, strength);
  }
  return nearest;
}

/// Finds R with R^H R = G, for the Gram matrix in the `size` rows from `first` on, and its inverse. Both are stored row
/// by row. A column that depends on those before it gets zeros for its row of R and for its column of the inverse.
template <Scalar T>
DSPMV_ON_DEVICE void factor_gram_block(CsrView<T> gram, Count first, Count size, double noise, T* r, T* inverse) {
  for (Count i = 0; i < size; ++i) {
    double inverse_pivot = 0;
    for (Count j = 0; j < size; ++j) {
      const auto entry = static_cast<Wide<T>>(value_in_row(gram, first + i, j));
      Wide<T> left = entry;
      for (Count k = 0; k < i; ++k) {
        left -= static_cast<Wide<T>>(product_of(conj(r[(k * size) + i]), r[(k * size) + j]));
      }
      if (j == i && real_part(left) > noise * real_part(entry)) inverse_pivot = 1 / sqrt(real_part(left));
      r[(i * size) + j] = static_cast<T>(inverse_pivot * left);
    }
    for (Count row = 0; row < size; ++row) {
      auto sum = static_cast<Wide<T>>(row == i ? 1.0 : 0.0);
      for (Count k = row; k < i; ++k) {
        sum -= static_cast<Wide<T>>(product_of(inverse[(row * size) + k], r[(k * size) + i]));
      }
      inverse[(row * size) + i] = static_cast<T>(inverse_pivot * sum);
    }
  }
}

}  // namespace dspmv
