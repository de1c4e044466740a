#include "problems/linear_system.hpp"

#include "dist/matrix/symmetry.hpp"
#include "problems/rescaling.hpp"
#include "problems/row_sizes.hpp"
#include "solvers/driver.hpp"

namespace dspmv {
namespace {

/// Of the columns that go through a method side by side. More would not speed up the products.
constexpr int widest_group = 2 * block_width;

/// The iterations that are spent on the best x of a system that is known to have no solution.
constexpr Count patience_without_solution = 50;

/// How far a solve has come. A run that resumes needs it before it can build the rest of its state.
struct Bookmark {
  Attempt attempt;
  Count attempts_begun = 0;
  int group_width = 0;
  int first_column = 0;  ///< Of the present group.

  void list_fields(auto& visit) {
    visit("attempt", attempt, "attempts_begun", attempts_begun, "group_width", group_width, "first_column",
          first_column);
  }
};

/// Collective.
template <Scalar T>
MatrixSurvey survey_for(const StoredMatrix<T>* a, const LinearRequest<T>& request) {
  if (a == nullptr) return {.is_hermitian = request.is_hermitian};
  MatrixSurvey survey = survey_of(*a);
  if (survey.is_hermitian || (request.method != LinearMethod::cg && request.method != LinearMethod::minres))
    return survey;
  if (const std::optional<Asymmetry> found = find_asymmetry(a->csr(), false)) {
    throw SharedError(bad_input("{} needs a symmetric or Hermitian matrix, but {}; use gmres or bicgstab",
                                name_of(request.method), describe_asymmetry(*found)));
  }
  survey.is_hermitian = true;
  return survey;
}

/// Takes groups of columns through the plan of attempts, for the Driver. It sees A, and each column of B, divided by a
/// power of two that brings it near 1. The members that are not const are collective.
template <Scalar T>
class LinearSolve {
 public:
  LinearSolve(LinearMap<T>& a, Vector<T> b, Vector<T>& x, const LinearRequest<T>& request, PhaseClock& clock,
              const Monitor<T>& monitor)
      : map_(a),
        request_(request),
        clock_(clock),
        driver_(monitor),
        has_checkpoints_(monitor.store != nullptr),
        given_b_(std::move(b)),
        given_x_(x) {}

  LinearResult run() && {
    if (max_norm(given_b_) == 0) {
      given_x_.clear();
      return {.matrix = survey_, .attempt = plan_.front(), .columns = std::vector<ColumnResult>(given_b_.width())};
    }
    set_up();
    History history = driver_.run(*this);
    finish_group();
    while (has_next_group()) {  // which are left for a run that resumes
      begin_next_group();
      finish_group();
    }
    for (int j = 0; j < x_->width(); ++j) scale_solution_back(context_, (*x_)[j], exponents_[j] - a_.exponent);
    x_->store_in(given_x_.block());
    LinearResult result{stop_,
                        survey_,
                        at_.attempt,
                        setbacks_,
                        most_iterations_,
                        inverses_.hierarchy(at_.attempt),
                        inverses_.factors(),
                        std::move(history)};
    for (int j = 0; j < x_->width(); ++j) result.columns.push_back(result_for(j));
    return result;
  }

  void start() {
    group_->start();
    move_on();
  }

  void resume() { move_on(); }

  void advance() {
    driver_.report(group_->advance());
    move_on();
  }

  [[nodiscard]] bool is_running() const { return group_->stop() == LinearStop::running; }
  [[nodiscard]] bool conclude() const { return stop_ == LinearStop::solved && stop_of_group() == LinearStop::solved; }
  [[nodiscard]] Count iterations() const { return std::max(most_iterations_, group_->iterations()); }

  void list_fields(Fields& visit) {
    at_.list_fields(visit);
    Count setbacks = std::ssize(setbacks_);
    visit("stop", stop_, "most_iterations", most_iterations_, "attempt_start", attempt_start_, "setbacks", setbacks);
    setbacks_.resize(setbacks);
    for (Setback& setback : setbacks_) visit("setback", setback);
    fits_.resize(at_.first_column);
    for (Fit& fit : fits_) visit("fits", fit);
    visit("group", *group_);
  }

