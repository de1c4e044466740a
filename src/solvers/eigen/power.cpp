// The power method. Without symmetry a small residual does not make a value an eigenvalue, nor in any matrix the
// dominant one. So unless a tolerance is given, the run also rules out a larger value, and finds the left vector, whose
// angle with the right one is the value's condition.

#include "solvers/driver.hpp"
#include "solvers/eigen/ritz_pairs.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/krylov/gram_schmidt.hpp"

namespace dspmv {
namespace {

/// The share of itself to which the value is known.
constexpr double value_error = 1e-3;

/// The powers of an operator, applied to one vector. It is the first column of the basis.
template <Scalar T>
class Powers {
 public:
  explicit Powers(Operator<T>& a) : operators_(a, nullptr, 1), bases_(operators_.make_bases(2)) {}

  [[nodiscard]] Basis<T>& basis() { return bases_[0]; }
  [[nodiscard]] std::vector<Basis<T>> take_bases() { return std::move(bases_); }

  /// Collective.
  void randomize(Random random) {
    basis().randomize(0, Random(random.bits()));
    admit(operators_.context(), basis(), 0, operators_.work(0, 1), random);
  }

  /// Collective. Replaces the vector by its image after `steps` products, normalised, and returns the growth in each.
  /// If the image is zero it returns none, and changes nothing.
  std::vector<double> iterate(int steps) {
    const Count record_size = Projection<T>{}.size();
    Buffer<Accumulator<T>> records(*operators_.context().device, steps * record_size);
    Block<T> x = operators_.work(0, 1);
    Block<T> y = operators_.work(1, 1);
    basis().load(0, x);
    for (int step = 0; step < steps; ++step, std::swap(x, y)) {
      operators_.from(0).multiply(x, y, {});
      basis().orthonormalize(1, y, {records.data() + step * record_size}, step + 1 == steps);
    }

    std::vector<Accumulator<T>> host = operators_.context().fetch(records.view());
    std::vector<double> growths(steps);
    for (int step = 0; step < steps; ++step) growths[step] = Projection<T>{&host[step * record_size]}.pivot(0);
    if (growths.back() == 0) return {};
    basis().copy(1, 0);
    return growths;
  }

  /// Collective.
  [[nodiscard]] RitzPairs<Wide<T>> measure() { return dspmv::measure(operators_, bases_, 1); }

  /// Collective.
  [[nodiscard]] double lightest_row() { return operators_.light_rows().lightest; }

  /// Collective.
  [[nodiscard]] double cosine_with(Powers& other) {
    Buffer<Accumulator<T>> record(*operators_.context().device, Projection<T>{.count = 1}.size());
    const Projection<T> projection{record.data(), 1};
    basis().project(0, other.basis()[0], projection);
    return magnitude(operators_.context().fetch(projection.sums()).front());
  }

 private:
  OperatorPair<T> operators_;
  std::vector<Basis<T>> bases_;
};

/// All but the vectors.
template <Scalar T>
struct PowerState {
  Spectrum<T> result{.algorithm = Algorithm::power, .basis = 1};
  int steps_per_look = 16;
  std::optional<double> good_residual{};  ///< That of the last look, if it met the tolerance.
  std::optional<double> tolerance{};
  bool has_settled = false;

  // Of the right vector.
  Count steps = 0;
  double log_growth = 0;

  RitzPairs<Wide<T>> left{};  ///< Empty until the right vector has settled.

  void list_fields(auto& visit) {
    visit("values", result.values, "residuals", result.residuals, "norm", result.norm, "iterations", result.iterations);
    visit("steps_per_look", steps_per_look, "good_residual", good_residual, "tolerance", tolerance, "has_settled",
          has_settled);
    visit("steps", steps, "log_growth", log_growth, "left.values", left.values, "left.residuals", left.residuals);
  }
};

/// Every member that is not const is collective.
template <Scalar T>
class PowerMethod {
 public:
  PowerMethod(Operator<T>& a, Operator<T>* adjoint, const SpectrumOptions& options, const Monitor<T>& monitor)
      : adjoint_(adjoint != nullptr ? *adjoint : a),
        is_hermitian_(adjoint == nullptr),
        options_(options),
        driver_(monitor),
        right_(a) {}

  Spectrum<T> run() && {
    result_.history = driver_.run(*this);
    result_.ending =
        ending_.value_or(state_.good_residual && !options_.tolerance ? Ending::unconfirmed : Ending::out_of_iterations);
    result_.bases = right_.take_bases();
    return std::move(result_);
  }

  void start() { right_.randomize(random_for(Purpose::start, options_.seed)); }

  void resume() {
    if (std::exchange(state_.tolerance, options_.tolerance) != options_.tolerance) {
      state_.has_settled = false;
      state_.good_residual.reset();
    }
    if (state_.has_settled) ending_ = judge();
  }

  void advance() {
    is_turn_of_left() ? advance_left() : advance_right();
    ending_ = judge();
    driver_.report(
        {Activity::power, result_.iterations, conclude() ? 1 : 0, residual() == 0 ? 0 : residual() / result_.norm});
  }

  [[nodiscard]] bool is_running() const { return !ending_ && result_.iterations < options_.most_iterations; }
  [[nodiscard]] bool conclude() const { return ending_ == Ending::converged; }
  [[nodiscard]] Count iterations() const { return result_.iterations; }

  void list_fields(auto& visit) { visit(state_); }

