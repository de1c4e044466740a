// LSQR on the stacked matrix [A; damp I] D, for the unknowns y = x / D. Stacking, where Paige and Saunders rotate the
// damping away, keeps the penalty on x itself under both a warm start and scaling.
//
// Every scalar of the recurrence is a norm or follows from norms, so it is real even if the vectors are complex.
//
// Without a tolerance, x is judged when the recurrence ends, and further ones may correct it. They hand on a residual r
// of their own: in a heavy row b - A x never falls below its rounding error, which would drown the light rows.

#include "solvers/linear/lsqr.hpp"

#include "dist/vector/arithmetic.hpp"
#include "dist/vector/norms.hpp"
#include "solvers/driver.hpp"
#include "solvers/linear/lsqr_schedule.hpp"
#include "solvers/recorded_step.hpp"

namespace dspmv {
namespace {

/// All that a run needs to go on.
template <Scalar T>
struct LsqrState {
  Vector<T> x;  ///< In the search, the solution to fall back on. In a correction, the one that D y is added to.
  Vector<T> r;  ///< What the recurrence fits: b, or in a correction the residual of x.
  Vector<T> y;
  Vector<T> u;
  Vector<T> v;
  Vector<T> w;
  LsqrStatus seen{};      ///< At the last look.
  double start_norm = 0;  ///< Of the y from which the recurrence began.
  double matrix_norm = 0;
  double condition = 0;
  LsqrSchedule<T> schedule{LsqrStage::approach};
  double least_singular_value = INFINITY;  ///< That was met on the way to x.
  double probed = INFINITY;                ///< The least that a probe has met.

  // What u still lacks of the last step. Only a checkpoint of format 1 was taken before that update.
  double of_product = 0;
  double of_u = 1;

  void list_fields(auto& visit) {
    visit("recurrence", seen, "u_update.of_product", of_product, "u_update.of_u", of_u);
    visit("start_norm", start_norm, "matrix_norm", matrix_norm, "condition", condition, "schedule", schedule,
          "least_singular_value", least_singular_value, "probed", probed);
  }
};

template <Scalar T>
class Lsqr {
 public:
  Lsqr(Operator<T>& a, Operator<T>& adjoint, const Vector<T>& b, Vector<T>& x, const LsqrSettings<T>& options,
       const Monitor<T>& monitor)
      : a_(a), x_(x), options_(options), driver_(monitor), damped_(a, adjoint, options.damp) {
    context_.device->copy(b_.view().data, b.view().data, b.view().bytes());
  }

  LsqrResult<T> solve() && {
    result_.rhs_norm = two_norm(b_);
    if (result_.rhs_norm == 0) {
      x_.clear();
      result_.stop = LsqrStop::compatible;
      if (!options_.tolerance) std::tie(result_.error, result_.residual) = std::pair(0.0, std::move(b_));
      return std::move(result_);
    }
    damped_.multiply_adjoint(b_.block(), in_domain_.block());
    result_.first_alpha = two_norm(in_domain_) / result_.rhs_norm;
    if (!options_.tolerance) estimator_.emplace(damped_, options_.scales);

    result_.history = driver_.run(*this);
    result_.iterations = state_.seen.steps;
    result_.matrix_norm = state_.matrix_norm;
    if (has_shown_condition()) result_.condition = state_.condition;
    Vector<T> residual = residual_of(b_, x_);
    context_.device->clear(lower(residual).data, lower(residual).bytes());
    result_.residual_norm = two_norm(residual);
    return std::move(result_);
  }

  void start() { needs_probe() ? start_probe() : start_from_x(); }

  void resume() {
    if (stage() != LsqrStage::correct) state_.r.assign(b_);
    if (estimator_ || stage() < LsqrStage::search) return take_up();
    // A run with a tolerance has none of the later stages.
    if (stage() != LsqrStage::probe) take_solution(x_);
    start_from_x();
  }

  /// A run can resume only within a recurrence, so the end of one leads straight into the next.
  void advance() {
    while (is_running()) {
      take_steps();
      if (state_.seen.stop == LsqrStop::running) return;
      note_norms();
      estimator_ ? refine(*estimator_) : meet_tolerance();
    }
  }

  [[nodiscard]] bool is_running() const { return result_.stop == LsqrStop::running; }
  [[nodiscard]] bool conclude() const { return result_.has_met_a_test(); }
  [[nodiscard]] Count iterations() const { return state_.seen.steps; }

