#pragma once

// What the jobs that iterate have in common. Everything here is collective.

#include <functional>

#include "jobs/runtime/run.hpp"
#include "problems/stored_matrix.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

/// The first matrix, after any --transpose.
std::unique_ptr<MatrixSource> open_for_solver(const Run& run);

/// `is_last` lets a solve free what no other will need.
using Solve = std::function<void(const Observer& observer, bool is_last)>;

/// Solves `repeat` times, and shows the progress towards `values` values. Returns the median of the seconds
/// from CSR on the devices to the answer there.
double time_solves(const Run& run, Count repeat, int values, const Solve& solve);

/// Leaves the clock in the set-up. The last solve frees the rows on the hosts.
template <Scalar T>
StoredMatrix<T> upload_for_solve(const Run& run, LocalRows<T>& rows, bool is_last) {
  run.clock.enter(Phase::upload);
  DistributedCsr<T> csr = upload(run.context, rows, Lifetime::consumed);
  if (is_last) rows.local = {};
  StoredMatrix<T> a(std::move(csr), Lifetime::consumed);
  run.clock.enter(Phase::setup);
  return a;
}

Json json_of(const History& history);

/// Runs `check` on rank 0. Its disagreement is only noted if the run has not converged, which is the first fault.
void check_solution(const Run& run, bool is_converged, const std::function<void()>& check);

/// Ends the job with status 4.
[[noreturn]] void give_up(const Run& run, std::string_view reason);

}  // namespace dspmv
