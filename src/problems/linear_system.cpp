#include "problems/linear_system.hpp"

#include "dist/matrix/symmetry.hpp"
#include "problems/rescaling.hpp"
#include "problems/row_sizes.hpp"
#include "solvers/driver.hpp"
#include "solvers/linear/refinement.hpp"

namespace dspmv {
namespace {

/// Of the columns that go through a method side by side. More would not speed up the products.
constexpr int widest_group = 2 * block_width;

/// The iterations that are spent on the best x of a system that is known to have no solution.
constexpr Count patience_without_solution = 50;

/// The columns that are being solved.
struct Group {
  int first = 0;
  int width = 0;  ///< The last may have fewer.

  void list_fields(auto& visit) { visit("first", first, "width", width); }
};

/// What a run that resumes needs before it can build the rest of its state.
struct Bookmark {
  PlanPosition plan;
  Group group;

  void list_fields(auto& visit) { visit("plan", plan, "group", group); }
};

/// Collective.
template <Scalar T>
MatrixSurvey survey_for(const StoredMatrix<T>* a, const LinearRequest<T>& request) {
  if (a == nullptr) return {.is_hermitian = request.is_hermitian};
  MatrixSurvey survey = survey_of(*a);
  const bool needs_symmetry = request.method == LinearMethod::cg || request.method == LinearMethod::minres;
  if (survey.is_hermitian || !needs_symmetry) return survey;
  if (const std::optional<Asymmetry> found = find_asymmetry(a->csr(), false)) {
    throw SharedError(bad_input("{} needs a symmetric or Hermitian matrix, but {}; use gmres or bicgstab",
                                name_of(request.method), describe_asymmetry(*found)));
  }
  survey.is_hermitian = true;
  return survey;
}

/// A X = B as the methods see it: A, and each column of B, divided by a power of two that brings it near 1. Every
/// member is collective.
template <Scalar T>
struct NormalizedSystem {
  /// It may work in the given blocks.
  NormalizedSystem(LinearMap<T>& map, const StoredMatrix<T>* stored, Vector<T>& given_b, Vector<T>& given_x,
                   const LinearRequest<T>& request, const Attempt& first_attempt, double contrast)
      : a(map.normalized({.tolerance = request.tolerance,
                          .needs_symmetry = request.is_hermitian,
                          .has_few_products = first_attempt.preconditioner == Preconditioning::amg})),
        test(*a.plain, stored != nullptr ? measure_rows(stored->csr(), a.exponent) : estimate_rows(*a.plain),
             request.tolerance, request.tolerance <= default_linear_tolerance<T> ? contrast : 1),
        b(given_b),
        x(given_x) {
    const Context& context = b.context();
    for (int j = 0; j < b.width(); ++j) {
      exponents.push_back(exponent_for(largest_magnitude<T>(context, b[j])));
      multiply_by_power_of_two(context, b[j], -exponents[j]);
      if (largest_magnitude<T>(context, x[j]) != 0) multiply_by_power_of_two(context, x[j], a.exponent - exponents[j]);
    }
  }

  /// In the caller's units.
  void store_solution(Vector<T>& given_x) {
    for (int j = 0; j < x.width(); ++j) scale_solution_back(x.context(), x[j], exponents[j] - a.exponent);
    x.store_in(given_x.block());
  }

  /// The largest share that a constant has in any of these columns of B.
  [[nodiscard]] double constant_share(Range columns) {
    const Context& context = b.context();
    const MultiVector<T> ones = test.ones_like(b.part(0, 1));
    double share = 0;
    for (auto j = static_cast<int>(columns.begin); j < columns.end; ++j) {
      const double part = abs(dot<T>(context, ones[0], b[j])).value() / std::sqrt(b.layout().total());
      if (part > 0) share = std::max(share, part / root_of_squares<T>(context, b[j]));
    }
    return share;
  }

  /// The share of b that neither the tolerance nor rounding would let pass.
  [[nodiscard]] double most_misfit() const { return std::max(test.tolerance(), std::sqrt(test.epsilon)); }

  /// So many columns have room side by side, even for GMRES.
  [[nodiscard]] int widest_group_for(int restart) const {
    const Context& context = b.context();
    const Count column_bytes = ((2 * restart) + 12) * b.layout().partition().largest() * size_of<T>;
    const Count least_room = -context.comm.max(-context.device->room());
    return static_cast<int>(std::clamp<Count>(least_room / column_bytes, 1, widest_group));
  }