  void list_fields(auto& visit) { visit(state_); }

  [[nodiscard]] std::vector<SavedVectors<T>> vectors() {
    SavedVectors<T> tall{"u", a_.range(), {}};
    SavedVectors<T> wide{"v", a_.domain(), {state_.y.view(), state_.v.view(), state_.w.view()}};
    const auto add_stacked = [&](Vector<T>& stacked) {
      tall.columns.push_back(damped_.upper(stacked.block()).elements());
      if (options_.damp != 0) wide.columns.push_back(lower(stacked));
    };
    add_stacked(state_.u);
    if (stage() == LsqrStage::correct) add_stacked(state_.r);
    if (stage() >= LsqrStage::search) wide.columns.push_back(state_.x.view());
    return {tall, wide};
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

  [[nodiscard]] LsqrStage stage() const { return state_.schedule.stage(); }
  [[nodiscard]] Vector<T> zeros(const Layout& layout) const { return Vector<T>::zeros(context_, layout); }
  [[nodiscard]] View<T> lower(Vector<T>& stacked) const { return damped_.lower(stacked.block()); }

  /// rhs - [A; damp I] z
  [[nodiscard]] Vector<T> residual_of(const Vector<T>& rhs, const Vector<T>& z) {
    Vector<T> residual = zeros(damped_.range());
    damped_.multiply(z.block(), residual.block());
    xpay(rhs, -1, residual);
    return residual;
  }

  /// Sets `x` to the solution so far, and returns the part D y of it.
  Vector<T> take_solution(Vector<T>& x) const {
    Vector<T> correction = copy_of(state_.y);
    if (options_.scales != nullptr) multiply_each(correction, *options_.scales);
    x.assign(correction);
    if (stage() == LsqrStage::correct) axpy(1, state_.x, x);
    return correction;
  }

  /// Once the recurrence has stopped, in a run with a tolerance.
  void meet_tolerance() {
    // Digits are lost in coming down from a start far larger than the answer, and a second run finds them again.
    if (is_converged(state_.seen.stop) && 4 * two_norm(state_.y) < state_.start_norm) return begin();
    take_solution(x_);
    result_.stop = state_.seen.stop;
  }

  /// Heavy rows that contradict each other leave a residual, whose rounding can drown all that the light rows say.
  [[nodiscard]] bool needs_probe() const {
    return estimator_ && options_.damp == 0 && a_.range().total() > a_.domain().total() &&
           estimator_->shortest_row() < std::sqrt(most_backward_error<T>) * estimator_->norm();
  }

  /// The product of A and some random unknowns.
  [[nodiscard]] Vector<T> probe_target() {
    randomize(in_domain_, random_for(Purpose::start, 1));
    if (options_.scales != nullptr) multiply_each(in_domain_, *options_.scales);
    Vector<T> target = zeros(damped_.range());
    damped_.multiply(in_domain_.block(), target.block());
    return target;
  }

  void start_probe() {
    state_.schedule = LsqrSchedule<T>(LsqrStage::probe);
    state_.r = probe_target();
    begin();
  }

  /// A light row that it has left unfitted stands for a singular value too small even for the probe.
  void end_probe(const LsqrErrorEstimator<T>& estimator) {
    take_solution(state_.x);
    const Vector<T> target = probe_target();
    const Vector<T> r = residual_of(target, state_.x);
    const bool is_fitted = estimator.judge(target, state_.x, r, r, INFINITY).rows <= 1e-3;
    state_.probed = std::min(state_.seen.least_singular_value(), is_fitted ? INFINITY : estimator.shortest_row());
  }

  /// Once the recurrence has stopped, in a run without a tolerance.
  void refine(const LsqrErrorEstimator<T>& estimator) {
    const bool has_met_goal = is_converged(state_.seen.stop);
    if (stage() == LsqrStage::probe && has_met_goal) {
      end_probe(estimator);
      start_from_x();
    } else if (stage() == LsqrStage::probe) {
      result_.stop = state_.seen.stop;
    } else if (has_met_goal && state_.schedule.deepen(state_.seen, estimator.norm())) {
      take_solution(state_.x);
      state_.least_singular_value = state_.seen.least_singular_value();
      take_up();
    } else {
      judge(estimator, x_);
    }
  }

  /// Sets `x`, and either the result or a correction going. In the first case the state stays as it is, so that a run
  /// which resumes from it decides alike.
  void judge(const LsqrErrorEstimator<T>& estimator, Vector<T>& x) {
    const LsqrStatus& seen = state_.seen;
    const bool is_correction = stage() == LsqrStage::correct;
    Vector<T> step = take_solution(x);
    double least = std::min(state_.least_singular_value, seen.least_singular_value());
    if (seen.has_met_zero()) {  // it has only found a null vector, and has begun to move x along it
      x.assign(state_.x);
      is_correction ? step.clear() : step.assign(x);
      least = state_.least_singular_value;
    }
    Vector<T> r = residual_of(state_.r, step);
    Vector<T> true_residual = residual_of(b_, x);
    LsqrErrors errors = estimator.judge(b_, x, r, true_residual, std::min(least, state_.probed));

    LsqrSchedule<T> schedule = state_.schedule;
    result_.stop = seen.has_met_zero() || is_converged(seen.stop)
                       ? schedule.decide(errors, max_norm(step) / max_norm(x), is_correction && seen.has_met_zero())
                       : seen.stop;
    if (result_.stop != LsqrStop::running) {
      if (result_.has_met_a_test() || result_.stop == LsqrStop::rounding) result_.error = errors.forward;
      result_.residual = std::move(r);
      return;
    }
    state_.schedule = schedule;
    state_.least_singular_value = least;
    state_.x.assign(x);
    state_.r = std::move(errors.drift <= most_backward_error<T> ? r : true_residual);
    state_.y.clear();
    begin();
  }

  /// The first steps see only the largest singular values, and a run that is cut short is still among them.
  [[nodiscard]] bool has_shown_condition() const {
    const Count enough = std::min({Count{8}, a_.domain().total(), a_.range().total()});
    return result_.stop == LsqrStop::condition || (result_.stop != LsqrStop::iterations && state_.seen.steps >= enough);
  }

  /// beta u = A D z - alpha u. Returns |u|^2.
  DeviceReal update_u(const Vector<T>& z, Factor<T> of_product, Factor<T> of_u) {
    const Vector<T>* scales = options_.scales;
    if (scales != nullptr) dense_kernels_for(z).scale(scales->view(), z.view(), in_domain_.view());
    damped_.multiply((scales != nullptr ? in_domain_ : z).block(), in_range_.block());
    return axpby_and_squared_norm(of_product, in_range_, of_u, state_.u);
  }

  /// alpha v = D A^H u - beta v. Returns |v|^2.
  DeviceReal update_v() {
    const LsqrWeights& weights = recurrence_->v_weights();
    damped_.multiply_adjoint(state_.u.block(), in_domain_.block());
    if (options_.scales != nullptr) multiply_each(in_domain_, *options_.scales);
    return axpby_and_squared_norm(weights.of_new, in_domain_, weights.of_old, state_.v);
  }

  /// y += (phi / rho) w, w = v - (theta / rho) w, and the next u. One reduction serves the norms of all three.
  void finish_step(const LsqrUpdates& updates) {
    const DeviceReal y_squares = axpby_and_squared_norm(updates.step_length, state_.w, 1, state_.y);
    const DeviceReal w_squares = axpby_and_squared_norm(updates.w.of_new, state_.v, updates.w.of_old, state_.w);
    const DeviceReal u_squares = update_u(state_.v, updates.u.of_new, updates.u.of_old);
    recurrence_->judge(y_squares, w_squares);
    recurrence_->take_u(u_squares);
  }

  void queue_step() { finish_step(recurrence_->rotate(update_v())); }

  /// Sets the recurrence running on the device, under this run's limits.
  void upload_recurrence() {
    LsqrStatus& seen = state_.seen;
    const double tolerance = std::max(options_.tolerance.value_or(0), epsilon);
    const double damp = options_.scales == nullptr ? options_.damp : 0;  // scaling gives each column another
    seen.goal = estimator_ ? state_.schedule.goal(estimator_->norm(), damp) : LsqrGoal{tolerance, tolerance};
    // Without a tolerance the errors of x decide, and a condition that only comes of scaling may do no harm.
    const double limit_in_double = estimator_ ? 1e17 : 1e12;
    seen.condition_limit = options_.condition_limit.value_or(by_precision<T>(1e8, limit_in_double));
    seen.rhs_norm = stage() == LsqrStage::probe ? 0 : result_.rhs_norm;
    seen.frobenius = options_.frobenius;
    seen.most_steps = options_.most_iterations;
    seen.stop = LsqrStop::running;
    recurrence_ = std::make_unique<LsqrRecurrence>(context_, seen);
    step_ = std::make_unique<RecordedStep>(a_, [this] { queue_step(); });
  }

  void start_from_x() {
    state_.schedule = LsqrSchedule<T>(LsqrStage::approach, state_.seen.steps);
    state_.r.assign(b_);
    // Damping this weak might not be seen to undo the part of a start that A does not see.
    const bool may_linger =
        estimator_ && options_.damp != 0 && options_.damp < std::sqrt(most_backward_error<T>) * estimator_->norm();
    may_linger ? state_.y.clear() : state_.y.assign(x_);
    if (options_.scales != nullptr) divide_each(state_.y, *options_.scales);
    begin();
  }

  /// A new recurrence, from y.
  void begin() {
    state_.start_norm = two_norm(state_.y);
    state_.seen = {.steps = state_.seen.steps};
    std::tie(state_.of_product, state_.of_u) = std::pair(0, 1);
    upload_recurrence();
    state_.u.assign(state_.r);
    recurrence_->take_u(update_u(state_.y, -1, 1));
    finish_step(recurrence_->begin(update_v()));
  }

  /// Goes on with the same recurrence. An update that moves nothing finds the norms again, and judges them anew.
  void take_up() {
    upload_recurrence();
    const auto scalar = [&](double value) { return DeviceReal(context_, value); };
    finish_step({scalar(0),
                 {scalar(0), scalar(1)},
                 {scalar(std::exchange(state_.of_product, 0)), scalar(std::exchange(state_.of_u, 1))}});
  }

  /// A few, and then the host looks at the recurrence.
  void take_steps() {
    LsqrStatus& seen = state_.seen;
    // Steps that are queued past a goal are wasted, and the later goals of a short run lie close together.
    const Count steps_per_look = stage() == LsqrStage::approach ? 8 : std::clamp<Count>(seen.steps / 16, 2, 8);
    const Count steps = std::clamp<Count>(seen.most_steps - seen.steps, 1, steps_per_look);
    for (Count step = 0; step < steps; ++step) step_->queue();
    seen = recurrence_->fetch();
    if (!std::isfinite(seen.phi_bar)) {
      throw SharedError(failure("the residual overflows {}; start from a smaller x", precision_name<T>));
    }
    driver_.report({Activity::lsqr, seen.steps, 0, std::min(seen.optimality(), seen.phi_bar / result_.rhs_norm)});
  }

  void note_norms() {
    const LsqrStatus& seen = state_.seen;
    state_.matrix_norm = std::max(state_.matrix_norm, seen.a_norm());
    if (seen.has_met_zero()) return;
    state_.condition = std::max(state_.condition, state_.matrix_norm * std::sqrt(seen.d_squares));
  }

  Operator<T>& a_;
  Vector<T>& x_;  ///< The start, until the result takes its place.
  const LsqrSettings<T>& options_;
  Driver<T> driver_;
  const Context& context_ = a_.context();
  DampedMatrix<T> damped_;
  std::optional<LsqrErrorEstimator<T>> estimator_;
  Vector<T> b_ = zeros(damped_.range());
  Vector<T> in_range_ = zeros(damped_.range());
  Vector<T> in_domain_ = zeros(damped_.domain());
  LsqrState<T> state_{zeros(a_.domain()),     zeros(damped_.range()), zeros(a_.domain()),
                      zeros(damped_.range()), zeros(a_.domain()),     zeros(a_.domain())};
  std::unique_ptr<LsqrRecurrence> recurrence_;
  std::unique_ptr<RecordedStep> step_;
  LsqrResult<T> result_;
};

}  // namespace

template <Scalar T>
LsqrResult<T> solve_by_lsqr(Operator<T>& a, Operator<T>& adjoint, const Vector<T>& b, Vector<T>& x,
                            const LsqrSettings<T>& options, const Monitor<T>& monitor) {
  return Lsqr<T>(a, adjoint, b, x, options, monitor).solve();
}

DSPMV_INSTANTIATE(solve_by_lsqr);

}  // namespace dspmv
