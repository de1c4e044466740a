#pragma once

#include <concepts>

#include "core/text.hpp"
#include "solvers/monitor.hpp"

namespace dspmv {

/// A solver, as the Driver sees it. Its members that are not const are collective.
template <typename Method, typename T>
concept IterativeMethod = requires(Method& method, Fields& fields) {
  method.start();
  method.resume();   // in the place of `start`, once the fields and the vectors have been restored
  method.advance();  // to the next point from which a run could resume
  { method.is_running() } -> std::same_as<bool>;
  { method.conclude() } -> std::same_as<bool>;  // whether it has converged
  { method.iterations() } -> std::same_as<Count>;

  // Its state. Which vectors are in use may depend on the fields.
  method.list_fields(fields);
  { method.vectors() } -> std::same_as<std::vector<SavedVectors<T>>>;
};

/// Runs a solver's loop, and keeps its history and its checkpoints.
template <Scalar T>
class Driver {
 public:
  explicit Driver(Monitor<T> monitor) : monitor_(std::move(monitor)) {}

  /// Some fields of the checkpoint to resume from, for a solver that needs them before it can make its state.
  template <typename Part>
  [[nodiscard]] std::optional<Part> peek() const {
    if (saved() == nullptr) return std::nullopt;
    Part part;
    Fields::unpack(*saved(), part);
    return part;
  }

  /// Collective.
  History run(IterativeMethod<T> auto& method) {
    saved() != nullptr ? resume(method) : method.start();
    while (method.is_running()) {
      method.advance();
      if (method.is_running()) offer(Occasion::pause, method);
    }
    offer(method.conclude() ? Occasion::converged : Occasion::unconverged, method);
    return std::move(history_);
  }

  /// For the method to call whenever the host has looked at the device's scalars.
  void report(const Progress& progress) {
    history_.add(progress);
    if (monitor_.observer) monitor_.observer(progress);
  }

 private:
  [[nodiscard]] const FieldValues* saved() const {
    return monitor_.store == nullptr ? nullptr : monitor_.store->saved_fields();
  }

  void resume(auto& method) {
    if (const auto unknown = Fields::unpack(*saved(), "history", history_, method)) {
      throw SharedError(bad_input("the checkpoint has a field '{}' that this dspmv cannot read", printable(*unknown)));
    }
    monitor_.store->restore(method.vectors());
    method.resume();
  }

  void offer(Occasion occasion, auto& method) {
    if (monitor_.store == nullptr) return;
    const auto fields = [&] { return Fields::pack("history", history_, method); };
    monitor_.store->offer(occasion, {method.iterations(), method.vectors(), fields});
  }

  Monitor<T> monitor_;
  History history_;
};

}  // namespace dspmv
