#pragma once

#include "core/csr.hpp"

namespace dspmv {

/// Where one rank's consecutive rows belong in a matrix that is being written.
template <WideScalar V>
struct RowShare {
  Shape shape;
  Count entries = 0;  ///< Of the whole matrix.
  Index first_row = 0;
  Count first_entry = 0;
  Count own_entries = 0;
  const GlobalCsr<V>* rows = nullptr;  ///< All of them, if every rank has its own already.
};

/// A sparse matrix file that all ranks fill at once, each at its own pace.
template <WideScalar V>
class RowWriter {
 public:
  /// Collective.
  virtual ~RowWriter() = default;

  /// Rank-local. This rank's next rows.
  virtual void append(const GlobalCsr<V>& rows) = 0;

  /// Collective. Unlike the destructor, it reports a write that failed late.
  virtual void close() = 0;
};

}  // namespace dspmv
