// The search for a complete list of eigenvalues or singular values. A Krylov space holds no more copies of a value than
// it has start vectors, so one space never proves a list complete. The stages:
//
//   survey  a few steps show where the wanted values lie, and so which filter to use, if any;
//   gather  the Ritz pairs that belong in the list converge, are measured, and are locked;
//   probe   a fresh random vector, orthogonal to those, either shows a value that belongs, which leads to another
//           gathering, or grows until a missing one could not have stayed hidden.

#include "solvers/accuracy.hpp"
#include "solvers/pairs.hpp"
#include "solvers/sizing.hpp"
#include "solvers/survey.hpp"

namespace dspmv {
namespace {

/// That a random vector has so small a part along a missing eigenvector that a probe ends without it.
constexpr double chance_of_a_miss = 1e-6;

/// Times that measured residuals may belie their estimates before the tolerance is taken to be out of reach.
constexpr int most_setbacks = 6;

enum class Stage : std::uint8_t { survey, gather, probe };
constexpr std::array<std::string_view, 3> stage_names{"survey", "gather", "probe"};

/// All that a search needs to go on.
template <Scalar T>
struct SearchState {
  KrylovState<T> krylov;
  Accuracy<T> accuracy;
  Stage stage = Stage::survey;
  Pairs locked{};
  int setbacks = 0;
  bool splits_tie = false;
  History history{};
};

template <Scalar T>
class Search {
 public:
  Search(Operator<T>& a, Operator<T>* transposed, const SpectrumOptions& options)
      : options_(options), sides_(a, transposed, choose_width(a, transposed, options)), state_(first_state()) {}

  Spectrum<T> run() && {
    const bool may_filter = sides_.count() == 1 && space_.capacity < dimension();
    may_filter ? begin(Stage::survey, 0) : begin(Stage::gather, 0);
    std::optional<Ending> ending;
    while (!ending) ending = advance();
    return {.bases = std::move(space_.bases),
            .values = state_.locked.values,
            .residuals = state_.locked.residuals,
            .norm = accuracy_.norm,
            .ending = *ending,
            .splits_tie = state_.splits_tie && ending == Ending::converged,
            .iterations = space_.products,
            .basis = space_.capacity,
            .width = sides_.widest(),
            .degree = filter_.degree(),
            .history = std::move(state_.history)};
  }

 private:
  [[nodiscard]] SearchState<T> first_state() const {
    const int capacity = choose_capacity(sides_, options_);
    return {{sides_.make_bases(capacity + sides_.widest()), capacity, Filter(options_.which),
             random_for(Purpose::start, options_.seed)},
            {options_.tolerance}};
  }

  [[nodiscard]] Index dimension() const { return sides_.from(0).domain().total(); }
  [[nodiscard]] bool is_full_list() const { return space_.locked == options_.count; }
  [[nodiscard]] double locked_level(int i) const { return level_of(state_.locked.values[i], options_.which); }

  void begin(Stage stage, int seeds) {
    state_.stage = stage;
    krylov_.start(stage == Stage::gather ? sides_.widest() : 1, seeds);
  }

  /// A few steps, and what follows from them.
  std::optional<Ending> advance() {
    const Count affordable = (options_.most_iterations - space_.products) / krylov_.products_per_step();
    if (affordable < 1) return give_up();
    krylov_.extend(static_cast<int>(std::min<Count>(affordable, steps_before_a_look())));
    if (state_.stage == Stage::survey && space_.size < survey_steps && krylov_.steps_left() > 0) return std::nullopt;

    const Ritz ritz = krylov_.ritz();
    if (filter_.degree() == 1) accuracy_.norm = std::max(accuracy_.norm, ritz.values.cwiseAbs().maxCoeff());
    const int wanted = count_wanted(ritz);
    const int converged = report(ritz, wanted);
    std::optional<Ending> ending;
    if (state_.stage == Stage::survey) {
      survey(ritz);
    } else if (state_.stage == Stage::probe) {
      ending = probe(ritz, wanted);
    } else if (converged == wanted && (space_.locked + wanted >= options_.count || krylov_.steps_left() == 0)) {
      ending = lock(ritz, wanted);
    }
    if (!ending && krylov_.steps_left() == 0) {
      const int kept = std::max(wanted, 1) + (space_.size - wanted) * 2 / 5;
      krylov_.restart(ritz, std::min(kept, space_.size - space_.width));
    }
    return ending;
  }

