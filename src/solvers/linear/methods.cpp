#include "solvers/linear/methods.hpp"

#include "solvers/linear/bicgstab.hpp"
#include "solvers/linear/cg.hpp"
#include "solvers/linear/gmres.hpp"
#include "solvers/linear/minres.hpp"
#include "solvers/recorded_step.hpp"

namespace dspmv {
namespace {

/// For a preconditioner that is a factorisation.
template <Scalar T>
class Substitution {
 public:
  explicit Substitution(Correction<T>& equation) : e_(equation) {}

  void advance(Count /*most_steps*/) {
    e_.precondition(e_.r, e_.d);
    e_.convergence.note(e_.reals(0));
  }

 private:
  Correction<T>& e_;
};

/// Where a step takes less time than the host needs to look at it, several are queued at once.
template <Scalar T>
Count steps_between_looks(const Operator<T>& a) {
  constexpr Count most_rows = 500'000;
  const bool is_short = a.range().total() <= most_rows * a.context().comm.size();
  return is_short && !a.is_foreign() && !a.context().device->is_host() ? 4 : 1;
}

template <Scalar T, typename Algorithm>
class CorrectorBy final : public Corrector<T> {
 public:
  explicit CorrectorBy(Correction<T>& equation, auto... settings) : e_(equation), algorithm_(equation, settings...) {
    if constexpr (has_steps) {
      step_ = std::make_unique<RecordedStep>(e_.slowest_operator(), [this] { algorithm_.step(); });
    }
  }

  void advance(Count most_steps) override {
    if constexpr (has_steps) {
      for (Count left = std::min(most_steps, steps_between_looks(e_.slowest_operator())); left > 0; --left) {
        step_->queue();
      }
    } else {
      algorithm_.advance(most_steps);
    }
  }

  void list_fields(Fields& fields) override {
    fields("convergence", e_.convergence);
    if constexpr (has_steps) fields("method", algorithm_);
  }

  std::vector<SavedVectors<T>> vectors() override {
    std::vector<SavedVectors<T>> all{saved_as("r", e_.r), saved_as("d", e_.d)};
    if constexpr (has_steps) {
      algorithm_.list_vectors([&](const char* name, MultiVector<T>& x) { all.push_back(saved_as(name, x)); });
    }
    return all;
  }

 private:
  static constexpr bool has_steps = requires(Algorithm algorithm) { algorithm.step(); };

  Correction<T>& e_;
  Algorithm algorithm_;
  std::unique_ptr<RecordedStep> step_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Corrector<T>> make_corrector(LinearMethod method, Correction<T>& equation, int restart) {
  if (method == LinearMethod::cg) return std::make_unique<CorrectorBy<T, ConjugateGradients<T>>>(equation);
  if (method == LinearMethod::minres) return std::make_unique<CorrectorBy<T, Minres<T>>>(equation);
  if (method == LinearMethod::gmres) return std::make_unique<CorrectorBy<T, Gmres<T>>>(equation, restart);
  if (method == LinearMethod::bicgstab) return std::make_unique<CorrectorBy<T, Bicgstab<T>>>(equation);
  return std::make_unique<CorrectorBy<T, Substitution<T>>>(equation);
}

DSPMV_INSTANTIATE(make_corrector);

}  // namespace dspmv
