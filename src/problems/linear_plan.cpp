#include "problems/linear_plan.hpp"

namespace dspmv {
namespace {

using enum LinearMethod;

// Multigrid that works takes a few iterations for a digit. A factorisation is the better bet once it takes a hundred.
constexpr Count patience_before_direct = 100;
constexpr Count patience_with_multigrid = 500;
constexpr Count patience_without_multigrid = 2000;

template <typename... Args>
[[noreturn]] void refuse_choice(fmt::format_string<Args...> format, Args&&... args) {
  throw SharedError(bad_input(format, std::forward<Args>(args)...));
}

void require_to_apply(Attempt wanted, const MatrixSurvey& matrix) {
  const LinearMethod method = wanted.method;
  if ((method == cg || method == minres) && !matrix.is_hermitian) {
    refuse_choice("{} needs a symmetric or Hermitian matrix, and this one is not; use gmres or bicgstab",
                  name_of(method));
  }
  if (method == cg && !matrix.may_be_definite()) {
    refuse_choice("cg needs a definite matrix, and the diagonal of this one has {}; use minres or direct",
                  matrix.diagonal == Diagonal::mixed ? "both signs" : "zeros");
  }
  if (method == minres && wanted.preconditioner == Preconditioning::amg && matrix.diagonal == Diagonal::mixed) {
    refuse_choice("minres needs a definite preconditioner, which amg is not for a diagonal with both signs; use gmres");
  }
  if (method == direct && matrix.diagonal == Diagonal::unknown) refuse_choice("direct needs the entries of a matrix");
  if (method == direct && wanted.preconditioner != Preconditioning::automatic &&
      wanted.preconditioner != Preconditioning::none) {
    refuse_choice("direct takes no preconditioner");
  }
  require_to_apply(wanted.preconditioner, matrix);
}

std::vector<Preconditioning> preconditioners_for(const MatrixSurvey& matrix, Attempt wanted) {
  if (wanted.preconditioner != Preconditioning::automatic) return {wanted.preconditioner};
  if (matrix.diagonal == Diagonal::unknown) return {Preconditioning::none};
  // Where the matrix is not Hermitian, a row with another sign is just a row with another scale. So is a row that
  // is coupled to no other, but it makes multigrid indefinite.
  const bool is_sign_harmless = !matrix.is_hermitian || (matrix.is_mixed_by_lone_rows && wanted.method != minres);
  const bool suits_multigrid =
      matrix.diagonal == Diagonal::one_sign || (matrix.diagonal == Diagonal::mixed && is_sign_harmless);
  if (suits_multigrid) return {Preconditioning::amg, Preconditioning::jacobi};
  return {Preconditioning::jacobi};
}

std::vector<LinearMethod> methods_for(const MatrixSurvey& matrix, Preconditioning preconditioner) {
  if (!matrix.is_hermitian) return {bicgstab, gmres};
  // Multigrid for a matrix that is not definite need not be definite, and nor need a caller's preconditioner.
  const bool is_definite = preconditioner == Preconditioning::jacobi || preconditioner == Preconditioning::none;
  const LinearMethod for_indefinite = is_definite ? minres : gmres;
  if (matrix.may_be_definite()) return {cg, for_indefinite};
  return {for_indefinite};
}

Count patience_for(LinearMethod method, Preconditioning preconditioner) {
  if (preconditioner == Preconditioning::amg) return patience_with_multigrid;
  // These two converge in the end, but may lie on a plateau for as many steps as the mesh is wide.
  return method == cg || method == minres ? 0 : patience_without_multigrid;
}

}  // namespace

void require_to_apply(Preconditioning kind, const MatrixSurvey& matrix) {
  if (kind != Preconditioning::amg && kind != Preconditioning::jacobi) return;
  if (matrix.diagonal == Diagonal::unknown) refuse_choice("{} needs the entries of a matrix", name_of(kind));
  if (matrix.diagonal == Diagonal::with_zeros) {
    refuse_choice("{} divides by the diagonal, and this matrix has zeros there; leave the choice to auto",
                  name_of(kind));
  }
}

std::vector<Attempt> plan_attempts(const MatrixSurvey& matrix, Attempt wanted, bool can_factorize) {
  require_to_apply(wanted, matrix);
  const Attempt factorization{direct, Preconditioning::none};
  if (wanted.method == direct) return {factorization};

  std::vector<Attempt> plan;
  for (const Preconditioning preconditioner : preconditioners_for(matrix, wanted)) {
    for (const LinearMethod method :
         wanted.method == automatic ? methods_for(matrix, preconditioner) : std::vector{wanted.method}) {
      plan.push_back({method, preconditioner, patience_for(method, preconditioner)});
    }
  }
  plan.back().patience = 0;

  const bool is_free = wanted.method == automatic && wanted.preconditioner == Preconditioning::automatic;
  if (!is_free || !can_factorize || matrix.diagonal == Diagonal::unknown) return plan;
  plan.insert(plan.begin(), factorization);
  if (plan[1].preconditioner == Preconditioning::amg) {
    plan.insert(plan.begin(), {plan[1].method, plan[1].preconditioner, patience_before_direct});
  }
  return plan;
}

}  // namespace dspmv
