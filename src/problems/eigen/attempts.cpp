#include "problems/eigen/attempts.hpp"

namespace dspmv {

std::string_view setback_of(EigsMethod method, Ending ending) {
  const bool has_factors = method == EigsMethod::shift_invert;  // which no other method can better
  switch (ending) {
    case Ending::at_rounding:
      return has_factors ? "" : "rounding hides the values from it";
    case Ending::only_zeros:
      return has_factors ? "" : "it has found nothing but zeros";
    case Ending::stalled:
      return "it converges too slowly";
    case Ending::indefinite:
      return "the matrix has a negative eigenvalue";
    case Ending::miscounted:
      return "it misses values";
    default:
      return "";
  }
}

std::vector<EigenAttempt> plan_from(EigenAttempt saved, std::vector<EigenAttempt> plan, EigsMethod named) {
  if (named == EigsMethod::power) return plan;  // whose checkpoints have a key of their own
  if (named != EigsMethod::automatic && named != saved.method) {
    throw SharedError(bad_input("the checkpoint is of the {} method; name that, or none, or start anew without it",
                                name_of(saved.method)));
  }
  const auto place = std::ranges::find(plan, saved);
  if (place == plan.end()) return {{saved.method}};
  return {place, plan.end()};
}

}  // namespace dspmv
