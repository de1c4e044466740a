#pragma once

#include <optional>
#include <string>

#include "dist/spgemm/plan.hpp"
#include "jobs/checks/spgemm_reference.hpp"
#include "verify/coverage.hpp"

namespace dspmv {

/// Brings a sparse product to rank 0's serial check. Every member is collective, and idle if the check is off.
template <Scalar T>
class SpgemmCheck {
 public:
  SpgemmCheck(const Run& run, SpgemmReference<T>& reference, const SpgemmPlan<T>& plan);

  [[nodiscard]] bool is_on() const { return coverage_.has_value(); }

  /// For a product that is only counted.
  void judge_lengths();

  /// For one that is formed: `begin`, then `judge` as a PieceVisitor, then `conclude`, which refuses an
  /// overflow even if the check is off.
  void begin();
  void judge(Range rows, const GlobalCsr<Wide<T>>& piece);
  void conclude(double frobenius, std::string_view of_what);

  /// After `begin`. Puts in the report how many rows are checked exactly, and whether the others are probed.
  void describe() const;

  /// On rank 0, afterwards. What was checked, in words.
  [[nodiscard]] const std::string& scope() const { return scope_; }

 private:
  struct Piece {
    std::vector<Index> file_rows;
    GlobalCsr<Wide<T>> entries;

    void resize(Index rows, Count size) {
      file_rows.resize(rows);
      entries.starts.resize(rows + 1);
      entries.columns.resize(size);
      entries.values.resize(size);
    }
  };

  void judge_arrived(SparseProductCheck<T>& check) const;

  const Run& run_;
  SpgemmReference<T>& reference_;
  const SpgemmPlan<T>& plan_;
  Count entries_;
  Count products_;
  std::optional<Coverage> coverage_;
  Layout layout_;  ///< Of the rows of the result.
  RowSelection selection_{{}};
  bool holds_operands_ = false;  ///< Those in no order, so that each is read once.
  bool is_probed_ = false;

  // On rank 0.
  std::vector<Piece> arrived_;  ///< One of each other rank. They are judged while the next ones arrive.
  std::vector<Piece> arriving_;
  std::string scope_;
};

}  // namespace dspmv
