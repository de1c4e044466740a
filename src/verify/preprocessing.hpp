#pragma once

#include "core/transforms.hpp"
#include "verify/checked_matrix.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// What a solver made of its source.
struct Preprocessing {
  Transforms transforms{};
  bool is_centered = false;
  int exponent = 0;  ///< Everything is divided by this power of two, which only keeps it in range.

  /// What the source's 1 becomes.
  [[nodiscard]] Extended unit() const { return std::ldexp(Extended{1}, -exponent); }

  [[nodiscard]] bool is_mirrored() const { return transforms.symmetrization != Symmetrization::none; }
  [[nodiscard]] bool is_averaged() const { return transforms.symmetrization == Symmetrization::average; }
  [[nodiscard]] bool is_graph() const { return transforms.laplacian != Laplacian::none; }

  /// Whether an entry has a part in the matrix. A graph has no loops.
  [[nodiscard]] bool uses(Index row, Index column) const {
    return is_used(transforms.symmetrization, row, column) && (!is_graph() || row != column);
  }

  /// How much of it goes to its own place. Any mirror image gets the conjugate, so a mirrored diagonal is real.
  template <WideScalar V>
  [[nodiscard]] ExtendedOf<V> share_of(Index row, Index column, V value) const {
    if (row == column) return is_mirrored() ? V(real_part(value)) : value;
    return extended(value) * (is_averaged() ? 0.5 : 1);
  }
};

/// Drops the other entries, and rounds these to T.
template <Scalar T>
void keep_used_entries(const Preprocessing& preprocessing, Index first_row, GlobalCsr<Wide<T>>& block) {
  if constexpr (is_single_precision<T>) {
    for (Wide<T>& value : block.values) value = static_cast<T>(value);
  }
  if (preprocessing.transforms == Transforms()) return;
  Count kept = 0;
  for (Count row = 0, k = 0; row < block.rows(); block.starts[++row] = kept) {
    for (; k < block.starts[row + 1]; ++k) {
      if (!preprocessing.uses(first_row + row, block.columns[k])) continue;
      block.columns[kept] = block.columns[k];
      block.values[kept++] = block.values[k];
    }
  }
  block.columns.resize(kept);
  block.values.resize(kept);
}

}  // namespace dspmv
