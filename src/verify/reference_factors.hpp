#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/numbering.hpp"
#include "io/sources/scan.hpp"

namespace dspmv {

/// One may occur twice.
using FactorSources = std::span<const MatrixSource* const>;

/// What the selected rows of a product of sparse matrices need: those rows of the first factor, and the rows of the
/// others that they lead to.
struct ReferenceFactors {
  struct Factor {
    std::shared_ptr<const GlobalCsr> rows;
    std::optional<Numbering> held{};  ///< Which rows of a later factor those are, unless they are all.

    [[nodiscard]] Range entries_of(Index row) const {
      const Index place = held ? held->number_of(row) : row;
      return rows->entries_of({place, place + 1});
    }
  };

  std::vector<Factor> factors;
  bool suits_compensated_sums = true;  ///< By their values, and by this processor.
};

/// Their values are rounded to T.
template <Scalar T>
ReferenceFactors read_factors(FactorSources sources, const RowSelection& selection);

}  // namespace dspmv
