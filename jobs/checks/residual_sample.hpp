#pragma once

#include <memory>
#include <string>

#include "jobs/checks/gathering.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/runtime/run.hpp"
#include "verify/sampled_rows.hpp"

namespace dspmv {

/// Brings a solver's answer to rank 0 on a sample of the rows, where whole vectors would not fit. It is collective.
template <Scalar T>
class ResidualSample {
 public:
  ResidualSample(const Run& run, Orientation orientation, Shape shape, Count entries,
                 const Preprocessing& preprocessing)
      : comm_(run.comm()), total_(shape.rows), rows_(sample_that_fits(run, shape.rows, parts_in<T> * entries)) {
    check_on_root(run, [&] {
      reference_ = std::make_unique<SampledRows<T>>(*reopen(run, run.options.matrices.front(), orientation, shape),
                                                    preprocessing, rows_);
    });
  }

  [[nodiscard]] const RowSelection& rows() const { return rows_; }
  [[nodiscard]] std::string scope() const { return "the residual on " + scope_of(rows_, total_); }

  /// On rank 0, the elements that the sample needs of a vector in the ranks' stretches.
  [[nodiscard]] std::vector<Wide<T>> at_rows(const std::vector<T>& stretch) const { return widened(stretch, rows_); }
  [[nodiscard]] std::vector<Wide<T>> at_columns(const std::vector<T>& stretch) const {
    return widened(stretch, reference_ ? reference_->columns() : rows_);
  }

  /// On rank 0, the same rows of another matrix times such a vector. Only rank 0 has the `other`.
  [[nodiscard]] std::vector<Wide<T>> image_under(const SampledRows<T>* other, const std::vector<T>& stretch) const {
    const std::vector<Wide<T>> x = widened(stretch, other != nullptr ? other->columns() : rows_);
    return other != nullptr ? other->times(x) : x;
  }

  /// On rank 0 alone.
  void judge(const ResidualClaim<Wide<T>>& claim, std::string_view name, Verdict& verdict) const {
    reference_->judge(claim, name, verdict);
  }

 private:
  [[nodiscard]] std::vector<Wide<T>> widened(const std::vector<T>& stretch, const RowSelection& selection) const {
    const std::vector<T> selected = gather_selected(comm_, stretch, selection);
    return {selected.begin(), selected.end()};
  }

  Comm comm_;
  Index total_;
  RowSelection rows_;
  std::unique_ptr<SampledRows<T>> reference_;  ///< On rank 0.
};

}  // namespace dspmv
