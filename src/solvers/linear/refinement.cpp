#include "solvers/linear/refinement.hpp"

#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// An x that a correction moves by no more than this share of itself has a correct digit.
constexpr double most_change = 0.1;

/// Up to this, a tighter goal costs less than weighing the residual in each step.
constexpr double most_ignored_weight = 2;

template <Scalar T>
constexpr double epsilon_of = std::numeric_limits<Real<T>>::epsilon();

}  // namespace

template <Scalar T>
Refinement<T>::Refinement(ResidualTest<T>& test, MultiVector<T> b, MultiVector<T> x)
    : test_(test), b_(std::move(b)), x_(std::move(x)), columns_(b_.width()) {}

template <Scalar T>
void Refinement<T>::start() {
  for (int j = 0; j < b_.width(); ++j) {
    const NormPair rhs = test_.norms_of(b_[j]);
    columns_[j] = {.fit = {rhs, rhs}, .is_zero = largest_magnitude<T>(x_.context(), x_[j]) == 0};
  }
  std::vector<Fit> first = fits();
  if (!std::ranges::all_of(columns_, &Column::is_zero)) test_.measure(b_, x_, first);
  for (int j = 0; j < b_.width(); ++j) {
    Column& column = columns_[j];
    // An x that drowns b in its rounding errors is no help.
    if (first[j].relative().scaled < 1 / epsilon_of<T>) {
      column.fit = first[j];
    } else {
      x_.clear(j);
      column.is_zero = true;
    }
    if (is_solved(column.fit, false)) column.stop = LinearStop::solved;
  }
}

template <Scalar T>
void Refinement<T>::use(const RefinementSettings<T>& settings) {
  settings_ = settings;
  for (Column& column : columns_) {
    if (column.stop != LinearStop::solved) column.stop = LinearStop::running;
  }
}

template <Scalar T>
LinearStop Refinement<T>::stop() const {
  if (std::ranges::count(columns_, LinearStop::running, &Column::stop) > 0) {
    return iterations_ < settings_.most_iterations ? LinearStop::running : LinearStop::iterations;
  }
  const auto failed =
      std::ranges::find_if(columns_, [](const Column& column) { return column.stop != LinearStop::solved; });
  return failed == columns_.end() ? LinearStop::solved : failed->stop;
}

template <Scalar T>
std::vector<Fit> Refinement<T>::fits() const {
  std::vector<Fit> all(columns_.size());
  std::ranges::transform(columns_, all.begin(), &Column::fit);
  return all;
}

/// Up to this share of b, rounding excuses a scaled residual without further proof.
template <Scalar T>
double Refinement<T>::trusted_residual() const {
  return std::max(test_.tolerance(), std::sqrt(epsilon_of<T>));
}

template <Scalar T>
bool Refinement<T>::is_in_doubt(const Fit& fit) const {
  return fit.rounding.scaled > trusted_residual() * fit.rhs.scaled;
}

template <Scalar T>
bool Refinement<T>::is_solved(const Fit& fit, bool is_confirmed) const {
  const double limit = std::max(trusted_residual(), is_confirmed ? 0.5 : 0);
  return fit.excess(test_.tolerance()) <= 1 && fit.relative().scaled <= limit;
}

template <Scalar T>
double Refinement<T>::goal_for(const Column& column, double largest_ignored_weight) const {
  if (column.stop != LinearStop::running) return INFINITY;
  if (column.retreat > 0) return column.retreat;
  const double allowed = column.fit.allowed(test_.tolerance()).given / largest_ignored_weight;
  if (column.is_zero) return 0.95 * allowed;  // which leaves some room for drift
  // Rounding errors are spread over all directions, and the one that A shrinks most has only its share of them.
  const double depth = is_in_doubt(column.fit) ? std::sqrt(b_.layout().total()) : 1;
  return std::min(allowed / 2, column.first_residual / (10 * depth));
}

template <Scalar T>
void Refinement<T>::begin_round() {
  const Context& context = b_.context();
  MultiVector<T> r = std::ranges::all_of(columns_, &Column::is_zero) ? b_.copy() : test_.residual(b_, x_);
  std::optional<MultiVector<T>> weights = b_.another();
  double largest_weight = 1;
  for (int j = 0; j < b_.width(); ++j) {
    largest_weight =
        std::max(largest_weight, test_.find_weights(columns_[j].fit.allowed(test_.tolerance()), (*weights)[j]));
    columns_[j].first_residual = columns_[j].fit.residual.given;
  }
  if (largest_weight <= most_ignored_weight) {
    weights.reset();
  } else {
    MultiVector<T> weighted = r.another();
    multiply_each(*weights, r, weighted);
    for (int j = 0; j < b_.width(); ++j) columns_[j].first_residual = root_of_squares<T>(context, weighted[j]);
  }

  std::vector<double> residuals;
  std::vector<double> goals;
  for (Column& column : columns_) {
    residuals.push_back(column.first_residual);
    goals.push_back(goal_for(column, weights ? 1 : largest_weight));
    column.milestone = column.first_residual;
    column.milestone_step = 0;
  }
  const Convergence start(context, residuals, goals, by_precision<T>(1e5, 1e10));
  round_ = std::make_unique<Round>(Correction<T>(test_.matrix(), settings_.preconditioner, test_.products(),
                                                 std::move(r), std::move(weights), start));
  round_->corrector = make_corrector(settings_.method, round_->equation, settings_.restart);
}

