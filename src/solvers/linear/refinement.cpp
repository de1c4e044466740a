#include "solvers/linear/refinement.hpp"

#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// Up to this, a tighter goal costs less than weighing the residual in each step.
constexpr double most_ignored_weight = 2;

/// How much more than rounding a solve with factors may leave of a residual.
constexpr double most_growth_in_factors = 100;

/// Beyond its least, at which a residual has diverged.
template <Scalar T>
constexpr double most_growth = by_precision<T>(1e5, 1e10);

/// Between the weighted rows. It only makes the residual of CG and MINRES seem to grow, but it slows the others.
template <Scalar T>
double most_imbalance_for(LinearMethod method) {
  return method == LinearMethod::cg || method == LinearMethod::minres ? by_precision<T>(1e3, 1e6) : 1e3;
}

}  // namespace

template <Scalar T>
Refinement<T>::Refinement(ResidualTest<T>& test, MultiVector<T> b, MultiVector<T> x)
    : test_(test),
      b_(std::move(b)),
      x_(std::move(x)),
      columns_(b_.width(), Standing({test.tolerance(), test.epsilon, b_.layout().total(), test.longest_row()})) {}

template <Scalar T>
void Refinement<T>::start() {
  remove_constants(x_);
  for (int j = 0; j < b_.width(); ++j) {
    const NormPair rhs = test_.norms_of(b_[j]);
    columns_[j].start({rhs, rhs}, largest_magnitude<T>(x_.context(), x_[j]) == 0);
  }
  if (std::ranges::all_of(columns_, &Standing::is_zero)) return;
  std::vector<Fit> first = fits();
  test_.measure(b_, x_, first);
  for (int j = 0; j < b_.width(); ++j) {
    // An x that drowns b in its rounding errors is no help.
    const bool is_useful = columns_[j].stop() == LinearStop::running && first[j].relative().scaled < 1 / test_.epsilon;
    is_useful ? columns_[j].start(first[j], columns_[j].is_zero()) : restart_from_zero(j);
  }
  drop_doubtful_columns();
}

template <Scalar T>
void Refinement<T>::use(const RefinementSettings<T>& settings) {
  settings_ = settings;
  for (Standing& column : columns_) column.reopen();
  drop_doubtful_columns();
}

template <Scalar T>
void Refinement<T>::restart_from_zero(int column) {
  const NormPair rhs = columns_[column].fit().rhs;
  x_.clear(column);
  columns_[column].start({rhs, rhs}, true);
}

/// Factors pass over their null vectors, so they would neither remove nor notice a huge one in x.
template <Scalar T>
void Refinement<T>::drop_doubtful_columns() {
  if (settings_.method != LinearMethod::direct) return;
  for (int j = 0; j < b_.width(); ++j) {
    if (columns_[j].stop() == LinearStop::running && columns_[j].is_in_doubt()) restart_from_zero(j);
  }
}

template <Scalar T>
LinearStop Refinement<T>::stop() const {
  if (std::ranges::count(columns_, LinearStop::running, &Standing::stop) > 0) {
    return iterations_ < settings_.most_iterations ? LinearStop::running : LinearStop::iterations;
  }
  for (const Standing& column : columns_) {
    // The column remembers its stall, so that a run with a higher limit moves on to the next method.
    if (column.stop() == LinearStop::stalled && iterations_ >= settings_.most_iterations) return LinearStop::iterations;
    if (column.stop() != LinearStop::solved) return column.stop();
  }
  return LinearStop::solved;
}

template <Scalar T>
std::vector<Fit> Refinement<T>::fits() const {
  std::vector<Fit> all(columns_.size());
  std::ranges::transform(columns_, all.begin(), &Standing::fit);
  return all;
}

/// If A annihilates them. The long rows count most, so that x is small where its rounding errors would do most harm.
template <Scalar T>
void Refinement<T>::remove_constants(MultiVector<T>& x) const {
  if (!settings_.is_free_of_constants || test_.longest_row() == 0) return;
  MultiVector<T> lengths = x.another();
  for (int j = 0; j < x.width(); ++j) lengths.assign(j, test_.row_lengths());
  Centring<T>(std::move(lengths), test_.ones_like(x)).apply(x);
}

/// Null unless A annihilates the constants. No x changes the sum of r, so it is spread where both tests mind it least.
template <Scalar T>
std::unique_ptr<Centring<T>> Refinement<T>::make_centring() const {
  if (!settings_.is_free_of_constants) return nullptr;
  MultiVector<T> spread = test_.ones_like(b_);
  MultiVector<T> weights = b_.another();
  for (int j = 0; j < b_.width(); ++j) {
    // The sum of a probe comes from the long rows, and goes back to them.
    const double length = columns_[j].is_probing() ? test_.longest_row() : columns_[j].break_even_length();
    if (test_.find_weights(length, weights[j]) <= most_ignored_weight) continue;
    spread.kernels().divide(spread[j], weights[j]);
    spread.kernels().divide(spread[j], weights[j]);
  }
  return std::make_unique<Centring<T>>(test_.ones_like(b_), std::move(spread));
}

template <Scalar T>
MultiVector<T> Refinement<T>::right_hand_sides() {
  MultiVector<T> r = std::ranges::all_of(columns_, &Standing::is_zero) ? b_.copy() : test_.residual(b_, x_);
  if (std::ranges::none_of(columns_, &Standing::is_probing)) return r;
  const MultiVector<T> perturbation = test_.perturbation(x_);
  for (int j = 0; j < b_.width(); ++j) {
    if (columns_[j].is_probing()) r.assign(j, perturbation[j]);
  }
  return r;
}

