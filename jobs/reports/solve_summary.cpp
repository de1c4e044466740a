#include "jobs/reports/solve_summary.hpp"

#include "core/text.hpp"
#include "jobs/runtime/solving.hpp"

namespace dspmv {
namespace {

std::string_view word_for_stop(LinearStop stop) {
  constexpr std::array words{"skipped",   "solved",     "iterations", "stalled",
                             "breakdown", "stagnation", "rounding",   "inconsistent"};
  return words.at(static_cast<std::size_t>(stop));
}

std::string what_happened(const Attempt& attempt, LinearStop stop) {
  if (stop == LinearStop::stalled) return in_words(attempt) + " stalled";
  if (stop == LinearStop::stagnation) return in_words(attempt) + " left a true residual that no longer fell";
  return in_words(attempt) + " broke down or diverged";
}

NormPair worst_residual(const LinearResult& result) {
  NormPair worst;
  for (const ColumnResult& column : result.columns) {
    worst = {std::max(worst.given, column.relative_residual.given),
             std::max(worst.scaled, column.relative_residual.scaled)};
  }
  return worst;
}

double norm_over_columns(const LinearResult& result, Extended ColumnResult::* norm, std::string_view what) {
  Extended total = 0;
  for (const ColumnResult& column : result.columns) total = std::hypot(total, column.*norm);
  if (total <= std::numeric_limits<double>::max()) return static_cast<double>(total);
  throw SharedError(failure("the norm of {} overflows f64; scale it down", what));
}

void describe_setbacks(const Run& run, const std::vector<Setback>& setbacks) {
  Json& list = run.report["result"]["tried"] = Json::array();
  for (const auto& [attempt, stop, iterations, obstacle] : setbacks) {
    list.push_back({{"method", name_of(attempt.method)},
                    {"preconditioner", name_of(attempt.preconditioner)},
                    {"stop", word_for_stop(stop)},
                    {"iterations", iterations}});
    if (stop == LinearStop::running) {
      run.say("skipped", in_words(attempt) + (obstacle.empty() ? "" : ": " + obstacle));
    } else {
      run.say("tried", fmt::format("{} after {}", what_happened(attempt, stop), count_of(iterations, "iteration")));
    }
  }
}

void describe_hierarchy(const Run& run, const HierarchySummary& hierarchy) {
  Json& result = run.report["result"];
  result["levels"] = hierarchy.levels.size();
  result["complexity"] = hierarchy.complexity;
  result["block_size"] = hierarchy.block_size;
  result["hierarchy"] = Json::array();
  run.say("multigrid",
          fmt::format("{}, complexity {:.2f}, {} at a node", count_of(std::ssize(hierarchy.levels), "level"),
                      hierarchy.complexity, count_of(hierarchy.block_size, "unknown")));
  constexpr auto line = "{:>5} {:>14} {:>16} {:>8} {:>6}";
  run.say("", fmt::format(line, "level", "rows", "entries", "per row", "ranks"));
  for (int number = 0; const auto& [rows, entries, ranks] : hierarchy.levels) {
    result["hierarchy"].push_back({{"rows", rows}, {"nnz", entries}, {"ranks", ranks}});
    const double per_row = static_cast<double>(entries) / static_cast<double>(std::max<Index>(rows, 1));
    run.say("", fmt::format(line, number++, with_commas(rows), with_commas(entries), fmt::format("{:.1f}", per_row),
                            ranks));
  }
}

void describe_factors(const Run& run, const FactorSummary& factors) {
  const auto& [forecast, null_pivots] = factors;
  run.report["result"]["factors"] = {
      {"bytes", forecast.bytes}, {"flops", forecast.flops}, {"null_pivots", null_pivots}};
  run.say("factors", fmt::format("about {} and {:.1e} operations{}", byte_size(forecast.bytes), forecast.flops,
                                 null_pivots == 0 ? "" : ", with " + count_of(null_pivots, "null pivot")));
}

}  // namespace

std::string in_words(const Attempt& attempt) {
  if (attempt.preconditioner == Preconditioning::none) return std::string(name_of(attempt.method));
  return fmt::format("{} with {}", name_of(attempt.method), name_of(attempt.preconditioner));
}

void describe_solution(const Run& run, const LinearResult& result, int columns, double tolerance, SolveTimes seconds) {
  const double residual = norm_over_columns(result, &ColumnResult::residual_norm, "the residual");
  const double rhs = norm_over_columns(result, &ColumnResult::rhs_norm, "b");
  const NormPair worst = worst_residual(result);
  const bool is_solved = result.stop == LinearStop::solved;
  run.report["result"] = {{"method", name_of(result.attempt.method)},
                          {"preconditioner", name_of(result.attempt.preconditioner)},
                          {"iterations", result.iterations},
                          {"converged", is_solved},
                          {"stop", word_for_stop(result.stop)},
                          {"columns", columns},
                          {"residual_norm", residual},
                          {"rhs_norm", rhs},
                          {"relative_residual", worst.given},
                          {"scaled_residual", worst.scaled},
                          {"setup_ms", 1e3 * seconds.setup},
                          {"solve_ms", 1e3 * (seconds.total - seconds.setup)},
                          {"ms", 1e3 * seconds.total},
                          {"history", json_of(result.history)}};
  describe_setbacks(run, result.setbacks);
  run.say("method", in_words(result.attempt));
  if (result.hierarchy) describe_hierarchy(run, *result.hierarchy);
  if (result.factors) describe_factors(run, *result.factors);
  run.say("solve", fmt::format("{}, {} (set-up {})", count_of(result.iterations, "iteration"), duration(seconds.total),
                               duration(seconds.setup)));
  run.say("result", fmt::format("|b - A x| = {:.1e} |b|, or {:.1e} with rows of length 1{}", worst.given, worst.scaled,
                                columns == 1 ? "" : fmt::format(", in the worst of {} columns", columns)));
  if (is_solved && std::max(worst.given, worst.scaled) > tolerance) {
    run.say("", "that is above the tolerance, but as small as rounding allows");
  }
}

void suggest_near_null_vectors(const Run& run, const LinearResult& result) {
  constexpr Count many_iterations = 100;
  const auto is_stall = [](const Attempt& attempt, LinearStop stop) {
    return attempt.preconditioner == Preconditioning::amg && stop == LinearStop::stalled;
  };
  const bool was_slow =
      result.iterations > many_iterations || is_stall(result.attempt, result.stop) ||
      std::ranges::any_of(result.setbacks, [&](const Setback& tried) { return is_stall(tried.attempt, tried.stop); });
  if (result.block_size == 1 || !was_slow) return;
  run.note(
      fmt::format("multigrid was slow, with {} unknowns at a node; give it --coordinates if this is an elastic body, "
                  "or else --near-null",
                  result.block_size));
}

std::string failure_of(const LinearResult& result, bool is_single_precision, bool has_named_choice) {
  const std::string after = "after " + count_of(result.iterations, "iteration");
  const std::string_view wider = is_single_precision ? "try --precision f64, or " : "";
  if (result.doubtful_contrast) {
    return fmt::format(
        "the residual is within the tolerance {}, but the stiff rows of the matrix are about {:.0e} times the soft "
        "ones, and the level of a stiff part could not be confirmed; {}{}give a --tol above the default to accept x",
        after, *result.doubtful_contrast, result.stop == LinearStop::iterations ? "raise --max-iterations, or " : "",
        wider);
  }
  if (result.stop == LinearStop::inconsistent) {
    return fmt::format("the matrix is singular{}; {}use lsqr for the least-squares solution",
                       result.has_unbalanced_b
                           ? ", and A x = b has no solution: each column of A adds up to 0, so b must do so too"
                           : " to working precision, and A x = b has no solution within it. If the model has separate "
                             "pieces, each must be held in place or have a load that adds up to 0",
                       wider);
  }
  if (result.stop == LinearStop::rounding) {
    return fmt::format(
        "the matrix is singular to working precision, so no digit of x could be confirmed {}; {}use lsqr", after,
        wider);
  }
  const std::string_view cures = has_named_choice ? "leave the method and the preconditioner to auto" : "raise --tol";
  const std::string cause =
      result.stop == LinearStop::iterations
          ? fmt::format("the iteration limit was reached {}; raise --max-iterations, or {}", after, cures)
          : fmt::format("{} {}; {}{}", what_happened(result.attempt, result.stop), after, wider, cures);
  return cause + ". If the matrix is singular there may be no solution, and lsqr finds the nearest";
}

}  // namespace dspmv
