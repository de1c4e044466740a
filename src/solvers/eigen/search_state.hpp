#pragma once

#include "solvers/eigen/accuracy.hpp"
#include "solvers/eigen/completeness.hpp"
#include "solvers/eigen/ritz_pairs.hpp"

namespace dspmv {

enum class Stage : std::uint8_t { survey, gather, probe };

/// All that a search needs to go on, and how it judges Ritz values against the list so far.
template <Scalar T>
struct SearchState {
  using V = Wide<T>;

  int count;
  Which which;
  KrylovState<T> space;
  Accuracy<T> accuracy;
  Stage current_stage = Stage::survey;
  RitzPairs<V> pairs{};  ///< Those that are locked.
  CompletenessState probe{};
  bool is_promised = false;  ///< The probe has shown that the gathering will find something.
  int setbacks = 0;
  bool splits_tie = false;
  Count skipped_survey = 0;  ///< The products of one that the iteration limit left no time for.
  std::optional<Ending> ending{};

  void list_fields(auto& visit) {
    visit("space", space, "tolerance", accuracy.tolerance, "norm", accuracy.norm, "stage", current_stage, "values",
          pairs.values, "residuals", pairs.residuals, "probe", probe);
    visit("is_promised", is_promised, "setbacks", setbacks, "splits_tie", splits_tie, "skipped_survey", skipped_survey,
          "ending", ending);
  }

  /// The columns that are in use.
  [[nodiscard]] std::vector<SavedVectors<T>> vectors() {
    const auto sides = static_cast<int>(space.bases.size());
    std::vector<SavedVectors<T>> kept;
    for (int side = 0; side < sides; ++side) {
      const int working = current_stage == Stage::probe ? probe.guards + probe.columns(sides)
                                                        : space.size + (side == 0 ? space.width : 0);
      const int used = space.locked + (ending ? 0 : working);
      kept.push_back(saved_columns(side == 0 ? "v" : "u", space.bases[side], used));
    }
    return kept;
  }

  // Collective.
  [[nodiscard]] bool is_accepted(int i) const {
    return accuracy.accepts(pairs.values[i], pairs.residuals[i], setbacks);
  }
  [[nodiscard]] bool accepts_all() const {
    return std::ranges::all_of(ranking(), [&](int i) { return is_accepted(i); });
  }

  /// Collective. Of the list that the locked values and the `wanted` Ritz values would make.
  [[nodiscard]] bool begins_in_rounding(const Ritz<V>& ritz, int wanted) const {
    std::vector<double> list = pairs.values;
    std::vector<double> others;
    for (int i = 0; i < space.size && ritz.levels[i] > space.filter.least_trusted(); ++i) {
      const double level = space.filter.preimage(ritz.levels[i]);
      (i < wanted ? list : others).push_back(which == Which::smallest ? -level : level);
    }
    std::ranges::sort(list, std::greater{}, [&](double value) { return level_of(value, which); });
    return accuracy.begins_in_rounding(list, others);
  }

  [[nodiscard]] Index dimension() const { return space.bases[0].layout().total(); }
  [[nodiscard]] bool has_full_list() const { return space.locked == count; }

  /// Whether the filter stretches the best level so far that its rounding errors would keep the others from converging.
  /// This happens if a locked outlier has copies, since a survey sees only one of them.
  [[nodiscard]] bool is_overstretched(const Ritz<V>& ritz) const {
    const Filter& filter = space.filter;
    constexpr double slack = 100;  // a survey underestimates the top, and `most_gain` leaves a margin
    const double cut = filter.preimage(1);
    const double gain = ritz.levels[0];
    return filter.degree() > 1 && gain > slack * accuracy.most_gain(cut, filter.preimage(gain));
  }

  /// The places of the pairs that make the list, best first.
  [[nodiscard]] std::vector<int> ranking() const {
    std::vector<int> order = best_first(pairs.values, which);
    order.resize(std::min<Count>(std::ssize(order), count));
    return order;
  }

  /// The level of p(A) that lies so many `ties` above a locked value.
  [[nodiscard]] double bar(int i, double ties) const {
    const double level = level_of(pairs.values[i], which);
    return space.filter.image(level + (ties * std::max(accuracy.tie(level), pairs.residuals[i])));
  }

  [[nodiscard]] double bar_of_a_tie() const { return std::max(bar(count - 1, -1), space.filter.least_trusted()); }

  /// The best Ritz values that belong in the list, as far as the basis has room to converge them. One that only ties
  /// with a locked value ranks behind it. The bar is lower than a probe's, so that what a probe saw is sure to count.
  [[nodiscard]] int count_wanted(const Ritz<V>& ritz) const {
    const int room = space.capacity - space.locked;
    const int most = std::min(space.size, space.capacity == dimension() ? room : (room - space.width) * 3 / 4);
    int wanted = 0;
    for (int ahead = 0; wanted < most && ritz.levels[wanted] > space.filter.least_trusted(); ++wanted) {
      while (ahead < space.locked && ritz.levels[wanted] <= bar(ahead, 0.5)) ++ahead;
      if (wanted + ahead >= count) break;
    }
    return wanted;
  }

  /// What blending in each later pair would add to the i-th one's residual in A.
  [[nodiscard]] Eigen::VectorXd gaps_after(const Ritz<V>& ritz, int i) const {
    Eigen::VectorXd gaps = Eigen::VectorXd::Constant(space.size - i - 1, INFINITY);
    for (int j = i + 1; j < space.size && ritz.levels[j] > space.filter.least_trusted(); ++j) {
      if (which == Which::magnitude && ritz.values[i] * ritz.values[j] < 0) continue;
      gaps[j - i - 1] = space.filter.cost_of_blending(ritz.levels[i], ritz.levels[j], ritz.residual(j));
    }
    return gaps;
  }

  /// With a list that is not full, it asks whether the filter lets anything more through.
  [[nodiscard]] CompletenessState next_probe(Guards guards) const {
    const auto test = [&](double level) {
      return ThresholdTest(level - guards.slack, which == Which::magnitude, dimension());
    };
    if (!has_full_list()) return {test(space.filter.surely_trusted()), test(-INFINITY)};
    return {test(bar(count - 1, 1)), test(bar_of_a_tie()), guards.count};
  }
};

}  // namespace dspmv
