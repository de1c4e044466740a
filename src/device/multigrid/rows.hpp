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
template <WideScalar V>
struct JacobiRow {
  V weight;
  double least;  ///< The real part that a link has there. It is infinite in a row without any.
};

/// Such rows, by local column.
template <Scalar T>
struct JacobiRows {
  const T* weights;
  const float* least;
};

/// How the smoothing of a restriction differs from that of a prolongation.
struct JacobiSide {
  bool weighs_columns;  ///< I - A W in the place of I - W A.
  bool is_adjoint;   ///< The result is the adjoint of I - W A, for a Hermitian A.
};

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

/// What turns a number onto the positive axis.
template <WideScalar V>
DSPMV_ON_DEVICE V inverse_phase(V z) {
  return is_zero(z) ? static_cast<V>(1.0) : conj(z) / magnitude(z);
}

template <Scalar T>
DSPMV_ON_DEVICE JacobiRow<Wide<T>> jacobi_row(SquareRows<T> a, StrengthRule rule, Count row) {
  const Wide<T> diagonal = diagonal_entry(a, row);
  const Wide<T> turn = rule.has_magnitudes ? static_cast<Wide<T>>(1.0) : -inverse_phase(diagonal);
  double length = 0;
  double strongest = 0;
  for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
    const auto value = static_cast<Wide<T>>(a.csr.values[k]);
    length += magnitude(value);
    if (may_link(a, row, k)) strongest = larger_of(strongest, real_part(product_of(turn, value)));
  }
  // The smoother alone solves a row that its diagonal dominates, such as one with a penalty.
  const bool is_alone = length <= 1.2 * magnitude(diagonal) || (rule.threshold > 0 && strongest == 0);
  const double least = is_alone ? INFINITY : rule.threshold > 0 ? rule.threshold * strongest : -INFINITY;

  Wide<T> lumped = diagonal;
  double links = 0;
  for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
    if (!may_link(a, row, k)) continue;
    const auto value = static_cast<Wide<T>>(a.csr.values[k]);
    const bool is_link = real_part(product_of(turn, value)) >= least;
    links += is_link ? magnitude(value) : 0;
    lumped += is_link ? static_cast<Wide<T>>(0.0) : value;
  }
  const double divisor = is_alone ? length : magnitude(lumped) + links;
  const double step = divisor == 0 ? 0 : rule.damping / divisor;
  const JacobiRow<Wide<T>> found = {-step * turn, is_alone ? least : least * step};
  return found;
}

/// Returns the length of a row of the Jacobi matrix, and stores the row from `place` on in the arrays that are not
/// null.
template <Scalar T>
DSPMV_ON_DEVICE Count write_jacobi_row(SquareRows<T> a, JacobiRows<T> jacobi, JacobiSide side, Count row,
                                       CsrEntries<T> to, Count place) {
  const Count own = a.first_own + row;
  Count length = 0;
  Count diagonal_place = -1;
  auto lumped = static_cast<T>(0.0);
  for (Count k = a.csr.starts[row]; k < a.csr.starts[row + 1]; ++k) {
    const LocalIndex column = a.csr.columns[k];
    if (column != own && !may_link(a, row, k)) continue;
    const T value = a.csr.values[k];
    const T by_row = -product_of(jacobi.weights[own], value);
    const T weighed = side.weighs_columns ? -product_of(jacobi.weights[column], value) : by_row;
    const bool is_link = column != own && real_part(by_row) >= jacobi.least[own];
    if (!is_link) lumped += by_row;
    if (column == own) {
      diagonal_place = place + length;
    } else if (side.is_adjoint ? real_part(weighed) < jacobi.least[column] : !is_link) {
      continue;
    }
    if (to.columns != nullptr) to.columns[place + length] = column;
    if (to.values != nullptr) to.values[place + length] = weighed;
    ++length;
  }
  if (side.is_adjoint) lumped = conj(lumped);
  if (to.values != nullptr && diagonal_place >= 0) to.values[diagonal_place] = static_cast<T>(1.0) + lumped;
  return length;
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
      for (Count k = 0; k < i; ++k)
        left -= static_cast<Wide<T>>(product_of(conj(r[(k * size) + i]), r[(k * size) + j]));
      if (j == i && real_part(left) > noise * real_part(entry)) inverse_pivot = 1 / sqrt(real_part(left));
      r[(i * size) + j] = static_cast<T>(inverse_pivot * left);
    }
    for (Count row = 0; row < size; ++row) {
      auto sum = static_cast<Wide<T>>(row == i ? 1.0 : 0.0);
      for (Count k = row; k < i; ++k)
        sum -= static_cast<Wide<T>>(product_of(inverse[(row * size) + k], r[(k * size) + i]));
      inverse[(row * size) + i] = static_cast<T>(inverse_pivot * sum);
    }
  }
}

}  // namespace dspmv
