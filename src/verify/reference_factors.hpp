#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "core/numbering.hpp"
#include "verify/checked_matrix.hpp"

namespace dspmv {

/// One may occur twice.
using FactorSources = std::span<const CheckedMatrix>;

/// What the selected rows of a product of sparse matrices need: those rows of the first factor, and the rows of the
/// others that they lead to.
struct ReferenceFactors {
  struct Factor {
    using Rows = std::variant<GlobalCsr<double>, GlobalCsr<Complex<double>>>;

    std::shared_ptr<const Rows> rows;  ///< In the factor's own field.
    std::optional<Numbering> held{};   ///< Which rows of a later factor those are, unless they are all.

    /// Calls `work` with the rows of a factor of a product in T.
    template <Scalar T>
    decltype(auto) visit(const auto& work) const {  // NOLINT(modernize-use-nodiscard): it may be void
      if constexpr (is_complex<T>) {
        if (const auto* complex = std::get_if<GlobalCsr<Complex<double>>>(rows.get())) return work(*complex);
      }
      return work(std::get<GlobalCsr<double>>(*rows));
    }

    [[nodiscard]] Index place_of(Index row) const { return held ? held->number_of(row) : row; }
  };

  std::vector<Factor> factors;
  bool suits_compensated_sums = true;  ///< By their values, and by this processor.
};

/// Their values are rounded to the precision of T.
template <Scalar T>
ReferenceFactors read_factors(FactorSources sources, const RowSelection& selection);

}  // namespace dspmv
