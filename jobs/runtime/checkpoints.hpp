#pragma once

#include <memory>
#include <optional>

#include "io/output/checkpoint.hpp"
#include "jobs/cli/solver_options.hpp"
#include "jobs/runtime/checkpoint_schedule.hpp"
#include "jobs/runtime/run.hpp"
#include "solvers/checkpoint_store.hpp"
#include "verify/digest.hpp"

namespace dspmv {

/// The options that make one problem differ from another, with their values. Checkpoints store them, so a key or a
/// value that is spelt anew makes every existing checkpoint one of another problem.
using ProblemKeys = std::vector<std::pair<std::string, std::string>>;

// Collective. Of this rank's rows, which are in the order of the file.
template <WideScalar V>
Digest digest_on_hosts(const Comm& comm, const DistributedRows<V>& matrix);
template <Scalar T>
Digest digest_on_devices(const DistributedCsr<T>& matrix);

/// Keeps a solver's state in the file that --checkpoint names. Every member is collective, and idle without that.
template <Scalar T>
class Checkpoints final : public CheckpointStore<T> {
 public:
  /// Opens the file, if it exists, and refuses it at once if it was made by another job, precision, field or `problem`.
  Checkpoints(const Run& run, CheckpointOptions options, const ProblemKeys& problem);

  /// Refuses a checkpoint that has gone beyond the iterations at which `option` stops the run.
  void refuse_if_past(std::string_view option, Count iterations) const;

  /// Each adds to what the checkpoints say of their problem, and refuses one that says otherwise.
  void identify(const std::string& what, const std::string& value, const std::string& if_absent = "unknown");
  void identify(const std::string& what, const Layout& layout, const std::vector<T>& local);

  template <WideScalar V>
  void identify(const DistributedRows<V>& matrix) {
    if (!path_.empty()) identify(matrix.shape(), digest_on_hosts(run_.comm(), matrix));
  }

  /// It may be real although the vectors are complex.
  template <Scalar Value>
  void identify(const DistributedCsr<Value>& matrix) {
    if (!path_.empty()) identify(matrix.shape(), digest_on_devices(matrix));
  }

  /// By this rank's part of its digest, or as absent.
  void identify_mass(const std::optional<Digest>& mine);

  /// For the solver; null if idle.
  [[nodiscard]] CheckpointStore<T>* store() { return path_.empty() ? nullptr : this; }

  [[nodiscard]] const FieldValues* saved_fields() const override;
  void restore(const std::vector<SavedVectors<T>>& vectors) override;
  void offer(Occasion occasion, const Snapshot<T>& snapshot) override;

 private:
  void identify(Shape shape, const Digest& mine);

  /// What the checkpoint to resume from says of its problem.
  [[nodiscard]] std::optional<std::string> saved_value(const std::string& what) const;

  /// Returns the signal that any rank has got, or 0.
  int confer();
  void pause(int signal, const Snapshot<T>& snapshot);

  /// Returns why it failed.
  std::optional<Error> save(const Snapshot<T>& snapshot);
  void warn(const Error& unwritten) const;
  [[noreturn]] void stop(int signal, Count iterations) const;

  const Run& run_;
  CheckpointOptions options_;
  const std::string& path_ = options_.path;
  CheckpointHeader header_;
  std::unique_ptr<CheckpointReader> saved_;
  std::unique_ptr<CheckpointSchedule> schedule_;  ///< From the first pause on.
};

}  // namespace dspmv
