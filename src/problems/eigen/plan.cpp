#include "problems/eigen/plan.hpp"

#include "core/text.hpp"

namespace dspmv {
namespace {

using Plan = std::vector<EigenAttempt>;

constexpr Index most_rows_for_dense_first = 128;

/// Lanczos' steps grow with the root of the condition number, of which this contrast is a part.
constexpr double stiff_contrast = 1e3;

/// Rows of so many entries may stay beside their format for a method that is seldom needed.
constexpr Count few_entries = 10'000'000;

bool seeks_low_end(const EigsRequest& request) {
  return !request.near && request.which == Which::smallest;
}

/// Why a method does not apply, or nothing. It does not look at the diagonal.
std::string obstacle_to(EigsMethod method, const EigenFacts& facts, const EigsRequest& request) {
  using enum EigsMethod;
  const bool is_plain = !facts.has_mass && !request.near && !request.is_general;
  if (!is_plain && (method == jacobi || method == power)) return "takes no mass, no shift and no general problem";
  if (!facts.entries && method != iterative && method != power) return "needs the entries of a matrix";
  if ((method == dense || method == jacobi) && facts.rows > most_rows_as_dense) {
    return fmt::format("takes up to {} rows, and this matrix has {}", with_commas(most_rows_as_dense),
                       with_commas(facts.rows));
  }
  if (method == preconditioned && (request.is_general || !seeks_low_end(request))) {
    return "finds only the smallest values of a symmetric or Hermitian matrix";
  }
  if (method == shift_invert && !request.near && (request.is_general || request.which == Which::magnitude)) {
    return "needs a point to search near, or an end of a real spectrum";
  }
  if (method == iterative && request.is_general && request.near) {
    return "cannot tell which values are nearest to a point without symmetry; shift-invert can";
  }
  return {};
}

Plan plan_for_low_end(const EigenFacts& facts, const EigsRequest& request) {
  using enum EigsMethod;
  const DiagonalSurvey diagonal = facts.diagonal();
  if (!diagonal.is_positive || request.basis) {
    if (facts.has_mass) return {{shift_invert, true}, {dense}, {iterative}};
    if (facts.entries > few_entries || request.basis || !facts.can_factorize) return {{iterative}};
    return {{iterative, true}, {shift_invert, true}, {iterative}};
  }
  Plan plan{{preconditioned, true}, {shift_invert, true}, {dense}, {preconditioned}, {iterative}};
  const bool is_stiff = facts.has_mass || facts.has_hints || diagonal.contrast > stiff_contrast;
  if (!is_stiff) plan.insert(plan.begin(), {iterative, true});
  // The hubs of a graph make it look stiff, and its factors dense.
  if (is_stiff && !facts.has_mass) plan.insert(plan.begin() + 1, {iterative, true, true});
  return plan;
}

Plan plan_for_large(const EigenFacts& facts, const EigsRequest& request) {
  using enum EigsMethod;
  if (request.is_general) {
    if (request.near) return {{shift_invert, true}, {dense}, {shift_invert}};
    return {{iterative, true}, {dense}, {iterative}};
  }
  if (request.near) return {{shift_invert, true}, {dense}, {iterative}, {shift_invert}};
  if (seeks_low_end(request)) return plan_for_low_end(facts, request);
  if (facts.is_mass_invertible_at_once) return {{iterative}};
  return {{shift_invert, true}, {iterative}, {dense}, {shift_invert}};
}

}  // namespace

Plan plan_eigen_attempts(const EigenFacts& facts, const EigsRequest& request) {
  using enum EigsMethod;
  EigsMethod named = request.method;
  if (named == automatic && request.max_sweeps) named = jacobi;
  if (named == automatic && !facts.entries) named = iterative;
  if (named != automatic) {
    const std::string obstacle = obstacle_to(named, facts, request);
    if (!obstacle.empty()) throw SharedError(bad_input("the {} method {}", name_of(named), obstacle));
    return {{named}};
  }

  Plan plan = plan_for_large(facts, request);
  if (facts.rows <= most_rows_for_dense_first) {
    std::erase(plan, EigenAttempt{dense});
    plan.insert(plan.begin(), {dense});
  }
  // An option that only the iterations have rules the dense method out.
  const bool must_iterate = request.basis || request.max_iterations || request.keeps_checkpoints;
  std::erase_if(plan, [&](const EigenAttempt& attempt) {
    const bool lacks_factors = attempt.method == shift_invert && !facts.can_factorize;
    return (attempt.method == dense && must_iterate) || lacks_factors ||
           !obstacle_to(attempt.method, facts, request).empty();
  });
  // There is no point in giving way to the same method.
  const auto has_one_method = [](const EigenAttempt& a, const EigenAttempt& b) { return a.method == b.method; };
  if (const auto twin = std::ranges::adjacent_find(plan, has_one_method); twin != plan.end()) plan.erase(twin);
  return plan.empty() ? Plan{{shift_invert}} : plan;  // which says what the build lacks
}

}  // namespace dspmv
