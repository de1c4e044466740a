#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string_view>

#include "core/phases.hpp"
#include "device/context.hpp"
#include "dist/matrix/matrix.hpp"
#include "io/sources/source.hpp"
#include "jobs/cli/common_options.hpp"
#include "jobs/reports/report.hpp"

namespace dspmv {

/// Where rank 0 talks to the user.
struct Console {
  std::ostream& out;
  std::ostream& err;
  bool is_terminal = false;  ///< Whether `out` ends up on one.
};

/// What every job works with.
struct Run {
  const CommonOptions& options;
  Comm all_ranks;

  /// The first call is collective, and opens it. Until then the GPU starts up beside the job's reading.
  std::function<const Context&()> context;

  Report& report;
  PhaseClock& clock;
  Console console;

  [[nodiscard]] const Comm& comm() const { return all_ranks; }
  [[nodiscard]] Orientation orientation() const { return options.orientation(); }

  /// Whether the rows of the first matrix are used as its columns, by --transpose or by --adjoint.
  [[nodiscard]] bool is_transposed() const { return orientation() != Orientation::plain; }

  /// Of the first matrix, after either.
  [[nodiscard]] Shape as_used(Shape stored) const { return is_transposed() ? stored.transposed() : stored; }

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

  /// Collective over `readers`. Opens a matrix as the options say.
  [[nodiscard]] std::unique_ptr<MatrixSource> open(const Comm& readers, const std::string& name,
                                                   Role role = Role::matrix) const;
};

}  // namespace dspmv