  [[nodiscard]] std::vector<SavedVectors<T>> vectors() {
    std::vector<SavedVectors<T>> kept{{"v", right_.basis().layout(), {right_.basis()[0]}}};
    if (!state_.left.values.empty()) kept[0].columns.push_back(left().basis()[0]);
    return kept;
  }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

  [[nodiscard]] double size() const { return std::abs(result_.values[0]); }
  [[nodiscard]] double residual() const { return result_.residuals[0]; }

  /// Without symmetry the norm may dwarf every value, so the tolerance is of the value.
  [[nodiscard]] double most_residual() const { return options_.tolerance.value_or(default_tolerance<T>) * size(); }

  [[nodiscard]] int affordable_steps() const {
    return static_cast<int>(std::min<Count>(state_.steps_per_look, options_.most_iterations - result_.iterations));
  }

  void advance_right() {
    int steps = affordable_steps();
    std::vector<double> growths = right_.iterate(steps);
    // If the vector vanishes, the last one before that is an eigenvector, which single steps find.
    if (growths.empty() && steps > 1) growths = right_.iterate(steps = state_.steps_per_look = 1);
    result_.iterations += steps;
    for (const double growth : growths) {
      ++state_.steps;
      state_.log_growth += std::log(growth);
      result_.norm = std::max(result_.norm, growth);
    }
    const RitzPairs<Wide<T>> pair = right_.measure();
    result_.values = pair.values;
    result_.residuals = pair.residuals;
    result_.norm = std::max(result_.norm, size());

    // A residual that is small but growing is a larger value on its way up.
    const std::optional<double> before = std::exchange(state_.good_residual, std::nullopt);
    if (residual() <= most_residual()) {
      state_.good_residual = residual();
    } else {  // any left vector is that of a value which has been outgrown
      left_.reset();
      state_.left = {};
    }
    state_.has_settled = state_.good_residual && residual() <= std::max(before.value_or(0), 8 * epsilon * size());
  }

  Powers<T>& left() { return left_ ? *left_ : left_.emplace(adjoint_); }

  /// It starts from the right vector. Of a repeated value's left vectors, that gives the one that goes with it.
  void advance_left() {
    if (!left_) {
      const View<T> start = left().basis()[0];
      adjoint_.context().device->copy(start.data, right_.basis()[0].data, start.bytes());
    }
    const int steps = affordable_steps();
    left().iterate(steps);
    result_.iterations += steps;
    state_.left = left().measure();
  }

  /// A value that is larger by the `margin` would have outgrown this one at every step, and would show in the
  /// residual, unless it had almost no part in the random start. That is less likely still if it is complex.
  [[nodiscard]] bool is_dominant() const {
    constexpr auto margin = by_precision<T>(4e-3, value_error);
    constexpr auto chance = by_precision<T>(1e-4, 1e-6);
    const double part_now = std::max(residual() / size(), epsilon / 2) / margin;
    const double log_gain = (static_cast<double>(state_.steps) * std::log((1 + margin) * size())) - state_.log_growth;
    return std::log(part_now * std::sqrt(rows_)) - log_gain <= std::log(chance);
  }

  /// Once the vector has vanished. The part in it of any value that matters would not have underflowed so soon.
  [[nodiscard]] bool is_nilpotent() {
    const double shrinkage =
        std::pow(1e6 * std::numeric_limits<Real<T>>::min(), 1 / static_cast<double>(state_.steps + 1));
    return shrinkage * result_.norm <= value_error * right_.lightest_row();
  }

  [[nodiscard]] bool is_turn_of_left() const {
    if (is_hermitian_ || options_.tolerance || !state_.good_residual) return false;
    return !left_ || state_.left.residuals[0] > std::max(residual(), left_floor());
  }

  [[nodiscard]] double left_floor() const { return 8 * epsilon * result_.norm; }

  std::optional<Ending> judge() {
    if (options_.tolerance) return state_.has_settled ? std::optional(Ending::converged) : std::nullopt;
    if (!state_.good_residual) return std::nullopt;
    if (size() == 0) return is_nilpotent() ? Ending::converged : Ending::at_rounding;
    const std::optional<Ending> success = is_dominant() ? std::optional(Ending::converged) : std::nullopt;
    if (is_hermitian_) return success;
    if (!left_) return std::nullopt;

    // Both vectors are exact for a matrix that lies this near, in which the value has this condition.
    const double distance = std::max(residual(), state_.left.residuals[0]);
    const double condition = 1 / right_.cosine_with(*left_);
    const double rounding = condition * epsilon * result_.norm;
    const double error = (condition * distance) + rounding + std::abs(state_.left.values[0] - result_.values[0]);
    if (error <= value_error * size()) return success;
    const bool is_hopeless =
        distance <= left_floor() || (distance <= most_residual() && rounding > value_error * size());
    return is_hopeless ? std::optional(Ending::at_rounding) : std::nullopt;
  }

  Operator<T>& adjoint_;
  bool is_hermitian_;
  const SpectrumOptions& options_;
  Driver<T> driver_;
  Powers<T> right_;
  std::optional<Powers<T>> left_;
  Index rows_ = right_.basis().layout().total();
  PowerState<T> state_{.tolerance = options_.tolerance};
  std::optional<Ending> ending_;
  Spectrum<T>& result_ = state_.result;
};

}  // namespace

template <Scalar T>
Spectrum<T> power_iteration(Operator<T>& a, Operator<T>* adjoint, const SpectrumOptions& options,
                            const Monitor<T>& monitor) {
  return PowerMethod<T>(a, adjoint, options, monitor).run();
}

DSPMV_INSTANTIATE(power_iteration);

}  // namespace dspmv
