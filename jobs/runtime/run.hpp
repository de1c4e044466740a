#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string_view>

#include "core/phases.hpp"
#include "device/context.hpp"
#include "dist/matrix/matrix.hpp"
#include "io/sources/source.hpp"
#include "jobs/cli/options.hpp"
#include "jobs/reports/report.hpp"
#include "verify/coverage.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// Where rank 0 talks to the user.
struct Console {
  std::ostream& out;
  std::ostream& err;
  bool is_terminal = false;  ///< Whether `out` ends up on one.
};

/// What every job works with.
struct Run {
  const Options& options;
  const Context& context;
  Report& report;
  PhaseClock& clock;
  Console console;

  [[nodiscard]] const Comm& comm() const { return context.comm; }
  [[nodiscard]] Orientation orientation() const {
    return options.transpose ? Orientation::transposed : Orientation::plain;
  }

  /// Of the first matrix, after --transpose.
  [[nodiscard]] Shape as_used(Shape stored) const { return options.transpose ? stored.transposed() : stored; }

  /// A line of output, from rank 0.
  void print(std::string_view line) const;

  /// A line of the summary.
  void say(std::string_view label, std::string_view text) const;

  /// A remark on standard error.
  void note(std::string_view text) const;

  /// The same for a result that may not be what the user thinks.
  void warn(std::string_view text) const;

  void say_devices() const;

  /// Collective. The wall time so far, with the phases that took much of it, and the waits for halos.
  void say_time() const;

  /// Collective. The others wait for a slow rank, so the one that waits least is the one to suspect.
  void account_for_waits() const;

  /// Empty if the check is off.
  [[nodiscard]] std::optional<Coverage> coverage(Count entries, Count products = 0) const;

  /// Collective. The bytes that rank 0 may take for its check.
  [[nodiscard]] double room_for_check() const;

  /// Collective. Whether those are enough to check `what`; if not, it says so.
  [[nodiscard]] bool has_room_to_check(std::string_view what, double bytes) const;

  /// Collective. A sample of the rows that is small enough to be held, if all of them lead to these `terms`.
  [[nodiscard]] RowSelection sample_that_fits(Index rows, Count terms) const;

  /// Collective over `readers`. Opens a matrix as the options say.
  [[nodiscard]] std::unique_ptr<MatrixSource> open(const Comm& readers, const std::string& name,
                                                   Role role = Role::matrix) const;

  /// Rank-local. Opens a matrix anew for the serial check. `shape` is what the job found, after any transposition.
  [[nodiscard]] std::unique_ptr<MatrixSource> reopen(const std::string& name, Orientation orientation, Shape shape,
                                                     Role role = Role::matrix) const;

  /// On rank 0. Puts a verdict in the report, unless a worse one is there, and throws if it is a failure.
  void record(const Verdict& verdict, Coverage coverage, std::string_view of_what) const;

  /// The summary's line on the check, which has passed or is off.
  void say_verdict(std::string_view scope) const;

  /// The same for a check that allows no error.
  void say_exact_verdict(std::string_view scope) const;
};

/// Collective, each of them.
template <Scalar T>
void run_spmv(const Run& run);
template <Scalar T>
void run_norm(const Run& run);
template <Scalar T>
void run_spgemm(const Run& run);
template <Scalar T>
void run_eigs(const Run& run);
template <Scalar T>
void run_svds(const Run& run);
template <Scalar T>
void run_lsqr(const Run& run);
template <Scalar T>
void run_convert(const Run& run);
template <Scalar T>
void run_info(const Run& run);
template <Scalar T>
void run_bench_spmv(const Run& run);
template <Scalar T>
void run_bench_spgemm(const Run& run);

}  // namespace dspmv
