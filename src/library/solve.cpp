#include "library/arguments.hpp"
#include "library/node_hints.hpp"
#include "library/operator_state.hpp"
#include "problems/linear_system.hpp"

namespace dspmv {
namespace library {
namespace {

// The public enumerations have the numbers of our own.
static_assert(static_cast<LinearMethod>(SolveMethod::direct) == LinearMethod::direct);
static_assert(static_cast<Preconditioning>(PreconditionerKind::given) == Preconditioning::given);

/// Collective.
template <Number T>
void require_solve_options(const Comm& comm, const SolveOptions<T>& options, bool is_given_preconditioner) {
  const auto& [method, preconditioner, tolerance, max_iterations, restart, vectors, nodes] = options;
  const int cycle = restart.value_or(default_restart);
  require_limits(comm, tolerance, max_iterations);
  require_same(comm, "options",
               {1.0 * static_cast<int>(method), 1.0 * static_cast<int>(preconditioner), 1.0 * cycle, 1.0 * vectors,
                is_given_preconditioner ? 1.0 : 0.0});
  if (method > SolveMethod::direct || preconditioner > PreconditionerKind::given) {
    throw SharedError(bad_input("there is no such method or preconditioner"));
  }
  if (preconditioner != PreconditionerKind::automatic &&
      is_given_preconditioner != (preconditioner == PreconditionerKind::given)) {
    throw SharedError(bad_input("give either a preconditioner as an operator, or the kind of one to build"));
  }
  if (cycle < 1 || cycle > 1000) throw SharedError(bad_input("restart must be 1 to 1,000, not {}", cycle));
  if (vectors < 1 || vectors > most_vectors) {
    throw SharedError(bad_input("solve takes 1 to {} vectors, not {}", most_vectors, vectors));
  }
}

/// Collective.
template <Number T>
std::shared_ptr<Operator<ScalarOf<T>>> as_preconditioner_of(const LinearOperator<T>& a, const LinearOperator<T>& m) {
  require_spread_alike(a, m, "preconditioner");
  return map_of(m).has_entries() ? matrix_of(m).product(Orientation::plain) : Access::state_of(m)->product;
}

/// CG and MINRES test that.
template <Number T>
bool is_said_to_be_hermitian(const LinearOperator<T>& a, SolveMethod method) {
  if (method == SolveMethod::automatic) return Access::state_of(a)->has_one_product;
  return method == SolveMethod::cg || method == SolveMethod::minres;
}

Obstacle obstacle_of(LinearStop stop) {
  if (stop == LinearStop::solved) return Obstacle::none;
  if (stop == LinearStop::iterations) return Obstacle::iterations;
  if (stop == LinearStop::rounding) return Obstacle::rounding;
  return stop == LinearStop::inconsistent ? Obstacle::singular : Obstacle::stalled;
}

/// Each of the user's vectors was so many `parts` columns.
LinearSolution solution_from(const LinearResult& result, std::size_t parts) {
  const HierarchySummary hierarchy = result.hierarchy.value_or(HierarchySummary());
  const auto norms = [&](Extended ColumnResult::* norm) {
    std::vector<double> all(result.columns.size() / parts);
    for (std::size_t j = 0; j < result.columns.size(); ++j) {
      all[j / parts] = std::hypot(all[j / parts], static_cast<double>(result.columns[j].*norm));
    }
    return all;
  };
  return {result.stop == LinearStop::solved,
          obstacle_of(result.stop),
          static_cast<SolveMethod>(result.attempt.method),
          static_cast<PreconditionerKind>(result.attempt.preconditioner),
          result.iterations,
          norms(&ColumnResult::residual_norm),
          norms(&ColumnResult::rhs_norm),
          static_cast<int>(hierarchy.levels.size()),
          hierarchy.complexity};
}

/// Collective. The vectors are of T, or else complex with parts of T, which are then columns of their own.
template <Number T, Number Element>
LinearSolution solve_system(const LinearOperator<T>& a, const LinearOperator<T>* preconditioner,
                            std::span<const Element> b, std::span<Element> x, const SolveOptions<T>& options) {
  using S = ScalarOf<T>;
  const Context& context = session_of(a)->enter();
  LinearMap<S>& map = map_of(a);
  require_square("solve", map.rows(), map.cols(), "lsqr");
  require_solve_options(context.comm, options, preconditioner != nullptr);
  const bool may_use_multigrid =
      map.has_entries() && preconditioner == nullptr && options.method != SolveMethod::direct &&
      (options.preconditioner == PreconditionerKind::automatic || options.preconditioner == PreconditionerKind::amg);
  const AdoptedHints<T> hints(context, map.rows(), options.nodes, may_use_multigrid);
  const LinearRequest<S> request{
      .method = static_cast<LinearMethod>(options.method),
      .preconditioner = static_cast<Preconditioning>(options.preconditioner),
      .tolerance = options.tolerance.value_or(default_linear_tolerance<S>),
      .most_iterations = options.max_iterations.value_or(default_linear_iterations),
      .restart = options.restart.value_or(default_restart),
      .hints = hints.get(),
      .given_preconditioner = preconditioner == nullptr ? nullptr : as_preconditioner_of(a, *preconditioner),
      .is_hermitian = is_said_to_be_hermitian(a, options.method)};

  constexpr int parts = std::same_as<T, Element> ? 1 : 2;
  const auto block_from = [&](std::string_view name, std::span<const Element> array) {
    collectively(context.comm, [&] { require_length(name, array.size(), map.rows(), options.vectors); });
    const std::span numbers(reinterpret_cast<const T*>(array.data()), parts * array.size());
    return vector_from<S>(context, name, numbers, map.rows(), parts * options.vectors);
  };
  Vector<S> rhs = block_from("b", b);
  Vector<S> solution = block_from("x", x);
  PhaseClock unused;
  const LinearResult result = solve_linear_system(map, std::move(rhs), solution, request, unused);
  context.synchronize();
  context.device->transfer(x.data(), solution.view().data, solution.view().bytes());
  return solution_from(result, parts);
}

}  // namespace
}  // namespace library

template <Number T>
LinearSolution solve(const LinearOperator<T>& a, std::span<const std::type_identity_t<T>> b,
                     std::span<std::type_identity_t<T>> x, const SolveOptions<std::type_identity_t<T>>& options) {
  return library::solve_system<T>(a, nullptr, b, x, options);
}

template <Number T>
LinearSolution solve(const LinearOperator<T>& a, const LinearOperator<T>& preconditioner,
                     std::span<const std::type_identity_t<T>> b, std::span<std::type_identity_t<T>> x,
                     const SolveOptions<std::type_identity_t<T>>& options) {
  return library::solve_system<T>(a, &preconditioner, b, x, options);
}

template <std::floating_point T>
LinearSolution solve(const LinearOperator<T>& a, std::span<const std::complex<std::type_identity_t<T>>> b,
                     std::span<std::complex<std::type_identity_t<T>>> x,
                     const SolveOptions<std::type_identity_t<T>>& options) {
  return library::solve_system<T>(a, nullptr, b, x, options);
}

template <std::floating_point T>
LinearSolution solve(const LinearOperator<T>& a, const LinearOperator<T>& preconditioner,
                     std::span<const std::complex<std::type_identity_t<T>>> b,
                     std::span<std::complex<std::type_identity_t<T>>> x,
                     const SolveOptions<std::type_identity_t<T>>& options) {
  return library::solve_system<T>(a, &preconditioner, b, x, options);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DSPMV_SOLVE_WITH(T, Element)                                                                          \
  template LinearSolution solve(const LinearOperator<T>&, std::span<const Element>, std::span<Element>,       \
                                const SolveOptions<T>&);                                                      \
  template LinearSolution solve(const LinearOperator<T>&, const LinearOperator<T>&, std::span<const Element>, \
                                std::span<Element>, const SolveOptions<T>&);
#define DSPMV_SOLVE_FOR(T, unused) DSPMV_SOLVE_WITH(T, T)
#define DSPMV_SOLVE_BY_PARTS_FOR(T, unused) DSPMV_SOLVE_WITH(T, std::complex<T>)
// NOLINTEND(bugprone-macro-parentheses)
DSPMV_FOR_EACH_NUMBER(std::complex, DSPMV_SOLVE_FOR, )
DSPMV_FOR_EACH_REAL(std::complex, DSPMV_SOLVE_BY_PARTS_FOR, )

}  // namespace dspmv
