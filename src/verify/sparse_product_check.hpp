#pragma once

#include <optional>

#include "verify/freivalds_check.hpp"
#include "verify/reference_factors.hpp"

namespace dspmv {

/// Judges a product of sparse matrices as its rows stream past, in any order. The selected rows must have the exact
/// pattern and values within their bounds; if those are not all, and it `may_probe`, every row must pass the probe too.
template <Scalar T>
class SparseProductCheck {
 public:
  SparseProductCheck(FactorSources sources, RowSelection selection, std::uint64_t seed, bool may_probe = true);

  /// Row i of `piece` is the result's row rows[i]. Throws if a value may have overflowed.
  void judge_rows(std::span<const Index> rows, const GlobalCsr<Wide<T>>& piece);

  /// Once every row has been judged. The arguments are what the job reports.
  [[nodiscard]] Verdict conclude(Count entries, Count products, double frobenius);

 private:
  /// Of some rows.
  struct Findings {
    Verdict verdict;
    Count products = 0;
    Extended squares = 0;
  };

  void judge_row(Index row, std::span<const Index> columns, std::span<const Wide<T>> values, auto& reference,
                 Findings& findings) const;

  Shape shape_;
  RowSelection selection_;
  ReferenceFactors factors_;
  std::optional<FreivaldsCheck<T>> freivalds_;
  Findings findings_;
  Count rows_seen_ = 0;
  Count entries_seen_ = 0;
};

/// For a product that was only counted: the `lengths` of the selected rows.
template <Scalar T>
Verdict check_lengths(FactorSources sources, const RowSelection& selection, std::span<const Count> lengths,
                      Count products);

}  // namespace dspmv
