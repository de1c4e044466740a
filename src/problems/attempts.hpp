#pragma once

#include "problems/inverses.hpp"
#include "solvers/linear/standing.hpp"

namespace dspmv {

/// An attempt that failed, and gave way to the next.
struct Setback {
  Attempt attempt;
  LinearStop stop = LinearStop::running;  ///< It stays so if the attempt never began.
  Count iterations = 0;
  std::string obstacle{};  ///< Why it never began. Checkpoints do not hold it.

  void list_fields(auto& visit) { visit("attempt", attempt, "stop", stop, "iterations", iterations); }
};

/// How far a plan has been followed.
struct PlanPosition {
  Attempt attempt;  ///< The present one.
  Count attempts_begun = 0;

  void list_fields(auto& visit) { visit("attempt", attempt, "attempts_begun", attempts_begun); }
};

/// Goes through a plan, and builds what each attempt needs. The members that are not const are collective.
template <Scalar T>
class Attempts {
 public:
  /// It begins with the first that can be built, unless a run resumes at a `saved` position.
  Attempts(std::vector<Attempt> plan, Inverses<T> inverses, std::optional<PlanPosition> saved)
      : plan_(std::move(plan)), inverses_(std::move(inverses)), at_(saved.value_or(PlanPosition())) {
    saved ? build(false) : begin_next();
  }

  [[nodiscard]] const Attempt& present() const { return at_.attempt; }

  /// About A^-1, or null.
  [[nodiscard]] const std::shared_ptr<Operator<T>>& inverse() const { return inverse_; }

  [[nodiscard]] bool has_next() const { return at_.attempts_begun < std::ssize(plan_); }
  [[nodiscard]] const std::vector<Setback>& setbacks() const { return setbacks_; }
  [[nodiscard]] const Inverses<T>& inverses() const { return inverses_; }

  /// The present one has failed so, after so many iterations.
  void move_on(LinearStop stop, Count iterations) {
    setbacks_.push_back({at_.attempt, stop, iterations});
    begin_next();
  }

  void list_fields(auto& visit) {
    Count setbacks = std::ssize(setbacks_);
    visit("plan", at_, "setbacks", setbacks);
    setbacks_.resize(setbacks);
    for (Setback& setback : setbacks_) visit("setback", setback);
  }

 private:
  void build(bool is_optional) {
    inverse_.reset();
    inverse_ = inverses_(at_.attempt, is_optional);
  }

  /// It passes over those that cannot be built, but for the last.
  void begin_next() {
    while (true) {
      at_.attempt = plan_.at(at_.attempts_begun++);
      const std::optional<Error> error = shared_error_of([&] { build(has_next()); });
      if (!error) return;
      if (!has_next()) throw SharedError(*error);
      setbacks_.push_back({.attempt = at_.attempt, .obstacle = error->what()});
    }
  }

  std::vector<Attempt> plan_;
  Inverses<T> inverses_;
  PlanPosition at_;
  std::shared_ptr<Operator<T>> inverse_;
  std::vector<Setback> setbacks_;
};

}  // namespace dspmv
