#pragma once

#include <mutex>

#include "core/text.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "io/sources/load.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {

/// What rounding to T does to a matrix.
template <Scalar T>
class Rounding {
 public:
  Rounding(const Run& run, const MatrixSource& source, SmallEntries small)
      : run_(run), source_(source), small_(small) {}

  /// From any thread.
  void round(Index first_row, GlobalCsr<Wide<T>>& rows) {
    double largest = 0;
    if constexpr (is_single_precision<T>) {
      for (const Wide<T> value : rows.values) largest = std::max(largest, magnitude(value));
    }
    const Count vanished = round_values<T>(source_.name(), first_row, rows);
    const std::scoped_lock lock(mutex_);
    largest_ = std::max(largest_, largest);
    vanished_ += vanished;
  }

  /// Collective.
  DistributedCsr<T> rounded(DistributedCsr<Wide<T>> a) {
    return collectively(run_.comm(), [&]() -> DistributedCsr<T> {
      Kernels<Wide<T>>& in_double = a.device().template kernels<Wide<T>>();
      CsrKernels<T>& kernels = a.device().template kernels<T>().csr();
      Buffer<T> values;
      if constexpr (is_single_precision<T>) {
        largest_ = in_double.largest_magnitude(a.local.values.view());
        vanished_ = kernels.statistics().count_vanishing(a.local.values.view());
        values = kernels.rounded(a.local.values.view());
      } else {
        values = a.local.values.share();
      }
      if (const std::optional<Count> overflow = kernels.find_non_finite(values.view())) refuse_row_with(*overflow, a);
      return {a.context,
              a.distribution,
              {a.local.cols, std::move(a.local.starts), std::move(a.local.columns), std::move(values)}};
    });
  }

  /// For values that the device has taken without rounding.
  void take_exact(const DistributedCsr<T>& a) {
    if (is_single_precision<T>) largest_ = a.device().template kernels<T>().largest_magnitude(a.local.values.view());
  }

  /// Collective. Refuses or notes what was lost, and gives the source's own notes.
  void conclude() const {
    require_normal_scale<T>(run_.comm(), source_.name(), largest_);
    const Count vanished = run_.comm().sum(vanished_);
    if (vanished > 0 && small_ == SmallEntries::needed) {
      throw SharedError(bad_input("{}: has {} too small for f32, which may decide the answer; use --precision f64",
                                  source_.name(), count_entries(vanished)));
    }
    note_vanished(run_, source_.name(), vanished);
    note_on_source(run_, source_, scalar_field<T>);
  }

 private:
  /// In the words that the host has for it.
  void refuse_row_with(Count entry, const DistributedCsr<Wide<T>>& a) {
    const std::vector<Count> starts = download(a.device(), a.local.starts.view());
    const Index row = std::ranges::upper_bound(starts, entry) - starts.begin() - 1;
    GlobalCsr<Wide<T>> faulty = download_rows(a.device(), a.local, *a.distribution, {row, row + 1});
    round(a.rows().owned().begin + row, faulty);
  }

  const Run& run_;
  const MatrixSource& source_;
  SmallEntries small_;
  std::mutex mutex_;
  double largest_ = 0;
  Count vanished_ = 0;
};

}  // namespace dspmv
