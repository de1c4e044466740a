#pragma once

#include "problems/eigen/plan.hpp"
#include "solvers/checkpoint_store.hpp"

namespace dspmv {

/// Where a plan stands. A checkpoint without these fields is of Lanczos' method, or of the power method.
struct PlanProgress {
  EigenAttempt attempt;
  Count earlier_iterations = 0;

  void list_fields(auto& visit) { visit("attempt", attempt, "attempt.earlier_iterations", earlier_iterations); }
};

/// Stands between a store and one attempt after another, and keeps the PlanProgress with the fields of each.
template <Scalar T>
class AttemptStore final : public CheckpointStore<T> {
 public:
  /// `store` may be null.
  explicit AttemptStore(CheckpointStore<T>* store) : store_(store) {
    if (store == nullptr || store->saved_fields() == nullptr) return;
    fields_ = *store->saved_fields();
    PlanProgress saved;
    Fields::unpack(*fields_, saved);
    std::erase_if(*fields_, [](const auto& field) { return field.first.starts_with("attempt."); });
    saved_progress_ = saved;
  }

  [[nodiscard]] const std::optional<PlanProgress>& saved_progress() const { return saved_progress_; }

  /// Whether an error came from the store, and so is no failure of the attempt.
  [[nodiscard]] bool is_at_fault() const { return is_busy_; }

  /// Whether the saved state still waits for its method.
  [[nodiscard]] bool is_unrestored() const { return fields_.has_value(); }

  /// For the next attempt. Its last state is kept only if it is final, or has run into the `limit` on iterations.
  [[nodiscard]] CheckpointStore<T>* follow(PlanProgress progress, bool is_final, Count limit) {
    progress_ = progress;
    least_to_keep_ = is_final ? 0 : limit;
    return store_ == nullptr ? nullptr : this;
  }

  [[nodiscard]] const FieldValues* saved_fields() const override { return fields_ ? &*fields_ : nullptr; }

  void restore(const std::vector<SavedVectors<T>>& vectors) override {
    is_busy_ = true;
    store_->restore(vectors);
    fields_.reset();
    is_busy_ = false;
  }

  void offer(Occasion occasion, const Snapshot<T>& snapshot) override {
    if (occasion == Occasion::unconverged && snapshot.iterations < least_to_keep_) return;
    const auto fields = [&] {
      FieldValues all = snapshot.fields();
      all.merge(Fields::pack(progress_));
      return all;
    };
    is_busy_ = true;
    store_->offer(occasion, {progress_.earlier_iterations + snapshot.iterations, snapshot.vectors, fields});
    is_busy_ = false;
  }

 private:
  CheckpointStore<T>* store_;
  std::optional<FieldValues> fields_;
  std::optional<PlanProgress> saved_progress_;
  PlanProgress progress_;
  Count least_to_keep_ = 0;
  bool is_busy_ = false;
};

}  // namespace dspmv
