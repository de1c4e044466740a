#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "dist/vector/basis.hpp"
#include "solvers/fields.hpp"

namespace dspmv {

/// Vectors of a solver's state, where they lie on the device.
template <Scalar T>
struct SavedVectors {
  std::string name;
  Layout layout;
  std::vector<View<T>> columns;
};

/// The first `count` columns of a basis.
template <Scalar T>
SavedVectors<T> saved_columns(std::string name, Basis<T>& basis, int count) {
  SavedVectors<T> saved{std::move(name), basis.layout(), {}};
  for (int i = 0; i < count; ++i) saved.columns.push_back(basis[i]);
  return saved;
}

/// All that a solver needs to go on.
template <Scalar T>
struct Snapshot {
  Count iterations = 0;
  std::vector<SavedVectors<T>> vectors;
  std::function<FieldValues()> fields;  ///< The rest, which is the same on every rank.
};

enum class Occasion : std::uint8_t {
  pause,  ///< After some progress, and before more.
  converged,
  unconverged,
};

/// Holds a solver's state between runs. A solver that resumes on the same ranks ends in the same bits as one that was
/// never stopped. The members that are not const are collective.
template <Scalar T>
class CheckpointStore {
 public:
  virtual ~CheckpointStore() = default;

  /// Those of the snapshot to resume from, or null.
  [[nodiscard]] virtual const FieldValues* saved_fields() const = 0;

  /// Fills the vectors from that snapshot.
  virtual void restore(const std::vector<SavedVectors<T>>& vectors) = 0;

  /// It may save the snapshot, and at a pause end the run with a SharedError.
  virtual void offer(Occasion occasion, const Snapshot<T>& snapshot) = 0;
};

}  // namespace dspmv
