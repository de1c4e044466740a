// The search for a complete list of eigenvalues or singular values. A Krylov space holds no more copies of a value than
// it has start vectors, so one space never proves a list complete. The stages:
//
//   survey  a few steps show where the wanted values lie, and so which filter to use, if any;
//   gather  the Ritz pairs that belong in the list converge, are measured, and are locked;
//   probe   a fresh random vector, orthogonal to those, either shows a value that belongs, which leads to another
//           gathering, or grows until a missing one could not have stayed hidden.

#include "solvers/driver.hpp"
#include "solvers/eigen/search_state.hpp"
#include "solvers/eigen/sharpen.hpp"
#include "solvers/eigen/sizing.hpp"
#include "solvers/eigen/survey.hpp"

namespace dspmv {
namespace {

/// Times that measured residuals may belie their estimates before the tolerance is taken to be out of reach.
constexpr int most_setbacks = 6;

/// Beyond it, U would lose more orthogonality than a result may.
template <Scalar T>
constexpr double most_one_sided_condition = by_precision<T>(1e2, 1e5);

/// A run that resumes keeps them, whatever its own ranks would choose.
struct Sizes {
  int widest = 1;
  int capacity = 0;

  void list_fields(auto& visit) { visit("widest", widest, "capacity", capacity); }
};

template <Scalar T>
class Search {
 public:
  using V = Wide<T>;

  Search(Operator<T>& a, Operator<T>* adjoint, const SpectrumOptions& options, const Monitor<T>& monitor)
      : options_(options),
        driver_(monitor),
        operators_(a, adjoint, saved_sizes_ ? saved_sizes_->widest : choose_width(a, adjoint, options)),
        state_(first_state()) {}

  Spectrum<T> run() && {
    History history = driver_.run(*this);
    Ending ending = state_.ending ? *state_.ending : give_up();
    if (!state_.ending && is_too_slow()) ending = Ending::stalled;
    return {.bases = std::move(space_.bases),
            .values = pairs_.values,
            .residuals = pairs_.residuals,
            .norm = accuracy_.norm,
            .ending = ending,
            .splits_tie = state_.splits_tie && ending == Ending::converged,
            .iterations = space_.products,
            .basis = space_.capacity,
            .width = operators_.widest(),
            .degree = filter_.degree(),
            .history = std::move(history)};
  }

  void start() {
    const bool may_filter = operators_.count() == 1 && space_.capacity < state_.dimension();
    space_.is_one_sided = operators_.count() == 2;
    begin(may_filter ? Stage::survey : Stage::gather, 0);
  }

  void resume() {
    if (accuracy_.tolerance != options_.tolerance) change_tolerance();
    if (state_.skipped_survey > 0 && space_.locked == 0 && iterations_left() >= state_.skipped_survey) {
      state_.skipped_survey = 0;
      begin(Stage::survey, 0);
    }
  }

  void advance() { state_.ending = state_.current_stage == Stage::probe ? probe() : grow(); }

  [[nodiscard]] bool is_running() const {
    const Count least = state_.current_stage == Stage::probe ? filter_.degree() : krylov_.products_per_step();
    return !state_.ending && iterations_left() >= least && !is_too_slow();
  }

  bool conclude() {
    // The estimate of the norm, and every bound with it, may have risen since the first values were locked.
    if (state_.ending == Ending::converged && !state_.accepts_all()) state_.ending = Ending::at_rounding;
    return state_.ending == Ending::converged;
  }

  [[nodiscard]] Count iterations() const { return space_.products; }
  [[nodiscard]] std::vector<SavedVectors<T>> vectors() { return state_.vectors(); }

  void list_fields(auto& visit) {
    Sizes sizes{operators_.widest(), space_.capacity};
    visit(sizes);
    visit(state_);
  }

 private:
  [[nodiscard]] SearchState<T> first_state() {
    SpectrumOptions sized = options_;
    if (saved_sizes_) sized.basis = saved_sizes_->capacity;
    const int capacity = choose_capacity(operators_, sized);
    return {options_.count,
            options_.which,
            {operators_.make_bases(capacity + operators_.widest()), capacity, Filter(options_.which),
             random_for(Purpose::start, options_.seed)},
            {options_.tolerance, [this] { return operators_.light_rows(); }}};
  }

  /// What was locked, and what a probe has shown, hold only for the old one.
  void change_tolerance() {
    accuracy_.tolerance = options_.tolerance;
    state_.setbacks = 0;
    state_.is_promised = false;
    if (!state_.ending && state_.current_stage != Stage::probe && state_.accepts_all()) return;
    state_.ending = go_on(lock_accepted(), {});
  }

