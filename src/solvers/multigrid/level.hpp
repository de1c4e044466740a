#pragma once

#include "device/multigrid/kernels.hpp"
#include "dist/matrix/by_column.hpp"

namespace dspmv {

template <Scalar T>
const MultigridKernels<T>& multigrid_kernels_for(const DistributedCsr<T>& a) {
  return a.device().template kernels<T>().multigrid();
}

template <Scalar T>
SquareRows<T> square_rows(const DistributedCsr<T>& a, const int* kinds = nullptr) {
  return {a.local.view(), a.map().owned_locally().begin, kinds};
}

/// What the next level must be able to represent. That is either some near-null vectors, for which the unknowns of a
/// node stay together, or else a constant in each kind of unknown, for which the kinds stay apart.
template <Scalar T>
struct SmoothErrors {
  int block_size = 1;     ///< The unknowns of a node, or the kinds.
  int vectors = 0;        ///< Near-null ones.
  Buffer<T> near_null{};  ///< Row by row.
  Buffer<int> kinds{};    ///< Of each row, if it `has_kinds`.

  [[nodiscard]] bool has_kinds() const { return vectors == 0 && block_size > 1; }
};

/// A level while the hierarchy is built, in the units and the precision of the matrix.
template <Scalar T>
struct Level {
  DistributedCsr<T> a;
  Buffer<T> scales;  ///< As ScalingKernels gives them.
  SmoothErrors<T> errors{};
  Buffer<double> growths{};  ///< Of the rounding errors in each row. The finest level has none.
  bool is_finest = false;
};

/// A row whose rounding errors have grown by more is taken for a part of the null space. In single precision it holds
/// nothing else. In double precision it would magnify the rounding errors of the cycle until they drown the rest.
template <Scalar T>
inline constexpr double most_rounding_growth = by_precision<T>(1e6, 1e11);

}  // namespace dspmv
