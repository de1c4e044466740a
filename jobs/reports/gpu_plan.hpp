#pragma once

#include "io/sources/scan.hpp"
#include "jobs/runtime/run.hpp"
#include "model/forecast.hpp"

namespace dspmv {

/// What a product with a vector, and a solve, would take on some number of GPUs. The ranks that work it out hold one
/// block of the matrix each. Every member that is not trivial is collective.
template <Scalar T>
class Plan {
 public:
  /// Cuts the rows as such a run would.
  Plan(const Run& run, const MatrixSource& source, int gpus);

  /// As stored, so before a source with row access has merged its repeats.
  [[nodiscard]] Count entries() const { return entries_; }

  /// Reads the matrix, and shows `visit` each block of this rank's rows, rounded to T.
  void stream(const ScanVisitor<Wide<T>>& visit);

  /// Afterwards, in the report and the summary.
  void describe() const;

 private:
  Partition cut_rows(int gpus);
  void describe_solve() const;

  const Run& run_;
  const MatrixSource& source_;
  Count held_entries_;
  Count entries_ = 0;
  Partition rows_;
  std::vector<PartCounts> parts_;
  EntryCost cost_;
};

}  // namespace dspmv