  NormalizedMap<T> a;
  ResidualTest<T> test;
  MultiVector<T> b;
  MultiVector<T> x;
  std::vector<int> exponents;  ///< Of the columns of B.
};

/// Takes groups of columns through the attempts, for the Driver. The members that are not const are collective.
template <Scalar T>
class LinearSolve {
 public:
  LinearSolve(NormalizedSystem<T>& system, Attempts<T>& attempts, const MatrixSurvey& survey,
              const LinearRequest<T>& request, PhaseClock& clock, const Monitor<T>& monitor, Group first_group)
      : system_(system),
        attempts_(attempts),
        survey_(survey),
        request_(request),
        clock_(clock),
        driver_(monitor),
        has_checkpoints_(monitor.store != nullptr),
        group_(first_group) {
    make_refinement();
    use_attempt();
  }

  LinearResult run() && {
    History history = driver_.run(*this);
    finish_group();
    while (has_next_group()) {  // which are left to a run that resumes
      begin_next_group();
      finish_group();
    }
    const Inverses<T>& inverses = attempts_.inverses();
    LinearResult result{stop_,
                        attempts_.present(),
                        attempts_.setbacks(),
                        most_iterations_,
                        inverses.hierarchy(attempts_.present()),
                        inverses.factors(),
                        std::move(history)};
    result.block_size = block_size_;
    const auto meets_tolerance = [&](const Fit& fit) {
      return larger_or_nan(fit.relative_to_rhs().given, fit.relative_to_rhs().scaled) <= system_.test.tolerance();
    };
    if (stop_ != LinearStop::solved && std::ranges::all_of(fits_, meets_tolerance)) {
      result.doubtful_contrast = survey_.contrast;
      if (stop_ != LinearStop::iterations) result.stop = LinearStop::rounding;
    }
    result.has_unbalanced_b = result.stop == LinearStop::inconsistent && is_neumann() &&
                              system_.constant_share({0, system_.b.width()}) > system_.most_misfit();
    for (std::size_t j = 0; j < fits_.size(); ++j) {
      const Extended unit = std::ldexp(Extended{1}, system_.exponents[j]);
      result.columns.push_back({unit * fits_[j].rhs.given, unit * fits_[j].residual.given, fits_[j].relative_to_rhs()});
    }
    return result;
  }

  void start() {
    refinement_->start();
    move_on();
  }

  void resume() { move_on(); }

  void advance() {
    driver_.report(refinement_->advance());
    move_on();
  }

  [[nodiscard]] bool is_running() const { return refinement_->stop() == LinearStop::running; }
  [[nodiscard]] bool conclude() const { return stop_ == LinearStop::solved && stop_of_group() == LinearStop::solved; }
  [[nodiscard]] Count iterations() const { return std::max(most_iterations_, refinement_->iterations()); }

  void list_fields(Fields& visit) {
    attempts_.list_fields(visit);
    visit("group", group_, "attempt_start", attempt_start_, "stop", stop_, "most_iterations", most_iterations_);
    fits_.resize(group_.first);
    for (Fit& fit : fits_) visit("fits", fit);
    visit("refinement", *refinement_);
  }

  [[nodiscard]] std::vector<SavedVectors<T>> vectors() {
    std::vector<SavedVectors<T>> all = refinement_->vectors();
    all.push_back(saved_as("x", system_.x));
    return all;
  }

 private:
  [[nodiscard]] bool is_neumann() const { return survey_.is_hermitian && survey_.annihilates_constants; }
  [[nodiscard]] bool has_next_group() const { return group_.first + group_.width < system_.b.width(); }

  void make_refinement() {
    const int first = group_.first;
    const int width = std::min(group_.width, system_.b.width() - first);
    if (is_neumann()) {
      const double misfit = system_.constant_share({first, first + width});
      has_no_solution_ = misfit > system_.most_misfit();
      is_free_of_constants_ = misfit <= system_.test.tolerance();
    }
    refinement_ =
        std::make_unique<Refinement<T>>(system_.test, system_.b.part(first, width), system_.x.part(first, width));
  }

  /// This ends a set-up.
  void use_attempt() {
    const Attempt& attempt = attempts_.present();
    if (attempts_.inverse()) inverse_ = std::make_unique<ScaledOperator<T>>(attempts_.inverse(), -system_.a.exponent);
    if (const auto hierarchy = attempts_.inverses().hierarchy(attempt)) block_size_ = hierarchy->block_size;
    const Count patience = has_no_solution_ ? patience_without_solution : attempt.patience;
    refinement_->use(
        {attempt.method, inverse_.get(), patience, request_.restart, request_.most_iterations, is_free_of_constants_});
    attempt_start_ = refinement_->iterations();
    system_.b.context().synchronize();
    clock_.enter(Phase::compute);
  }