template <Scalar T>
Progress Refinement<T>::advance() {
  if (!round_) {
    iterations_before_round_ = iterations_;
    begin_round();
  }
  round_->corrector->advance(settings_.most_iterations - iterations_);
  const Seen seen = round_->equation.convergence.look();
  iterations_ = iterations_before_round_ + std::ranges::max(seen, {}, &Convergence::Column::steps).steps;
  Progress progress{.activity = activity_of(settings_.method), .iterations = iterations_};
  for (int j = 0; j < b_.width(); ++j) {
    const double relative = seen[j].residual / columns_[j].fit.rhs.given;
    if (std::isfinite(relative)) progress.residual = std::max(progress.residual, relative);
  }
  if (has_stalled(seen) && !retreats(seen)) end_round(seen);
  return progress;
}

/// Whether no column is both active and fast enough.
template <Scalar T>
bool Refinement<T>::has_stalled(const Seen& seen) {
  bool is_any_advancing = false;
  for (int j = 0; j < b_.width(); ++j) {
    Column& column = columns_[j];
    if (seen[j].least_residual <= column.milestone / 10) {
      column.milestone = seen[j].least_residual;
      column.milestone_step = seen[j].steps;
    }
    const bool is_slow = settings_.patience > 0 && seen[j].steps - column.milestone_step >= settings_.patience;
    is_any_advancing |= seen[j].is_active && !is_slow;
  }
  return !is_any_advancing;
}

/// On a singular matrix a method may pass a good d, and then leave it for good. Repeating the round up to that point
/// spares every other run the copies of d. Returns whether that is to happen.
template <Scalar T>
bool Refinement<T>::retreats(const Seen& seen) {
  const auto is_repeated = [](const Column& column) { return column.retreat > 0; };
  if (std::ranges::any_of(columns_, is_repeated) || iterations_ >= settings_.most_iterations) return false;
  for (int j = 0; j < b_.width(); ++j) {
    const double least = seen[j].least_residual;
    const bool has_left = !(seen[j].residual <= 10 * least);
    if (has_left && least <= columns_[j].first_residual / 10) columns_[j].retreat = 1.5 * least;
  }
  if (std::ranges::none_of(columns_, is_repeated)) return false;
  round_.reset();
  return true;
}

template <Scalar T>
void Refinement<T>::end_round(const Seen& seen) {
  const Context& context = b_.context();
  MultiVector<T> trial = std::move(round_->equation.d);
  round_.reset();

  std::vector<double> changes(b_.width(), 1);
  for (int j = 0; j < b_.width(); ++j) {
    if (!columns_[j].is_zero)
      changes[j] = largest_magnitude<T>(context, trial[j]) / largest_magnitude<T>(context, x_[j]);
  }
  axpy(1, x_, trial);
  std::vector<Fit> trial_fits = fits();
  test_.measure(b_, trial, trial_fits);
  for (int j = 0; j < b_.width(); ++j) {
    Column& column = columns_[j];
    if (column.stop == LinearStop::running && judge(column, seen[j], trial_fits[j], changes[j])) {
      x_.assign(j, trial[j]);
      column.fit = trial_fits[j];
      column.is_zero = false;
    }
    column.retreat = 0;
  }
}

template <Scalar T>
bool Refinement<T>::judge(Column& column, const Convergence::Column& seen, const Fit& fit, double change) const {
  const double tolerance = test_.tolerance();
  const Fit& old = column.fit;
  const bool has_met_goal = seen.has_met_goal() && column.retreat == 0;
  const bool was_a_proof = has_met_goal && is_in_doubt(old);
  const bool has_settled = change <= most_change;
  if (is_solved(fit, was_a_proof && has_settled)) {
    column.stop = LinearStop::solved;
    return true;
  }

  const double gain = old.strict_excess(tolerance) / fit.strict_excess(tolerance);
  const double gain_beside_rounding = has_settled ? old.excess(tolerance) / fit.excess(tolerance) : 0;
  const bool needs_only_proof = gain > 1 && fit.excess(tolerance) <= 1 && !is_in_doubt(old);
  const bool has_advanced = gain >= 2 || gain_beside_rounding >= 2 || needs_only_proof;
  if (seen.is_active) {
    if (iterations_ < settings_.most_iterations) column.stop = LinearStop::stalled;
  } else if (!has_advanced) {
    const bool is_at_rounding = has_met_goal && fit.excess(tolerance) <= 1;
    column.stop = has_met_goal ? LinearStop::stagnation : LinearStop::breakdown;
    if (is_at_rounding) column.stop = LinearStop::rounding;
  }
  return gain > 1 || has_advanced;
}

template <Scalar T>
void Refinement<T>::finish() {
  if (round_) end_round(round_->equation.convergence.look());
}

template <Scalar T>
void Refinement<T>::list_fields(Fields& fields) {
  bool is_in_round = round_ != nullptr;
  fields("iterations", iterations_, "iterations_before_round", iterations_before_round_, "is_in_round", is_in_round);
  for (Column& column : columns_) fields("columns", column);
  if (!is_in_round) return;
  if (!round_) {
    // A run that resumes needs a round to restore into. Its weights follow from the fits.
    const std::vector<Column> saved = columns_;
    begin_round();
    columns_ = saved;
  }
  fields("round", *round_->corrector);
}

template <Scalar T>
std::vector<SavedVectors<T>> Refinement<T>::vectors() {
  return round_ ? round_->corrector->vectors() : std::vector<SavedVectors<T>>();
}

DSPMV_INSTANTIATE_CLASS(Refinement);

}  // namespace dspmv