  [[nodiscard]] std::vector<SavedVectors<T>> vectors() {
    std::vector<SavedVectors<T>> all = group_->vectors();
    all.push_back(saved_as("x", *x_));
    return all;
  }

 private:
  /// The preconditioner comes first, since its set-up needs the room that the rest will take.
  void set_up() {
    std::shared_ptr<Operator<T>> inverse;
    if (const std::optional<Bookmark> saved = driver_.template peek<Bookmark>()) {
      at_ = *saved;
      inverse = inverses_(at_.attempt, false);
    } else {
      inverse = begin_next_attempt();
    }
    a_ = map_.normalized({.tolerance = request_.tolerance, .needs_symmetry = request_.is_hermitian});
    test_.emplace(*a_.plain, stored_ != nullptr ? measure_rows(stored_->csr(), a_.exponent) : estimate_rows(*a_.plain),
                  request_.tolerance);
    use(std::move(inverse));

    b_.emplace(given_b_);
    x_.emplace(given_x_);
    for (int j = 0; j < b_->width(); ++j) {
      exponents_.push_back(exponent_for(largest_magnitude<T>(context_, (*b_)[j])));
      multiply_by_power_of_two(context_, (*b_)[j], -exponents_[j]);
      if (largest_magnitude<T>(context_, (*x_)[j]) == 0) continue;
      multiply_by_power_of_two(context_, (*x_)[j], a_.exponent - exponents_[j]);
    }
    if (at_.group_width == 0) at_.group_width = group_width_that_fits();
    make_group();
  }

  [[nodiscard]] int group_width_that_fits() const {
    const Count for_gmres = ((2 * request_.restart) + 12) * given_b_.layout().partition().largest() * size_of<T>;
    return static_cast<int>(
        std::clamp<Count>(-context_.comm.max(-context_.device->room()) / for_gmres, 1, widest_group));
  }

  /// Returns its preconditioner. It passes over those that cannot be built, but for the last of the plan.
  std::shared_ptr<Operator<T>> begin_next_attempt() {
    while (true) {
      at_.attempt = plan_.at(at_.attempts_begun++);
      if (at_.attempts_begun == std::ssize(plan_)) return inverses_(at_.attempt, false);
      std::shared_ptr<Operator<T>> inverse;
      const std::optional<Error> error = shared_error_of([&] { inverse = inverses_(at_.attempt, true); });
      if (!error) return inverse;
      setbacks_.push_back({.attempt = at_.attempt, .obstacle = error->what()});
    }
  }

  /// It ends the set-up.
  void use(std::shared_ptr<Operator<T>> inverse) {
    inverse_ = inverse ? std::make_unique<ScaledOperator<T>>(std::move(inverse), -a_.exponent) : nullptr;
    context_.synchronize();
    clock_.enter(Phase::compute);
  }

  void instruct_group() {
    const Count patience = has_no_solution_ ? patience_without_solution : at_.attempt.patience;
    group_->use({at_.attempt.method, inverse_.get(), patience, request_.restart, request_.most_iterations});
  }

  void make_group() {
    const int width = std::min(at_.group_width, b_->width() - at_.first_column);
    has_no_solution_ =
        survey_.is_hermitian && survey_.annihilates_constants && has_constant_part(at_.first_column, width);
    group_.emplace(*test_, b_->part(at_.first_column, width), x_->part(at_.first_column, width));
    attempt_start_ = 0;
    instruct_group();
  }

  /// Whether any of these columns of B has more of it than the tolerance or rounding would let pass.
  [[nodiscard]] bool has_constant_part(int first, int count) {
    const double negligible = std::max<double>(request_.tolerance, std::sqrt(std::numeric_limits<Real<T>>::epsilon()));
    Vector<T> ones(context_, b_->layout());
    test_->find_weights(0, ones.view());  // no row is shorter
    for (int j = first; j < first + count; ++j) {
      const double part = abs(dot<T>(context_, ones.view(), (*b_)[j])).value() / std::sqrt(b_->layout().total());
      if (part > negligible * root_of_squares<T>(context_, (*b_)[j])) return true;
    }
    return false;
  }

