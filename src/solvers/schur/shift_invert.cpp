// Shift-and-invert for a Hermitian pencil. Krylov-Schur finds the invariant subspace, and Rayleigh-Ritz on the pencil
// itself finds the pairs in it. By Sylvester's law, the negative pivots of A - s M count the eigenvalues below s, so
// two more factorisations prove the list complete.

#include "solvers/driver.hpp"
#include "solvers/pencil/conclusion.hpp"
#include "solvers/pencil/methods.hpp"
#include "solvers/schur/inverted_pencil.hpp"
#include "solvers/schur/pole.hpp"
#include "solvers/schur/spectrum_end.hpp"

namespace dspmv {
namespace {

template <Scalar T>
class ShiftInvert {
 public:
  ShiftInvert(const Pencil<T>& pencil, ShiftedInverse<T>& inverse, const SpectrumOptions& options,
              const Monitor<T>& monitor)
      : pencil_(pencil), inverse_(inverse), options_(options), driver_(monitor) {}

  Spectrum<T> run() && {
    History history = driver_.run(*this);
    if (!ending_) settle();  // only now, since a checkpoint must keep the search as it was
    if (ending_ != Ending::converged) result_.ending = ending_.value_or(Ending::stalled);
    result_.splits_tie = result_.splits_tie && result_.ending == Ending::converged;
    result_.algorithm = Algorithm::shift_invert;
    result_.iterations = iterations();
    result_.basis = search_.capacity();
    result_.factorizations = inverse_.factorizations();
    result_.history = std::move(history);
    return std::move(result_);
  }

  void start() {
    end_ = options_.near ? SpectrumEnd{options_.near->real()}
                         : find_spectrum_end(inverse_, pencil_.scales, side(), options_.count);
    resume();
    pole_.place(side());
    search_.start();
  }

  void resume() { transformation_.wanted.near = end_.shift; }

  void advance() {
    pole_.factorize();
    if (search_.is_done()) return prove();
    const bool is_first_round = search_.locked() == 0;
    search_.advance(options_.most_iterations - iterations());
    driver_.report({Activity::schur, iterations(), search_.converged(), search_.residual()});
    if (is_first_round && iterations() < options_.most_iterations) pole_.adapt(search_);
  }

  [[nodiscard]] bool is_running() const {
    return !ending_ && (search_.is_done() || iterations() < options_.most_iterations);
  }

  [[nodiscard]] bool conclude() const { return ending_ == Ending::converged; }
  [[nodiscard]] Count iterations() const { return search_.products(); }
  [[nodiscard]] std::vector<SavedVectors<T>> vectors() { return {search_.vectors("v")}; }

  void list_fields(auto& visit) {
    visit("target", end_.shift, "negative_pivots", end_.negative_pivots, "transformation", transformation_, "pole",
          pole_, "search", search_, "setbacks", setbacks_);
  }

 private:
  [[nodiscard]] double side() const { return !options_.near && options_.which == Which::largest ? 1 : -1; }
  [[nodiscard]] double distance(std::complex<double> value) const { return std::abs(value - end_.shift); }

  /// Makes the result. Returns the distance of the nearest value that it knows outside the list.
  double extract() {
    const int found = search_.locked();
    Basis<T> vectors = search_.purified(inverted_.lift());
    rayleigh_ritz(pencil_, vectors, found, transformation_.wanted);
    std::vector<PairMeasure> pairs = PairGauge<T>(pencil_).measure(vectors, found);
    std::vector<std::complex<double>> others;
    for (; std::ssize(pairs) > options_.count; pairs.pop_back()) others.push_back(pairs.back().value);
    if (const auto next = search_.next()) others.push_back(transformation_.value_of(*next));

    worst_residual_ = std::ranges::max(pairs, {}, &PairMeasure::relative).relative;

    std::vector<double> sizes;
    double nearest = INFINITY;
    for (const std::complex<double> value : others) {
      sizes.push_back(std::abs(value));
      nearest = std::min(nearest, distance(value));
    }
    const GapTest has_gap = [&](double reach, double /*noise*/) {
      return count_around(0, 4 * reach, reach) == count_around(0, 4 * reach / widest_bound, reach);
    };
    result_ = judged(pencil_, std::move(vectors), pairs, sizes, options_, has_gap);
    return nearest;
  }

