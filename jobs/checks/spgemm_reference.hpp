#pragma once

#include <map>

#include "core/threads.hpp"
#include "jobs/runtime/product_operands.hpp"
#include "verify/sparse_product_check.hpp"

namespace dspmv {

/// Rank 0's own reading of the factors of a product, on its spare threads.
template <Scalar T>
class SpgemmReference {
 public:
  SpgemmReference(const Run& run, const Formula& formula) : run_(run), formula_(formula) {}

  [[nodiscard]] const Formula& formula() const { return formula_; }

  /// Of the largest factor.
  [[nodiscard]] Count entries() const { return std::ranges::max(formula_, {}, &Operand::entries).entries; }

  /// That a check of every row holds.
  [[nodiscard]] double bytes() const;

  /// Collective. Given ample room, it expects a check of every row, and so reads while the GPU starts and loads.
  void begin_early();

  /// On all ranks. If so, the room has been found, and some of it is taken.
  [[nodiscard]] bool has_begun_early() const { return has_begun_early_; }

  // The others are for rank 0. If it `may_hold` the factors that are in no order, it reads each of them once.

  /// Goes on with an early beginning that fits the `selection`.
  void begin(const RowSelection& selection, bool may_probe, bool may_hold);

  /// Waits for what it has begun, if anything.
  void await() const {
    if (reading_) reading_->finish();
  }

  /// After `begin`.
  [[nodiscard]] SparseProductCheck<T>& check() {
    await();
    return *check_;
  }

  /// For a product that is only counted.
  [[nodiscard]] Verdict judge_lengths(const RowSelection& selection, std::span<const Count> lengths, Count products,
                                      bool may_hold);

 private:
  void open();
  [[nodiscard]] std::vector<CheckedMatrix> sources(bool may_hold);

  const Run& run_;
  const Formula& formula_;
  bool has_begun_early_ = false;
  std::map<std::pair<std::string, Orientation>, std::unique_ptr<MatrixSource>> opened_;
  std::unique_ptr<SparseProductCheck<T>> check_;
  std::unique_ptr<Background> reading_;
};

}  // namespace dspmv