template <Scalar T>
void Refinement<T>::begin_round() {
  const Context& context = b_.context();
  const auto weighting = [&](int j) { return columns_[j].weighting(most_imbalance_for<T>(settings_.method)); };
  MultiVector<T> r = right_hand_sides();
  std::unique_ptr<Centring<T>> centring = make_centring();
  if (centring) centring->apply(r);
  auto weights = std::make_unique<MultiVector<T>>(r.another());
  double largest_weight = 1;
  for (int j = 0; j < r.width(); ++j) {
    largest_weight = std::max(largest_weight, test_.find_weights(weighting(j).length, (*weights)[j]));
  }
  if (largest_weight <= most_ignored_weight) weights.reset();

  std::vector<double> residuals;
  std::vector<double> goals;
  std::optional<MultiVector<T>> weighted;
  if (weights) multiply_each(*weights, r, weighted.emplace(r.another()));
  for (int j = 0; j < r.width(); ++j) {
    const bool is_known = !weights && !columns_[j].is_probing();
    residuals.push_back(is_known ? columns_[j].fit().residual.given
                                 : root_of_squares<T>(context, weighted ? (*weighted)[j] : r[j]));
    goals.push_back(columns_[j].begin_round(residuals[j], weighting(j), weights ? 1 : largest_weight));
  }
  weighted.reset();
  round_ =
      std::make_unique<Round>(Correction<T>(test_.matrix(), settings_.preconditioner, test_.products(), std::move(r),
                                            std::move(weights), {context, residuals, goals, most_growth<T>}));
  round_->equation.centring = std::move(centring);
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
  bool is_advancing = false;
  for (int j = 0; j < b_.width(); ++j) {
    const double relative = columns_[j].relative_estimate(seen[j]);
    if (std::isfinite(relative)) progress.residual = std::max(progress.residual, relative);
    is_advancing |= columns_[j].is_advancing(seen[j], settings_.patience);
  }
  if (!is_advancing && !retreats(seen)) end_round(seen, false);
  return progress;
}

template <Scalar T>
bool Refinement<T>::retreats(const Seen& seen) {
  const bool has_time = iterations_ + (iterations_ - iterations_before_round_) <= settings_.most_iterations;
  if (!has_time || std::ranges::any_of(columns_, &Standing::is_retreating)) return false;
  for (int j = 0; j < b_.width(); ++j) columns_[j].consider_retreat(seen[j]);
  if (std::ranges::none_of(columns_, &Standing::is_retreating)) return false;
  round_.reset();
  return true;
}

/// Factors claim every goal, but pass over what does not fit a singular matrix. Rounding in x could hide that part.
template <Scalar T>
void Refinement<T>::check_substitution(Seen& seen) {
  const auto needs_check = [](const Standing& column) { return column.is_in_doubt() && !column.is_probing(); };
  if (std::ranges::none_of(columns_, needs_check)) return;
  std::vector<Fit> left = fits();
  test_.measure(round_->equation.r, round_->equation.d, left);
  for (int j = 0; j < b_.width(); ++j) {
    left[j].rounding.given *= most_growth_in_factors;
    left[j].rounding.scaled *= most_growth_in_factors;
    if (needs_check(columns_[j]) && left[j].worst_excess(test_.tolerance()) > 1) seen[j].residual = INFINITY;
  }
}

template <Scalar T>
void Refinement<T>::end_round(Seen seen, bool is_cut_short) {
  if (settings_.method == LinearMethod::direct) check_substitution(seen);
  MultiVector<T> trial = std::move(round_->equation.d);
  round_.reset();
  remove_constants(trial);

  const auto largest = [&](View<const T> column) { return largest_magnitude(x_.context(), column); };
  std::vector<double> changes(b_.width());
  for (int j = 0; j < b_.width(); ++j) changes[j] = columns_[j].is_zero() ? 1 : largest(trial[j]) / largest(x_[j]);
  if (!std::ranges::all_of(columns_, &Standing::is_zero)) axpy(1, x_, trial);
  std::vector<Fit> trial_fits = fits();
  test_.measure(b_, trial, trial_fits);
  for (int j = 0; j < b_.width(); ++j) {
    if (columns_[j].end_round(seen[j], trial_fits[j], changes[j], is_cut_short)) x_.assign(j, trial[j]);
  }
}

template <Scalar T>
void Refinement<T>::finish() {
  if (round_) end_round(round_->equation.convergence.look(), true);
}

template <Scalar T>
void Refinement<T>::list_fields(Fields& fields) {
  bool is_in_round = round_ != nullptr;
  fields("iterations", iterations_, "iterations_before_round", iterations_before_round_, "is_in_round", is_in_round);
  for (Standing& column : columns_) fields("columns", column);
  if (!is_in_round) return;
  if (!round_) {
    // A run that resumes needs a round to restore into. Its weights follow from the columns.
    const std::vector<Standing> restored = columns_;
    begin_round();
    columns_ = restored;
  }
  fields("round", *round_->corrector);
}

template <Scalar T>
std::vector<SavedVectors<T>> Refinement<T>::vectors() {
  return round_ ? round_->corrector->vectors() : std::vector<SavedVectors<T>>();
}

DSPMV_INSTANTIATE_CLASS(Refinement);

}  // namespace dspmv
