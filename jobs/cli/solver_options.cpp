#include "jobs/cli/solver_options.hpp"

#include "core/error.hpp"
#include "solvers/krylov/which.hpp"

namespace dspmv {

OptionGroup CheckpointOptions::group() {
  return {"Checkpoints",
          {file_option("--checkpoint", path,
                       "Saves the solver's state in this file, and resumes from the file if it exists.")
               .see("checkpoints.md"),
           seconds_option("--checkpoint-every", interval, "Sets the time between checkpoints. It needs `--checkpoint`.")
               .needs("--checkpoint"),
           seconds_option("--time-limit", time_limit,
                          "Stops the run within this time from its launch, with a checkpoint and status 75. It needs "
                          "`--checkpoint`.")
               .needs("--checkpoint")}};
}

OptionGroup IterationOptions::group() {
  return {"Iterations",
          {integer_option("--max-iterations", most_iterations, any_iterations,
                          "Gives up after this many iterations, with status 4."),
           integer_option("--repeat", repeat, {1, 1001},
                          "Solves the problem this many times, and reports the median time. A run with `--checkpoint` "
                          "cannot be repeated.")}};
}

void IterationOptions::settle() const {
  if (tolerance && (*tolerance <= 0 || *tolerance >= 1)) {
    throw bad_input("--tol takes a number between 0 and 1, such as 1e-10, not {}", *tolerance);
  }
  if (!checkpoint.path.empty() && repeat > 1) {
    throw bad_input("--repeat times whole solves, so it cannot go with --checkpoint");
  }
}

std::vector<OptionGroup> SpectrumRequest::groups(std::string& output) {
  OptionGroup own{
      "Eigenvalues and singular values",
      {integer_option("-k", count, {1, most_values + 1},
                      "Finds this many values. A matrix that has fewer than the default gives all that it has.")
           .defaults_to("6"),
       real_option("--tol", iteration.tolerance,
                   "Accepts a value once its residual is at most this fraction of the matrix's 2-norm. Without this "
                   "option, each value that is not zero must also be known to within 1%.")
           .defaults_to("1e-8, or 1e-4 in f32")
           .see("solvers.md#what-a-result-means"),
       integer_option("--basis", basis, {1, (3 * most_values) + 1},
                      "Holds this many basis vectors, which must be at least k + 3, or k + 6 for shift-invert and "
                      "`--general`. By default the solver holds about 2k + 48.")
           .see("solvers.md#memory"),
       output_option(output,
                     "Writes the values and the vectors to this `.h5`, `.mat` or `.npz` file, or the vectors alone to "
                     "a `.mtx` or `.npy` file.")
           .see("files.md#results")}};
  return {std::move(own), iteration.group(), iteration.checkpoint.group()};
}

SvdsOptions SpectrumRequest::for_solver(const CommonOptions& common, Index available) const {
  const std::string& matrix = common.matrices.front();
  if (available == 0) throw SharedError(bad_input("{}: an empty matrix has no values to find", matrix));
  if (count && *count > available) {
    throw SharedError(bad_input("-k {} asks for more values than the {} that {} has", *count, available, matrix));
  }
  SvdsOptions solver{.tolerance = iteration.tolerance};
  solver.k = static_cast<int>(count.value_or(std::min<Count>(solver.k, available)));
  if (iteration.most_iterations != default_most_iterations) solver.max_iterations = iteration.most_iterations;
  if (basis) solver.basis = static_cast<int>(*basis);
  solver.seed = common.seed;
  return solver;
}

}  // namespace dspmv
