#pragma once

// What the jobs that iterate have in common. Everything here is collective.

#include <functional>

#include "jobs/runtime/checkpoints.hpp"
#include "jobs/runtime/inputs.hpp"
#include "problems/stored_matrix.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

/// A matrix after any --transpose or --adjoint. By default it is the job's first.
Input open_for_solver(const Run& run, const std::string& name = "");

/// Loads that matrix, and identifies it to the checkpoints.
template <Scalar T>
DistributedCsr<T> load_for_solver(const Run& run, const MatrixSource& source, SmallEntries small, auto& checkpoints) {
  return load_input<T>(run, source, Lifetime::consumed, small, [&](const auto& rows) { checkpoints.identify(rows); });
}

using Solve = std::function<void(const Observer& observer)>;

/// Solves `repeat` times, and shows the progress towards `values` values. Returns the median of the seconds
/// from CSR on the devices to the answer there.
double time_solves(const Run& run, Count repeat, int values, const Solve& solve);

/// Leaves the clock in the set-up.
template <Scalar T>
StoredMatrix<T> take_for_solve(const Run& run, ReusableRows<T>& rows) {
  run.clock.enter(Phase::upload);
  StoredMatrix<T> a(rows.take(Lifetime::consumed), Lifetime::consumed);
  run.clock.enter(Phase::setup);
  return a;
}

Json json_of(const History& history);

/// Runs `check` on rank 0. Its disagreement is only noted if the run has not converged, which is the first fault.
void check_solution(const Run& run, bool is_converged, const std::function<void()>& check);

/// Ends the job with status 4.
[[noreturn]] void give_up(const Run& run, std::string_view reason);

}  // namespace dspmv
