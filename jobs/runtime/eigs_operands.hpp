#pragma once

// Everything here is collective.

#include "core/transforms.hpp"
#include "jobs/runtime/checkpoints.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {

enum class SymmetryNeed : std::uint8_t { required, for_power_method, none };

/// How `eigs` reads its matrix.
struct EigsReading {
  Transforms transforms;
  SymmetryNeed symmetry = SymmetryNeed::required;
  SmallEntries small = SmallEntries::may_vanish;
};

template <Scalar T>
struct ChangedMatrix {
  DistributedCsr<T> rows;
  int exponent = 0;  ///< They have been divided by this power of two.
  bool is_symmetric = false;
};

/// Reads the matrix and changes it. It refuses one that lacks the symmetry that is needed.
template <Scalar T>
ChangedMatrix<T> load_changed(const Run& run, const MatrixSource& source, const EigsReading& reading,
                              Checkpoints<T>& checkpoints);

/// Reads a mass matrix, and spreads it as `a` is.
template <Scalar T>
DistributedCsr<T> load_mass(const Run& run, const MatrixSource& source, Symmetrization symmetrization,
                            const DistributedCsr<T>& a, Checkpoints<T>& checkpoints);

}  // namespace dspmv
