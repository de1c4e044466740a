#pragma once

// Between operators and vectors on the devices, and dense matrices on rank 0. Everything here is collective.

#include "dist/operator.hpp"
#include "dist/vector/basis.hpp"
#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {

/// All of a square operator, in the file's order and column by column, from its products with the identity.
template <Scalar T>
std::vector<Wide<T>> dense_on_root(Operator<T>& a) {
  constexpr Index batch = 256;
  const Layout& layout = a.domain();
  std::vector<Wide<T>> dense;
  for (Index first = 0; first < layout.total(); first += batch) {
    const auto width = static_cast<int>(std::min(batch, layout.total() - first));
    std::vector<T> units(layout.local_size() * width);
    for (Index row = 0; row < layout.local_size(); ++row) {
      const Index column = layout.file_index(row) - first;
      if (Range{0, width}.contains(column)) units[row * width + column] = 1;
    }
    Vector<T> images(a.context(), a.range(), width);
    a.apply(Vector<T>(a.context(), layout, units, width), images);
    for (const std::vector<T>& local : images.local_columns()) {
      std::ranges::copy(layout.gather(local), std::back_inserter(dense));
    }
  }
  return dense;
}

/// Column i of the basis becomes `column(i)`, which is called on rank 0, and is in the file's order.
template <Scalar T>
void scatter_columns(Basis<T>& basis, int count, const auto& column) {
  const Layout& layout = basis.layout();
  for (int i = 0; i < count; ++i) {
    basis.assign(i, layout.from_file_order(layout.comm().is_root() ? elements_of<T>(column(i)) : std::vector<T>()));
  }
}

}  // namespace dspmv
