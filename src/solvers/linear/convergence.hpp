#pragma once

#include "dist/vector/per_column.hpp"

namespace dspmv {

/// Follows the residual of each column on the devices. A column stops once it has met its goal, has diverged or has
/// broken down. A method multiplies its updates by `active`, so steps that were queued beyond that change nothing.
/// Every member is collective.
class Convergence {
 public:
  struct Column {
    bool is_active = false;
    Count steps = 0;
    double residual = 0;
    double least_residual = 0;
    double goal = 0;

    [[nodiscard]] bool has_met_goal() const { return residual <= goal; }
  };

  /// A residual has diverged once it is `most_growth` times its least.
  Convergence(const Context& context, const std::vector<double>& residuals, const std::vector<double>& goals,
              double most_growth)
      : residual_(context, residuals), goal_(context, goals), most_growth_(most_growth) {}

  /// 1 or 0.
  [[nodiscard]] const Reals& active() const { return active_; }

  /// A column breaks down unless this holds.
  void require(const Reals& condition) { active_ = active_ && condition; }

  /// Ends a step.
  void note(const Reals& residual) {
    steps_ = steps_ + active_;
    residual_ = select(active_, residual, residual_);
    least_ = fmin(least_, residual_);
    require(residual_ > goal_ && least_ * most_growth_ > residual_);
  }

  /// Waits for the devices.
  [[nodiscard]] std::vector<Column> look() const {
    std::vector<Column> columns;
    for (int j = 0; j < goal_.width(); ++j) {
      const auto [active, steps, residual, least, goal] =
          DeviceReal::fetch(active_[j], steps_[j], residual_[j], least_[j], goal_[j]);
      columns.push_back({active != 0, static_cast<Count>(steps), residual, least, goal});
    }
    return columns;
  }

  void list_fields(auto& visit) {
    visit("residual", residual_, "goal", goal_, "least", least_, "active", active_, "steps", steps_);
  }

 private:
  Reals residual_;
  Reals goal_;
  double most_growth_;
  Reals least_ = residual_;
  Reals active_ = residual_ > goal_;
  Reals steps_{goal_.context(), goal_.width()};
};

}  // namespace dspmv
