#pragma once

#include <array>
#include <memory>

#include "solvers/checkpoint_store.hpp"
#include "solvers/linear/correction.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

/// Checkpoints store the numbers. `direct` takes the preconditioner for the inverse.
enum class LinearMethod : std::uint8_t { automatic, cg, minres, gmres, bicgstab, direct };

constexpr Activity activity_of(LinearMethod method) {
  constexpr std::array activities{Activity::survey, Activity::cg,       Activity::minres,
                                  Activity::gmres,  Activity::bicgstab, Activity::direct};
  return activities.at(static_cast<std::size_t>(method));
}

constexpr std::string_view name_of(LinearMethod method) {
  return method == LinearMethod::automatic ? "auto" : name_of(activity_of(method));
}

/// A method at work on a Correction. Every member is collective.
template <Scalar T>
class Corrector {
 public:
  virtual ~Corrector() = default;

  /// Queues steps, up to the next point at which the host should look at them.
  virtual void advance(Count most_steps) = 0;

  // Its state there, which includes that of the Correction.
  virtual void list_fields(Fields& fields) = 0;
  [[nodiscard]] virtual std::vector<SavedVectors<T>> vectors() = 0;
};

/// Collective. `restart` is for GMRES.
template <Scalar T>
std::unique_ptr<Corrector<T>> make_corrector(LinearMethod method, Correction<T>& equation, int restart);

template <Scalar T>
SavedVectors<T> saved_as(std::string name, MultiVector<T>& x) {
  SavedVectors<T> saved{std::move(name), x.layout(), {}};
  for (int j = 0; j < x.width(); ++j) saved.columns.push_back(x[j]);
  return saved;
}

}  // namespace dspmv
