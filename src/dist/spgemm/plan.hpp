#pragma once

#include <optional>

#include "dist/spgemm/factors.hpp"

namespace dspmv {

/// To `overlap` is to form a batch while the one before it is still in use.
enum class Goal : std::uint8_t { count, form, overlap };

/// What a product may take of this rank's device if the user sets no cap. On the CPU the host needs its share too.
Count default_cap(const Context& context);

/// The symbolic phase of a sparse product: how many entries each row has, and how a rank forms its rows within a cap on
/// memory. If they all fit, it keeps what the kernels found, so that forming the product, with these or later values of
/// the factors, counts nothing again. Otherwise the rows go in batches, each of which is counted anew.
template <Scalar T>
class SpgemmPlan {
 public:
  /// Collective. Neither it nor a batch holds more than `cap` bytes on the device, beside the factors, which must
  /// outlive it. It refuses a cap that is too small for one row.
  SpgemmPlan(const FetchedFactors<T>& factors, Count cap, Goal goal = Goal::form);

  [[nodiscard]] const FetchedFactors<T>& factors() const { return *factors_; }

  // Of this rank's rows.
  [[nodiscard]] Count entries() const { return is_whole() ? counted_.back()->entries() : starts_.back(); }
  [[nodiscard]] Count products() const { return products_; }
  [[nodiscard]] const std::vector<Range>& batches() const { return batches_; }
  [[nodiscard]] std::vector<Count> starts() const;

  /// Whether two batches fit under the cap at once.
  [[nodiscard]] bool overlaps() const { return overlaps_; }

  /// The time of the counts that it has kept, which forming the product is spared.
  [[nodiscard]] double seconds_saved() const { return is_whole() ? seconds_ : 0; }

  /// Rank-local. Queues one of the batches.
  [[nodiscard]] DeviceCsr<T> form(Range batch);

  /// Collective. All of the product. It lies in the host's memory if it does not fit under the cap.
  [[nodiscard]] DistributedCsr<T> form_all();

 private:
  class Needs;

  [[nodiscard]] bool is_whole() const { return !counted_.empty(); }
  [[nodiscard]] Device& device() const { return *factors_->context().device; }

  /// Counts steps for all rows at once for as long as they fit, and returns whether all did.
  bool count_whole(Needs& needs, Goal goal);
  void count_in_batches(Needs& needs, Goal goal);
  [[nodiscard]] DeviceCsr<T> join_batches();

  const FetchedFactors<T>* factors_;
  Count products_ = 0;
  std::vector<Range> batches_;
  bool overlaps_ = false;
  double seconds_ = 0;

  std::vector<std::unique_ptr<CountedProduct<T>>> counted_;  ///< For each step, if the product is whole.
  std::vector<Count> starts_;                                ///< If it is not.

  /// The left operand of the last step, which counting had to form. It serves the first `form`.
  std::optional<DeviceCsr<T>> intermediate_;
  Count revision_ = factors_->revision();  ///< Of the values that it was formed from.
};

}  // namespace dspmv
