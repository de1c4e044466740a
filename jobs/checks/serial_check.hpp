#pragma once

// What every job's serial check has in common: how much it covers, what it may hold, and how its verdict is told.

#include "jobs/runtime/run.hpp"
#include "verify/coverage.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// Empty if the check is off.
std::optional<Coverage> coverage_for(const Run& run, Count entries, Count products = 0);

/// Collective. The bytes that rank 0 may take for its check.
double room_for_check(const Run& run);

/// Collective. Whether those are enough to check `what`; if not, it says so.
bool has_room_to_check(const Run& run, std::string_view what, double bytes);

/// Collective. A sample of the rows that is small enough to be held, if all of them lead to these `terms`.
RowSelection sample_that_fits(const Run& run, Index rows, Count terms);

/// Rank-local. Opens a matrix anew for the serial check. `shape` is what the job found, after any transposition.
std::unique_ptr<MatrixSource> reopen(const Run& run, const std::string& name, Orientation orientation, Shape shape,
                                     Role role = Role::matrix);

/// On rank 0. Puts a verdict in the report, unless a worse one is there, and throws if it is a failure.
void record_verdict(const Run& run, const Verdict& verdict, Coverage coverage, std::string_view of_what);

/// The summary's line on the check, which has passed or is off.
void say_verdict(const Run& run, std::string_view scope);

/// The same for a check that allows no error.
void say_exact_verdict(const Run& run, std::string_view scope);

}  // namespace dspmv
