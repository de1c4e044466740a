#pragma once

#include <memory>
#include <optional>

#include "core/csr.hpp"
#include "partition/column_map.hpp"
#include "partition/halo_plan.hpp"
#include "partition/layout.hpp"

namespace dspmv {

/// What this rank owns of the columns, or nothing if a LocalIndex cannot number some rank's. So wide a matrix can only
/// be the last factor of a sparse product.
inline Range mappable_part(const Layout& cols) {
  return cols.partition().largest() <= most_local_indices ? cols.owned() : Range{};
}

/// How a matrix is spread over the ranks, and what this rank's local column numbers stand for.
class Distribution {
 public:
  /// The map owns the `mappable_part` of `cols`.
  Distribution(Layout rows, Layout cols, ColumnMap map)
      : rows_(std::move(rows)), cols_(std::move(cols)), map_(std::move(map)) {}

  [[nodiscard]] const Comm& comm() const { return rows_.comm(); }
  [[nodiscard]] const Layout& rows() const { return rows_; }
  [[nodiscard]] const Layout& cols() const { return cols_; }
  [[nodiscard]] const ColumnMap& map() const { return map_; }
  [[nodiscard]] Shape shape() const { return {rows_.total(), cols_.total()}; }

  /// Collective. It is planned when it is first asked for.
  [[nodiscard]] const HaloPlan& halo() const;

 private:
  Layout rows_;
  Layout cols_;
  ColumnMap map_;
  mutable std::optional<HaloPlan> halo_;
};

/// Collective. Refuses a partition that gives some rank more rows or columns than a LocalIndex can number.
void require_local_indices(const Partition& partition, std::string_view what);

/// A square matrix has its columns where its rows are; any other, evenly spread.
Partition column_partition(const Partition& rows, Index cols);

}  // namespace dspmv