  [[nodiscard]] LinearStop stop_of_group() const {
    const LinearStop stop = refinement_->stop();
    const std::optional<FactorSummary> factors = attempts_.inverses().factors();
    const bool is_singular = factors && factors->null_pivots > 0;
    const bool has_failed = stop != LinearStop::solved && stop != LinearStop::iterations;
    return has_no_solution_ || (is_singular && has_failed) ? LinearStop::inconsistent : stop;
  }

  /// What a factorisation or rounding has defeated, no other method would solve.
  [[nodiscard]] bool deserves_another_attempt(LinearStop stop) const {
    const bool is_fault_of_method =
        stop == LinearStop::stalled || stop == LinearStop::breakdown || stop == LinearStop::stagnation;
    return is_fault_of_method && attempts_.present().method != LinearMethod::direct &&
           refinement_->iterations() < request_.most_iterations;
  }

  /// To the next attempt or the next group, if this one has ended.
  void move_on() {
    while (!is_running()) {
      const LinearStop stop = stop_of_group();
      if (attempts_.has_next() && deserves_another_attempt(stop)) {
        clock_.enter(Phase::setup);
        inverse_.reset();
        attempts_.move_on(stop, refinement_->iterations() - attempt_start_);
        use_attempt();
        continue;
      }
      // A run that resumes with a higher limit goes on with this group.
      if (!has_next_group() || (stop == LinearStop::iterations && has_checkpoints_)) return;
      finish_group();
      begin_next_group();
    }
  }

  void begin_next_group() {
    group_.first += group_.width;
    make_refinement();
    use_attempt();
    refinement_->start();
  }

  void finish_group() {
    refinement_->finish();
    if (stop_ == LinearStop::solved) stop_ = is_running() ? LinearStop::iterations : stop_of_group();
    most_iterations_ = iterations();
    std::ranges::copy(refinement_->fits(), std::back_inserter(fits_));
  }

  NormalizedSystem<T>& system_;
  Attempts<T>& attempts_;
  MatrixSurvey survey_;
  const LinearRequest<T>& request_;
  PhaseClock& clock_;
  Driver<T> driver_;
  bool has_checkpoints_;
  std::unique_ptr<Operator<T>> inverse_;  ///< That of the present attempt, in the solver's units.
  int block_size_ = 1;

  Group group_;
  std::unique_ptr<Refinement<T>> refinement_;
  bool has_no_solution_ = false;
  bool is_free_of_constants_ = false;
  Count attempt_start_ = 0;  ///< Among the iterations of the group.

  // Of the groups that have been finished.
  LinearStop stop_ = LinearStop::solved;
  Count most_iterations_ = 0;
  std::vector<Fit> fits_;
};

}  // namespace

template <Scalar T>
LinearResult solve_linear_system(LinearMap<T>& a, Vector<T> b, Vector<T>& x, const LinearRequest<T>& request,
                                 PhaseClock& clock, const Monitor<T>& monitor) {
  clock.enter(Phase::setup);
  const auto* stored = dynamic_cast<const StoredMatrix<T>*>(&a);
  const MatrixSurvey survey = survey_for(stored, request);
  const Attempt wanted{request.method, request.given_preconditioner ? Preconditioning::given : request.preconditioner};
  const std::vector<Attempt> plan = plan_attempts(survey, wanted, has_direct_solver());
  if (max_norm(b) == 0) {
    x.clear();
    return {.attempt = plan.front(), .columns = std::vector<ColumnResult>(b.width())};
  }

  // The preconditioner comes first, since its set-up needs the room that the formats and the vectors will take.
  const std::optional<Bookmark> saved = Driver<T>(monitor).template peek<Bookmark>();
  Attempts<T> attempts(plan, {stored, survey, request.hints, request.given_preconditioner},
                       saved ? std::optional(saved->plan) : std::nullopt);
  NormalizedSystem<T> system(a, stored, b, x, request, plan.front(), survey.contrast);
  const Group group = saved ? saved->group : Group{0, system.widest_group_for(request.restart)};
  LinearResult result = LinearSolve<T>(system, attempts, survey, request, clock, monitor, group).run();
  system.store_solution(x);
  return result;
}

DSPMV_INSTANTIATE(solve_linear_system);

}  // namespace dspmv