  void settle() {
    ending_ = search_.has_full_list() ? Ending::unconfirmed : Ending::out_of_iterations;
    pole_.factorize();
    search_.settle();
    extract();
  }

  /// Of A - shift M. If that is singular, the shift moves by a small part of `leeway`, which has a sign.
  Count negative_pivots_at(double shift, double leeway) {
    driver_.report({Activity::inertia, iterations(), options_.count, worst_residual_});
    inverse_.shift_beside(shift, leeway / 64);
    return inverse_.negative_pivots();
  }

  /// The eigenvalues within this radius of a point.
  Count count_around(double center, double radius, double leeway) {
    const Count below = negative_pivots_at(center - radius, -leeway);
    return negative_pivots_at(center + radius, leeway) - below;
  }

  /// The same for the target. At an end of the spectrum, one side is known.
  Count count_within(double radius, double tie) {
    if (options_.near) return count_around(end_.shift, radius, tie);
    return std::abs(negative_pivots_at(end_.shift - (side() * radius), -side() * tie) - end_.negative_pivots);
  }

  [[nodiscard]] Count listed_within(double radius) const {
    return std::ranges::count_if(result_.values, [&](double value) { return distance(value) < radius; });
  }

  /// Whether the values that are nearer than the last, and do not tie with it, are all in the list.
  bool is_complete_up_to_tie(double radius, double tie) {
    while (radius > 0 && listed_within(radius + tie) != listed_within(radius - tie)) radius -= tie;
    return radius <= 0 || count_within(radius, tie) == listed_within(radius);
  }

  void prove() {
    constexpr int most_setbacks = 4;
    const double next = extract();
    if (result_.ending != Ending::converged || std::isinf(next)) {
      ending_ = result_.ending;
      return;
    }
    const double last = distance(result_.values.back());
    const double resolution = transformation_.tie(search_.schur_form().value(options_.count - 1));
    const double of_pivots = 1e-11 * std::abs(result_.values.back());  // threshold pivoting lets rounding errors grow
    const double tie = std::max({4 * std::ranges::max(result_.bounds), 2 * resolution, of_pivots});
    const bool stands_apart = next > last + (4 * tie) && setbacks_ < most_setbacks / 2;
    result_.splits_tie = !stands_apart;
    // In the middle of a gap, the signs of the pivots are safest from rounding.
    if (stands_apart ? count_within(last + std::min((next - last) / 4, last + tie), tie) == options_.count
                     : is_complete_up_to_tie(last, tie)) {
      ending_ = Ending::converged;
    } else if (++setbacks_ > most_setbacks) {
      ending_ = Ending::miscounted;
    } else {
      search_.search_again();
    }
  }

  Pencil<T> pencil_;
  ShiftedInverse<T>& inverse_;
  const SpectrumOptions& options_;
  Driver<T> driver_;
  Transformation<T> transformation_{.wanted = options_, .is_inverted = true, .stiffness = pencil_.scales.softest};
  Pole<T> pole_{inverse_, transformation_, pencil_.scales};
  InvertedPencil<T> inverted_{pencil_, inverse_};
  KrylovSchur<T> search_{inverted_.weighted(), transformation_, pencil_.scales.rows_with_mass};
  SpectrumEnd end_;  ///< Or the point that the user has named.
  int setbacks_ = 0;

  double worst_residual_ = 0;
  std::optional<Ending> ending_;
  Spectrum<T> result_;
};

}  // namespace

template <Scalar T>
Spectrum<T> shift_invert(const Pencil<T>& pencil, ShiftedInverse<T>& inverse, const SpectrumOptions& options,
                         const Monitor<T>& monitor) {
  return ShiftInvert<T>(pencil, inverse, options, monitor).run();
}

DSPMV_INSTANTIATE(shift_invert);

}  // namespace dspmv
