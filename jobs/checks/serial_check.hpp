#pragma once

// What every job's serial check has in common: how much it covers, what it may hold, and how its verdict is told.

#include "jobs/runtime/run.hpp"
#include "verify/coverage.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// The multiplications that a full check would take.
struct CheckEffort {
  Count products = 0;         ///< With a sum of their own for each entry of the result.
  Count vector_products = 0;  ///< With the vectors of a solver, which go ten times as fast.
};

/// Collective. Empty if the check is off.
std::optional<Coverage> coverage_for(const Run& run, Count entries, CheckEffort effort = {});

/// Collective. The bytes that rank 0 may take for its check.
double room_for_check(const Run& run);

/// Collective. Whether those are enough to check `what`; if not, it says so.
bool has_room_to_check(const Run& run, std::string_view what, double bytes);

/// Collective. Whether the check can take so many bytes even while the job loads its matrix.
bool has_ample_room(const Run& run, double bytes);

/// Collective. How many entries in no order the check may hold at once, if it holds little else.
Count entries_to_hold(const Run& run, Field field);

/// Collective. A sample of the rows that is small enough to be held, if all of them lead to these real `terms`.
RowSelection sample_that_fits(const Run& run, Index rows, Count terms);

/// Rank-local. Opens a matrix anew for the serial check. `shape` is what the job found, after any transposition.
std::unique_ptr<MatrixSource> reopen(const Run& run, const std::string& name, Orientation orientation, Shape shape,
                                     Role role = Role::matrix);

/// Collective. Rank 0 does this part of the check, also on the cores of the ranks that wait for it.
void check_on_root(const Run& run, const std::function<void()>& work);

/// On rank 0. Puts a verdict in the report, unless a worse one is there, and throws if it is a failure.
void record_verdict(const Run& run, const Verdict& verdict, Coverage coverage, std::string_view of_what);

/// The summary's line on the check, which has passed or is off.
void say_verdict(const Run& run, std::string_view scope);

/// The same for a check that allows no error.
void say_exact_verdict(const Run& run, std::string_view scope);

}  // namespace dspmv
