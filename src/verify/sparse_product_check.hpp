#pragma once

#include <optional>

#include "verify/freivalds_check.hpp"
#include "verify/reference_rows.hpp"

namespace dspmv {

/// Judges a product of sparse matrices as its rows stream past, in any order. The selected rows must have the exact
/// pattern and values within their bounds; if those are not all, and it `may_probe`, every row must pass the probe too.
template <Scalar T>
class SparseProductCheck {
 public:
  SparseProductCheck(FactorSources sources, RowSelection selection, std::uint64_t seed, bool may_probe = true);

  /// `rows` of `block` are the result's from `first_row` on. Throws if a value may have overflowed.
  void judge_rows(Index first_row, const GlobalCsr& block, Range rows);

  /// Once every row has been judged. The arguments are what the job reports.
  [[nodiscard]] Verdict conclude(Count entries, Count products, double frobenius);

 private:
  /// Returns whether the columns ascend and are in range.
  bool judge_form(Index row, std::span<const Index> columns);
  void judge_exactly(Index row, std::span<const Index> columns, std::span<const double> values);

  Shape shape_;
  RowSelection selection_;
  ReferenceRows<T> reference_;
  std::optional<FreivaldsCheck<T>> freivalds_;
  Verdict verdict_;
  Count rows_seen_ = 0;
  Count entries_seen_ = 0;
  Wide squares_ = 0;
};

/// For a product that was only counted: the `lengths` of the selected rows.
template <Scalar T>
Verdict check_lengths(FactorSources sources, const RowSelection& selection, std::span<const Count> lengths,
                      Count products);

}  // namespace dspmv
