#pragma once

#include "dist/matrix/distributed_csr.hpp"
#include "dist/matrix/exchange.hpp"

namespace dspmv {

/// Rows on one device, and what their column numbers stand for.
template <Scalar T>
struct MappedRows {
  ColumnMap map;
  DeviceCsr<T> csr;
};

/// Brings a rank the rows of a matrix B that a ColumnMap names: its own, and the ghosts. Every member that takes B is
/// collective, and takes any matrix with the pattern of the first.
template <Scalar T>
class RowFetch {
 public:
  /// `wanted` owns what this rank owns of B's rows.
  RowFetch(const DistributedCsr<T>& b, const ColumnMap& wanted, Count staging_bytes);

  /// The entries that come from other ranks.
  [[nodiscard]] Count received() const { return ghost_starts_.back(); }

  /// A row for each local number of the map. It lets go of B's columns before it copies the values.
  [[nodiscard]] MappedRows<T> rows(DistributedCsr<T> b) const;

  /// Those of `rows` alone.
  [[nodiscard]] Buffer<T> values(const DistributedCsr<T>& b) const;

 private:
  [[nodiscard]] Count entries_below() const { return ghost_starts_[ghosts_below_]; }
  [[nodiscard]] PackedRows shared() const { return {shared_rows_.data(), shared_starts_.view()}; }
  [[nodiscard]] Buffer<Count> joined_starts(const DistributedCsr<T>& b) const;

  Count ghosts_below_;
  Buffer<LocalIndex> shared_rows_;  ///< That other ranks want.
  Buffer<Count> shared_starts_;
  std::vector<Count> ghost_starts_;
  std::unique_ptr<EntryExchange> exchange_;
};

}  // namespace dspmv
