#pragma once

#include "jobs/runtime/run.hpp"
#include "problems/linear_system.hpp"

namespace dspmv {

struct SolveTimes {
  double setup = 0;
  double total = 0;
};

/// As "cg with amg".
std::string in_words(const Attempt& attempt);

/// Puts the solution of a system with so many right-hand sides in the summary and the report.
void describe_solution(const Run& run, const LinearResult& result, int columns, double tolerance, SolveTimes seconds);

/// For a solve that was given no near-null vectors. It says so if they would probably have helped.
void suggest_near_null_vectors(const Run& run, const LinearResult& result);

/// Why it was not solved, and what may help.
std::string failure_of(const LinearResult& result, bool is_single_precision, bool has_named_choice);

}  // namespace dspmv