  /// So many that the host's look, whose cost grows with the cube of the size, is a small part of the time on a GPU.
  [[nodiscard]] int steps_before_a_look() const {
    if (state_.stage == Stage::survey) return std::min(survey_steps - space_.size, krylov_.steps_left());
    const double column_bytes = static_cast<double>(dimension()) * sizeof(T);
    const double product_bytes = static_cast<double>(sides_.from(0).bytes()) + 3 * space_.width * column_bytes;
    const double step_bytes = filter_.degree() * product_bytes + 2 * (space_.locked + space_.size) * column_bytes;
    const double look_bytes = 1e9 + 3e4 * sides_.count() * std::pow(space_.size, 3);
    const double steps = look_bytes * sides_.context().comm.size() / step_bytes;
    return static_cast<int>(std::clamp<double>(steps, 1, krylov_.steps_left()));
  }

  /// The best Ritz values that belong in the list, as far as the basis has room to converge them. One that only ties
  /// with a locked value ranks behind it.
  [[nodiscard]] int count_wanted(const Ritz& ritz) const {
    const int room = space_.capacity - space_.locked;
    const int most = std::min(space_.size, space_.capacity == dimension() ? room : (room - space_.width) * 3 / 4);
    int wanted = 0;
    for (int ahead = 0; wanted < most && ritz.levels[wanted] > filter_.least_trusted(); ++wanted) {
      while (ahead < space_.locked && ritz.levels[wanted] <= bar_above(ahead)) ++ahead;
      if (wanted + ahead >= options_.count) break;
    }
    return wanted;
  }

  /// What a Ritz value must pass to beat a locked value.
  [[nodiscard]] double bar_above(int i) const {
    return filter_.image(locked_level(i) + accuracy_.tie(locked_level(i)));
  }

  /// Returns how many of the wanted pairs have converged.
  int report(const Ritz& ritz, int wanted) {
    int converged = 0;
    double worst = wanted == 0 && is_full_list() ? std::ranges::max(state_.locked.residuals) : 0;
    for (int i = 0; i < wanted; ++i) {
      const double residual = filter_.residual_bound(ritz.levels[i], ritz.residuals[i]);
      if (residual <= accuracy_.goal(filter_.preimage(ritz.levels[i]), state_.setbacks)) ++converged;
      worst = std::max(worst, residual);
    }
    const Progress progress{stage_names.at(static_cast<std::size_t>(state_.stage)), space_.products,
                            std::min(space_.locked, options_.count - wanted) + converged,
                            worst == 0 ? 0 : worst / accuracy_.norm};
    state_.history.add(progress);
    if (options_.observer) options_.observer(progress);
    return converged;
  }

  /// Whether the start vector would by now have shown a value of p(A) at `level` or beyond.
  [[nodiscard]] bool rules_out(const Ritz& ritz, double level) const {
    const double needed = std::log(std::sqrt(static_cast<double>(dimension())) / chance_of_a_miss);
    return krylov_.growth_at(ritz, level) >= needed &&
           (options_.which != Which::magnitude || krylov_.growth_at(ritz, -level) >= needed);
  }

  void survey(const Ritz& ritz) {
    if (filter_.degree() == 1) filter_ = Filter(options_.which, 1, ritz.levels[0], bound_far_end(ritz));
    const double resolution = 20 * accuracy_.tie(filter_.preimage(ritz.levels[0]));
    const auto [filter, is_final] =
        read_survey(ritz, filter_, options_.which, dimension(), 2.0 * options_.count + 8, resolution);
    if (is_final && filter.degree() == filter_.degree() && sides_.widest() == 1) {
      state_.stage = Stage::gather;
      return;
    }
    // The next survey needs a random vector. A gathering for one value is best begun from what is known of it.
    const int seeds = is_final && options_.count == 1 ? 1 : 0;
    krylov_.restart(ritz, seeds);
    filter_ = filter;
    begin(is_final ? Stage::gather : Stage::survey, seeds);
  }

  /// A level below all eigenvalues, after steps without a filter.
  [[nodiscard]] double bound_far_end(const Ritz& ritz) const {
    const double lowest = ritz.values.minCoeff();
    double margin = 1e-3 * accuracy_.norm;
    while (!rules_out(ritz, lowest - margin)) margin *= 1.2;
    return lowest - margin;
  }

