#pragma once

#include "problems/eigen/attempt_store.hpp"

namespace dspmv {

/// Why another method might do better after this ending, or nothing.
std::string_view setback_of(EigsMethod method, Ending ending);

/// A run that resumes goes on with the method that wrote its checkpoint.
std::vector<EigenAttempt> plan_from(EigenAttempt saved, std::vector<EigenAttempt> plan, EigsMethod named);

/// Goes through a plan until a method need not give way. The references must outlive it.
template <Scalar T>
class EigenAttempts {
 public:
  EigenAttempts(std::vector<EigenAttempt> plan, EigsMethod named, const SpectrumOptions& options,
                const Monitor<T>& monitor, const Notice& notice)
      : plan_(std::move(plan)), options_(options), monitor_(monitor), notice_(notice) {
    if (const std::optional<PlanProgress>& saved = store_.saved_progress()) {
      plan_ = plan_from(saved->attempt, plan_, named);
      earlier_ = saved->earlier_iterations;
    }
  }

  /// Collective. Returns the last result of `solve(method, options, monitor)`, and fails if there is none.
  template <Scalar Result>
  Spectrum<Result> run(const auto& solve) && {
    Spectrum<Result> last;
    while (true) {
      const EigenAttempt present = plan_.front();
      plan_.erase(plan_.begin());
      std::string setback;
      if (const std::optional<Error> error = shared_error_of([&] { last = attempt<Result>(present, solve); })) {
        setback = error->what();
        note_refusal(present.method, *error, plan_.empty() && last.values.empty());
      } else {
        setback = setback_of(present.method, last.ending);
        // Only a method that was slow deserves another try.
        if (last.ending != Ending::stalled) std::erase(plan_, EigenAttempt{present.method});
      }
      if (!plan_.empty() && plan_.front().is_only_for_zeros && last.ending != Ending::only_zeros) {
        plan_.erase(plan_.begin());
      }
      if (setback.empty() || plan_.empty()) return last;
      notice_(fmt::format("the {} method gives way to {}: {}", name_of(present.method), name_of(plan_.front().method),
                          setback));
    }
  }

 private:
  template <Scalar Result>
  Spectrum<Result> attempt(EigenAttempt present, const auto& solve) {
    SpectrumOptions options = options_;
    options.may_give_way = present.may_give_way && !plan_.empty();
    options.most_iterations = std::max<Count>(1, options.most_iterations - earlier_);
    const Observer observer = [&](Progress progress) {
      progress.iterations += earlier_;
      if (monitor_.observer) monitor_.observer(progress);
    };
    CheckpointStore<T>* store = store_.follow({present, earlier_}, !options.may_give_way, options.most_iterations);
    Spectrum<Result> result = solve(present.method, options, {observer, store});
    result.history.postpone(earlier_);
    earlier_ += result.iterations;
    result.iterations = earlier_;
    return result;
  }

  /// Ends the run if the error is not the method's own, or if it `is_final`.
  void note_refusal(EigsMethod method, const Error& error, bool is_final) {
    if (store_.is_at_fault() || store_.is_unrestored() || (is_final && refusals_.empty())) throw SharedError(error);
    const std::string refusal = fmt::format(". {}: {}", name_of(method), error.what());
    if (refusals_.find(refusal) == std::string::npos) refusals_ += refusal;
    if (is_final) throw SharedError(Error(error.status(), "no method can solve this problem" + refusals_));
  }

  std::vector<EigenAttempt> plan_;
  const SpectrumOptions& options_;
  const Monitor<T>& monitor_;
  const Notice& notice_;
  AttemptStore<T> store_{monitor_.store};
  Count earlier_ = 0;  ///< The iterations of the attempts so far.
  std::string refusals_;
};

}  // namespace dspmv