  [[nodiscard]] Count iterations_left() const { return options_.most_iterations - space_.products; }

  /// Beyond what the Laplacian of a large grid takes.
  [[nodiscard]] bool is_too_slow() const {
    const Count patience = std::clamp<Count>(state_.dimension(), 2000, 20'000) + (Count{200} * options_.count);
    return options_.may_give_way && space_.products > patience;
  }

  void begin(Stage stage, int seeds) {
    state_.current_stage = stage;
    krylov_.start(stage == Stage::gather ? operators_.widest() : 1, seeds);
  }

  /// The first survey of a large space saves most of its orthogonalisation. If that proves too little, it starts again
  /// with all of it, so the limit must leave time for two.
  [[nodiscard]] Reach next_reach() const {
    constexpr Index large = 1 << 14;
    const bool has_discarded_steps = space_.products > space_.size;
    const bool may_save = state_.current_stage == Stage::survey && !has_discarded_steps &&
                          state_.dimension() >= large && options_.most_iterations >= Count{2} * survey_steps;
    return may_save ? Reach::recurrence : Reach::basis;
  }

  /// A few steps, and what follows from them.
  std::optional<Ending> grow() {
    const Count affordable = iterations_left() / krylov_.products_per_step();
    const int steps =
        state_.current_stage == Stage::survey ? survey_steps - space_.size : steps_before_a_look(operators_, space_);
    const Reach reach = next_reach();
    krylov_.extend(static_cast<int>(std::min<Count>({affordable, steps, krylov_.steps_left()})), reach);
    if (reach == Reach::recurrence && krylov_.ritz().has_begun_to_converge()) {
      begin(Stage::survey, 0);
      return std::nullopt;
    }
    if (state_.current_stage == Stage::survey && space_.size < survey_steps && krylov_.steps_left() > 0) {
      return std::nullopt;
    }

    const Ritz<V> ritz = krylov_.ritz();
    if (space_.is_one_sided && ritz.values.maxCoeff() >= most_one_sided_condition<T> * ritz.values.minCoeff()) {
      space_.is_one_sided = false;
      begin(Stage::gather, 0);
      return std::nullopt;
    }
    if (state_.current_stage == Stage::gather && state_.is_overstretched(ritz)) {
      filter_ = filter_.weakened();
      begin(Stage::gather, 0);
      return std::nullopt;
    }
    if (filter_.degree() == 1) accuracy_.norm = std::max(accuracy_.norm, ritz.values.cwiseAbs().maxCoeff());
    const int wanted = state_.count_wanted(ritz);
    Ritz<V> best = ritz;
    const int converged = assess(best, wanted);
    if (state_.current_stage == Stage::survey) {
      survey(ritz, converged);
    } else if (converged == wanted && (wanted > 0 || !state_.is_promised) &&
               (space_.locked + wanted >= options_.count || krylov_.steps_left() == 0)) {
      if (!state_.begins_in_rounding(ritz, wanted)) return lock(best, wanted);
      // A new copy of a true zero passes through on its way down, so it takes several looks to be sure.
      if (++state_.setbacks > most_setbacks || space_.capacity == state_.dimension()) {
        return settle_for_candidates(Ending::at_rounding);
      }
    }
    if (krylov_.steps_left() == 0) {
      const int kept = std::max(wanted, 1) + (space_.size - wanted) * 2 / 5;
      krylov_.restart(ritz, std::min(kept, space_.size - space_.width));
    }
    return std::nullopt;
  }

  /// Makes the best of the wanted pairs, tells the observer, and returns how many have converged.
  int assess(Ritz<V>& ritz, int wanted) {
    int converged = 0;
    double worst = 0;
    for (int i = 0; i < wanted; ++i) {
      const double goal = accuracy_.goal(filter_.preimage(ritz.levels[i]), state_.setbacks);
      const double scale = filter_.residual_scale(ritz.levels[i]);
      const double residual =
          converged == i ? sharpen(ritz, i, state_.gaps_after(ritz, i), scale, goal) : scale * ritz.residual(i);
      if (residual <= goal) ++converged;
      worst = std::max(worst, residual);
    }
    report(std::min(space_.locked, options_.count - wanted) + converged, worst);
    return converged;
  }

  void report(int converged, double residual) {
    if (residual == 0 && space_.locked > 0) residual = std::ranges::max(pairs_.residuals);
    driver_.report({static_cast<Activity>(state_.current_stage), space_.products, converged,
                    residual == 0 ? 0 : residual / accuracy_.norm});
  }

  /// Chooses the filter and the next stage from a finished survey, of whose best pairs so many have `converged`.
  void survey(const Ritz<V>& ritz, int converged) {
    const bool is_first = filter_.degree() == 1;
    if (is_first) filter_ = Filter(options_.which, 1, ritz.levels[0], far_end(ritz));
    const double resolution = 20 * accuracy_.tie(filter_.preimage(ritz.levels[0]));
    const Survey found =
        read_survey(ritz, filter_, options_.which, state_.dimension(), 2.0 * options_.count + 8, resolution);
    const int degree = found.filter.degree();
    // Close to the limit, a new space would not get as far as this one has.
    const Count cost = Count{survey_steps} * degree;
    const bool is_late = iterations_left() < cost;
    if (is_late && degree > filter_.degree()) state_.skipped_survey = cost;
    if (is_late || (found.is_final && degree == filter_.degree() && operators_.widest() == 1)) {
      state_.current_stage = Stage::gather;
      return;
    }

    const FilterLimits limits = filter_limits(ritz, found, converged);
    const std::optional<Filter> strong =
        is_first && found.is_final ? strengthen(ritz, found, options_.which, state_.dimension(), limits) : std::nullopt;
    if (strong && limits.outliers > 0) {
      // The list is not full yet, so the search cannot end here, and a gathering begins that has taken no step.
      lock(ritz, limits.outliers);
      if (space_.locked == limits.outliers) filter_ = *strong;
      return;
    }
    // The next survey needs a random vector. A gathering for one value is best begun from what is known of it.
    const int seeds = found.is_final && options_.count == 1 ? 1 : 0;
    krylov_.restart(ritz, seeds);
    filter_ = strong.value_or(found.filter);
    begin(found.is_final ? Stage::gather : Stage::survey, seeds);
  }

  /// The filter stretches the error of a locked outlier as much as the outlier itself, so only very exact ones count.
  [[nodiscard]] FilterLimits filter_limits(const Ritz<V>& ritz, const Survey& found, int converged) const {
    constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
    const auto is_exact = [&](int i) {
      return ritz.residual(i) <= std::pow(epsilon, 0.75) * (ritz.levels[i] - found.cut);
    };
    const int most = found.filter.degree() == 1 ? std::min(converged, options_.count - 1) : 0;
    int outliers = 0;
    while (outliers < most && is_exact(outliers)) ++outliers;
    const Count affordable = iterations_left() / survey_steps;
    return {static_cast<int>(std::min<Count>(balanced_degree(operators_, space_.capacity), affordable - 1)),
            accuracy_.most_gain(found.cut, ritz.levels[0]), outliers, 1 / std::sqrt(epsilon)};
  }

  /// With a single start vector the projected matrix is real.
  [[nodiscard]] double far_end(const Ritz<V>& ritz) const {
    return bound_far_end(space_.projected.topLeftCorner(space_.size, space_.size).real(),
                         std::real(space_.coupling(0, 0)), state_.dimension(), ritz.values.minCoeff(), accuracy_.norm);
  }

  /// Measures the converged pairs together with the locked ones, and locks the best. Any that falls short of its
  /// estimate seeds another gathering.
  std::optional<Ending> lock(const Ritz<V>& ritz, int converged) {
    const int measured = space_.locked + converged;
    const int room = space_.capacity - space_.locked - least_spare_columns;
    const Range spare{converged, std::min({space_.size, room, converged + options_.count + 8})};  // for guards
    krylov_.restart(ritz, static_cast<int>(std::max(spare.begin, spare.end)));
    space_.is_one_sided = false;  // later columns of U must be orthogonal to these
    space_.size = 0;
    if (converged > 0) pairs_ = measure(operators_, space_.bases, measured);
    for (const double value : pairs_.values) accuracy_.norm = std::max(accuracy_.norm, std::abs(value));
    if (!state_.accepts_all()) pairs_ = refine(operators_, space_.bases, pairs_);

    const int failed = lock_accepted();
    if (failed > 0 && ++state_.setbacks > most_setbacks) return settle_for(space_.locked + failed, Ending::at_rounding);
    const bool may_guard = state_.has_full_list() && measured == space_.locked;
    return go_on(failed, may_guard ? choose_guards(ritz, spare, state_.bar_of_a_tie()) : Guards{});
  }

  /// Returns how many of the list are not good enough. Their columns follow the locked ones.
  int lock_accepted() {
    std::vector<int> order = state_.ranking();
    const auto is_accepted = [&](int i) { return state_.is_accepted(i); };
    const auto failed = static_cast<int>(std::ranges::stable_partition(order, is_accepted).size());
    select(space_.bases, pairs_, order);
    space_.locked = static_cast<int>(order.size()) - failed;
    pairs_.values.resize(space_.locked);
    pairs_.residuals.resize(space_.locked);
    return failed;
  }

  /// Begins the stage that follows a locking.
  std::optional<Ending> go_on(int failed, Guards guards) {
    if (space_.locked == state_.dimension()) return Ending::converged;
    if (failed > 0 && state_.setbacks > 1) filter_ = filter_.weakened();
    state_.is_promised = false;
    if (failed > 0 || (!state_.has_full_list() && filter_.degree() == 1)) {
      begin(Stage::gather, failed);
    } else {
      begin_probe(guards);
    }
    return std::nullopt;
  }

  void begin_probe(Guards guards) {
    state_.current_stage = Stage::probe;
    state_.probe = state_.next_probe(guards);
  }

  std::optional<Ending> probe() {
    CompletenessState& probe = state_.probe;
    advance_completeness_probe(operators_, space_, probe);
    report(space_.locked, 0);
    if (probe.guards > 0 && probe.has_tie.yes()) {
      begin_probe({});  // behind guards only a no is sure
      return std::nullopt;
    }
    state_.splits_tie = probe.has_tie.yes();
    state_.is_promised = probe.is_missing.yes();
    const bool is_clear = probe.has_tie.no() || (probe.has_tie.yes() && probe.is_missing.no());
    if (is_clear && state_.has_full_list()) return Ending::converged;
    if (is_clear) filter_ = filter_.weakened();  // it let too few values through
    if (is_clear || state_.is_promised) begin(Stage::gather, 0);
    return std::nullopt;
  }

  Ending give_up() {
    if (state_.current_stage == Stage::probe) {
      return state_.has_full_list() ? Ending::unconfirmed : settle_for(space_.locked, Ending::out_of_iterations);
    }
    return settle_for_candidates(Ending::out_of_iterations);
  }

  /// In a survey or a gathering.
  Ending settle_for_candidates(Ending ending) {
    const int candidates = std::min(space_.size, options_.count);
    if (candidates > 0) krylov_.restart(krylov_.ritz(), candidates);
    // A gathering that has not taken a step yet has its seeds to offer.
    const int seeds = space_.size == 0 && operators_.count() == 1 ? space_.width : 0;
    return settle_for(space_.locked + candidates + seeds, ending);
  }

  /// Makes the best list that the first `count` columns allow, with random ones added if they are too few.
  Ending settle_for(int count, Ending ending) {
    for (; count < options_.count; ++count) {
      for (int side = 0; side < operators_.count(); ++side) {
        space_.bases[side].randomize(count, Random(space_.random.bits()));
        admit(operators_.context(), space_.bases[side], count, operators_.work(side, 1), space_.random);
      }
    }
    pairs_ = refine(operators_, space_.bases, measure(operators_, space_.bases, count));
    select(space_.bases, pairs_, state_.ranking());
    space_.locked = options_.count;
    return ending;
  }

  const SpectrumOptions& options_;
  Driver<T> driver_;
  std::optional<Sizes> saved_sizes_ = driver_.template peek<Sizes>();
  OperatorPair<T> operators_;
  SearchState<T> state_;

  // Parts of the state, by shorter names.
  KrylovState<T>& space_ = state_.space;
  Filter& filter_ = space_.filter;
  Accuracy<T>& accuracy_ = state_.accuracy;
  RitzPairs<V>& pairs_ = state_.pairs;
  Krylov<T> krylov_{operators_, space_};
};

}  // namespace

template <Scalar T>
Spectrum<T> lanczos(Operator<T>& a, const SpectrumOptions& options, const Monitor<T>& monitor) {
  return Search<T>(a, nullptr, options, monitor).run();
}

template <Scalar T>
Spectrum<T> golub_kahan(Operator<T>& a, Operator<T>& adjoint, const SpectrumOptions& options,
                        const Monitor<T>& monitor) {
  // The process starts on the smaller side, whose null space is no larger than the rank makes it.
  if (a.domain().total() <= a.range().total()) return Search<T>(a, &adjoint, options, monitor).run();
  Spectrum<T> spectrum = Search<T>(adjoint, &a, options, monitor).run();
  std::swap(spectrum.bases[0], spectrum.bases[1]);
  return spectrum;
}

DSPMV_INSTANTIATE(lanczos);
DSPMV_INSTANTIATE(golub_kahan);

}  // namespace dspmv