  /// Measures the converged pairs together with the locked ones, and locks the best. Any that falls short of its
  /// estimate seeds another gathering.
  std::optional<Ending> lock(const Ritz& ritz, int converged) {
    krylov_.restart(ritz, converged);
    const auto is_accepted = [&](int i) { return pairs_.residuals[i] <= accuracy_.accepted(pairs_.values[i]); };
    if (converged > 0) pairs_ = measure(sides_, space_.bases, space_.locked + converged);
    for (const double value : pairs_.values) accuracy_.norm = std::max(accuracy_.norm, std::abs(value));
    if (!std::ranges::all_of(ranking(), is_accepted)) pairs_ = refine(sides_, space_.bases, pairs_);

    std::vector<int> order = ranking();
    const auto failed = static_cast<int>(std::ranges::stable_partition(order, is_accepted).size());
    select(space_.bases, pairs_, order);
    space_.locked = static_cast<int>(order.size()) - failed;
    if (failed > 0 && ++state_.setbacks > most_setbacks) return settle_for(space_.locked + failed, Ending::at_rounding);
    pairs_.values.resize(space_.locked);
    pairs_.residuals.resize(space_.locked);
    if (space_.locked == dimension()) return Ending::converged;

    if (failed > 0 && state_.setbacks > 1) filter_ = filter_.weakened();
    begin(failed > 0 ? Stage::gather : Stage::probe, failed);
    return std::nullopt;
  }

  /// The places of the pairs that make the list, best first.
  [[nodiscard]] std::vector<int> ranking() const {
    std::vector<int> order = best_first(pairs_.values, options_.which);
    order.resize(std::min<Count>(std::ssize(order), options_.count));
    return order;
  }

  std::optional<Ending> probe(const Ritz& ritz, int wanted) {
    if (wanted > 0) {
      state_.stage = Stage::gather;
      if (sides_.widest() == 1) return std::nullopt;
      krylov_.restart(ritz, 1);
      begin(Stage::gather, 1);
    } else if (is_full_list()) {
      const double last = locked_level(space_.locked - 1);
      const double bar_below = std::max(filter_.image(last - accuracy_.tie(last)), filter_.least_trusted());
      state_.splits_tie = ritz.levels[0] >= bar_below;
      if (rules_out(ritz, state_.splits_tie ? bar_above(space_.locked - 1) : bar_below)) return Ending::converged;
    } else if (rules_out(ritz, filter_.least_trusted())) {
      filter_ = filter_.weakened();  // it let too few values through
      begin(Stage::gather, 0);
    }
    return std::nullopt;
  }

  Ending give_up() {
    if (state_.stage == Stage::probe && is_full_list()) return Ending::unconfirmed;
    const int candidates = std::min(space_.size, options_.count);
    if (candidates > 0) krylov_.restart(krylov_.ritz(), candidates);
    // A gathering that has not taken a step yet has its seeds to offer.
    const int seeds = space_.size == 0 && sides_.count() == 1 ? space_.width : 0;
    return settle_for(space_.locked + candidates + seeds, Ending::out_of_iterations);
  }

  /// Makes the best list that the first `count` columns allow, with random ones added if they are too few.
  Ending settle_for(int count, Ending ending) {
    for (; count < options_.count; ++count) {
      for (int side = 0; side < sides_.count(); ++side) {
        space_.bases[side].randomize(count, Random(space_.random.bits()));
        admit(sides_.context(), space_.bases[side], count, sides_.work(side, 1), space_.random);
      }
    }
    pairs_ = refine(sides_, space_.bases, measure(sides_, space_.bases, count));
    select(space_.bases, pairs_, ranking());
    return ending;
  }

  const SpectrumOptions& options_;
  Sides<T> sides_;
  SearchState<T> state_;

  // Parts of the state, by shorter names.
  KrylovState<T>& space_ = state_.krylov;
  Filter& filter_ = space_.filter;
  Accuracy<T>& accuracy_ = state_.accuracy;
  Pairs& pairs_ = state_.locked;
  Krylov<T> krylov_{sides_, space_};
};

}  // namespace

template <Scalar T>
Spectrum<T> eigs(Operator<T>& a, const SpectrumOptions& options) {
  return Search<T>(a, nullptr, options).run();
}

template <Scalar T>
Spectrum<T> svds(Operator<T>& a, Operator<T>& transposed, const SpectrumOptions& options) {
  // The process starts on the smaller side, whose null space is no larger than the rank makes it.
  if (a.domain().total() <= a.range().total()) return Search<T>(a, &transposed, options).run();
  Spectrum<T> spectrum = Search<T>(transposed, &a, options).run();
  std::swap(spectrum.bases[0], spectrum.bases[1]);
  return spectrum;
}

template Spectrum<float> eigs(Operator<float>&, const SpectrumOptions&);
template Spectrum<double> eigs(Operator<double>&, const SpectrumOptions&);
template Spectrum<float> svds(Operator<float>&, Operator<float>&, const SpectrumOptions&);
template Spectrum<double> svds(Operator<double>&, Operator<double>&, const SpectrumOptions&);

}  // namespace dspmv