  [[nodiscard]] LinearStop stop_of_group() const {
    const LinearStop stop = group_->stop();
    const bool is_singular = at_.attempt.method == LinearMethod::direct && inverses_.factors()->null_pivots > 0;
    const bool has_failed = stop != LinearStop::solved && stop != LinearStop::iterations;
    return has_no_solution_ || (is_singular && has_failed) ? LinearStop::inconsistent : stop;
  }

  /// To the next attempt or the next group, if this one has ended.
  void move_on() {
    while (!is_running()) {
      // What a factorisation or rounding has defeated, no other method would solve.
      const LinearStop stop = stop_of_group();
      const bool is_fault_of_method =
          stop == LinearStop::stalled || stop == LinearStop::breakdown || stop == LinearStop::stagnation;
      if (is_fault_of_method && at_.attempt.method != LinearMethod::direct && at_.attempts_begun < std::ssize(plan_) &&
          group_->iterations() < request_.most_iterations) {
        change_attempt(stop);
        continue;
      }
      // A run that resumes with a higher limit goes on with this group.
      if (!has_next_group() || (stop == LinearStop::iterations && has_checkpoints_)) return;
      finish_group();
      begin_next_group();
    }
  }

  [[nodiscard]] bool has_next_group() const { return at_.first_column + at_.group_width < b_->width(); }

  void begin_next_group() {
    at_.first_column += at_.group_width;
    make_group();
    group_->start();
  }

  void change_attempt(LinearStop stop) {
    setbacks_.push_back({at_.attempt, stop, group_->iterations() - attempt_start_});
    attempt_start_ = group_->iterations();
    clock_.enter(Phase::setup);
    inverse_.reset();
    use(begin_next_attempt());
    instruct_group();
  }

  void finish_group() {
    group_->finish();
    if (stop_ == LinearStop::solved) stop_ = is_running() ? LinearStop::iterations : stop_of_group();
    most_iterations_ = iterations();
    std::ranges::copy(group_->fits(), std::back_inserter(fits_));
  }

  [[nodiscard]] ColumnResult result_for(int j) const {
    const Fit& fit = fits_[j];
    return {std::ldexp(Extended{fit.rhs.given}, exponents_[j]), std::ldexp(Extended{fit.residual.given}, exponents_[j]),
            fit.relative()};
  }

  LinearMap<T>& map_;
  const LinearRequest<T>& request_;
  PhaseClock& clock_;
  Driver<T> driver_;
  bool has_checkpoints_;
  Vector<T> given_b_;
  Vector<T>& given_x_;
  const Context& context_ = given_x_.context();
  const StoredMatrix<T>* stored_ = dynamic_cast<const StoredMatrix<T>*>(&map_);
  MatrixSurvey survey_ = survey_for(stored_, request_);
  std::vector<Attempt> plan_ = plan_attempts(
      survey_, {request_.method, request_.given_preconditioner ? Preconditioning::given : request_.preconditioner},
      has_direct_solver());
  Inverses<T> inverses_{stored_, survey_, request_.hints, request_.given_preconditioner};

  // In the solver's units.
  NormalizedMap<T> a_;
  std::unique_ptr<Operator<T>> inverse_;
  std::optional<ResidualTest<T>> test_;
  std::optional<MultiVector<T>> b_;
  std::optional<MultiVector<T>> x_;
  std::vector<int> exponents_;  ///< Of the columns of B.

  Bookmark at_;
  std::optional<Refinement<T>> group_;
  bool has_no_solution_ = false;
  Count attempt_start_ = 0;  ///< Among the iterations of the group.
  std::vector<Setback> setbacks_;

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
  return LinearSolve<T>(a, std::move(b), x, request, clock, monitor).run();
}

DSPMV_INSTANTIATE(solve_linear_system);

}  // namespace dspmv
