#pragma once

// The groups of options that the jobs of iterative solvers share.

#include <optional>
#include <string>

#include "dspmv/solvers.hpp"
#include "jobs/cli/common_options.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

inline constexpr Range any_iterations{1, 1'000'000'000'001};

struct CheckpointOptions {
  std::string path;
  double interval = 600;
  std::optional<double> time_limit;

  [[nodiscard]] OptionGroup group();
};

struct IterationOptions {
  std::optional<double> tolerance;  ///< Each job defines its own --tol, since the meaning differs.
  Count most_iterations = default_most_iterations;
  Count repeat = 1;
  CheckpointOptions checkpoint;

  [[nodiscard]] OptionGroup group();
  void settle() const;
};

/// Of a job that finds some eigenvalues or singular values.
struct SpectrumRequest {
  std::optional<Count> count;
  std::optional<Count> basis;
  IterationOptions iteration;

  [[nodiscard]] std::vector<OptionGroup> groups(std::string& output);

  /// Collective. What `eigs` and `svds` have in common, if the matrix has `available` values.
  [[nodiscard]] SvdsOptions for_solver(const CommonOptions& common, Index available) const;
};

}  // namespace dspmv
