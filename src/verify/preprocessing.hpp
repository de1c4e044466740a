#pragma once

#include "core/transforms.hpp"
#include "io/sources/scan.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// What a solver made of its source.
struct Preprocessing {
  Transforms transforms{};
  bool is_centered = false;
  int exponent = 0;  ///< Everything is divided by this power of two, which only keeps it in range.

  /// What the source's 1 becomes.
  [[nodiscard]] Wide unit() const { return std::ldexp(Wide{1}, -exponent); }
};

/// Calls `visit(row, column, value)` with what the selected rows of the source add to the symmetrised and divided
/// matrix, without its loops if it is a graph. A position may come twice, with a part of its value each time.
template <Scalar T>
void for_each_symmetrized(const MatrixSource& source, const Preprocessing& preprocessing, const RowSelection& selection,
                          const auto& visit) {
  const Symmetrization how = preprocessing.transforms.symmetrization;
  const Wide share = how == Symmetrization::average ? 0.5 : 1;
  const Wide unit = preprocessing.unit();
  const bool skips_loops = preprocessing.transforms.laplacian != Laplacian::none;
  scan_rows(source, selection, [&](Count first_place, const GlobalCsr& block) {
    for (Index row = 0; row < block.rows(); ++row) {
      const Index i = selection.row_at(first_place + row);
      for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
        const Index j = block.columns[k];
        if (!is_used(how, i, j) || (skips_loops && i == j)) continue;
        const Wide value = static_cast<T>(block.values[k]) * (i == j ? 1 : share) * unit;
        visit(i, j, value);
        if (i != j && how != Symmetrization::none) visit(j, i, value);
      }
    }
  });
}

}  // namespace dspmv
