// LSQR on the stacked matrix [A; damp I] D, for the unknowns y = x / D. Stacking, where Paige and Saunders rotate the
// damping away, keeps the penalty on x itself under both a warm start and scaling.

#include "solvers/lsqr.hpp"

#include "device/kernels.hpp"
#include "dist/norms.hpp"
#include "solvers/fields.hpp"
#include "solvers/step.hpp"

namespace dspmv {
namespace {

/// All that a run needs to go on.
template <Scalar T>
struct LsqrState {
  Vector<T> y;
  Vector<T> u;  ///< This rank's rows of A, and then those of the damping.
  Vector<T> v;
  Vector<T> w;
  LsqrRecurrence seen{};  ///< At the last look.
  double start_norm = 0;  ///< Of the y from which the recurrence began.
  double matrix_norm = 0;
  double condition = 0;
  History history{};

  void list_fields(auto& visit) { visit(seen, start_norm, matrix_norm, condition, history); }
};

template <Scalar T>
class Lsqr {
 public:
  Lsqr(Operator<T>& a, Operator<T>& transposed, const LsqrSettings<T>& options)
      : a_(a),
        transposed_(transposed),
        options_(options),
        state_{zeros(a.domain()), zeros(stacked_layout()), zeros(a.domain()), zeros(a.domain())},
        in_range_(zeros(state_.u.layout())),
        in_domain_(context_, a.domain()),
        constants_(*context_.device, std::vector<Weights>{{options.damp, 0}, {options.damp, 1}, {0, 1}}),
        recurrence_(*context_.device, 1) {}

  LsqrResult solve(const Vector<T>& b, Vector<T>& x) && {
    LsqrResult result{.stop = LsqrStop::compatible, .rhs_norm = two_norm(b)};
    if (result.rhs_norm == 0) {
      x.assign(state_.y);
      return result;
    }
    transposed_.apply(b, in_domain_);
    result.first_alpha = two_norm(in_domain_) / result.rhs_norm;

    if (is_resuming(options_.keeper)) {
      resume(result.rhs_norm);
    } else {
      start_from(x);
      begin(b, result.rhs_norm);
    }
    iterate();
    // Digits are lost in coming down from a start far larger than the answer, and a second run finds them again.
    while (has_met_a_test() && 4 * two_norm(state_.y) < state_.start_norm) {
      begin(b, result.rhs_norm);
      iterate();
    }
    offer(has_met_a_test() ? Occasion::converged : Occasion::unconverged);
    result.stop = state_.seen.stop;
    result.iterations = state_.seen.steps;
    result.matrix_norm = state_.matrix_norm;
    result.condition = state_.condition;

    x.assign(state_.y);
    if (options_.scales != nullptr) kernels_.scale(options_.scales->view(), x.view(), x.view());
    Vector<T> residual(context_, a_.range());
    residual.assign(b);
    a_.apply(x, residual, {-1, 1});
    result.residual_norm = two_norm(residual);
    result.history = std::move(state_.history);
    return result;
  }

 private:
  using Moment = LsqrRecurrence::Moment;

  // Places in `constants_`.
  static constexpr int damp_into = 0;
  static constexpr int damp_onto = 1;
  static constexpr int unchanged = 2;

  [[nodiscard]] Layout stacked_layout() const {
    const Count rows = a_.range().local_size() + (options_.damp == 0 ? 0 : a_.domain().local_size());
    return {context_.comm, Partition::of_sizes(context_.comm, rows)};
  }

  [[nodiscard]] Vector<T> zeros(const Layout& layout) const {
    Vector<T> vector(context_, layout);
    context_.device->clear(vector.view().data, vector.view().bytes());
    return vector;
  }

  [[nodiscard]] View<T> upper(Vector<T>& stacked) const { return stacked.view().slice({0, a_.range().local_size()}); }
  [[nodiscard]] View<T> lower(Vector<T>& stacked) const {
    return stacked.view().slice({a_.range().local_size(), stacked.view().size});
  }

  void start_from(const Vector<T>& x) {
    if (options_.scales == nullptr) {
      state_.y.assign(x);
      return;
    }
    std::vector<T> y = x.local_part();
    std::ranges::transform(y, options_.scales->local_part(), y.begin(), std::divides{});
    state_.y = Vector<T>(context_, a_.domain(), y);
  }

  /// in_range_ = [A; damp I] D z
  void multiply(const Vector<T>& z) {
    if (options_.scales != nullptr) kernels_.scale(options_.scales->view(), z.view(), in_domain_.view());
    const View<const T> scaled = options_.scales != nullptr ? in_domain_.view() : z.view();
    a_.multiply(scaled, upper(in_range_), {});
    if (options_.damp != 0) kernels_.combine(scaled, lower(in_range_), constants_.data() + damp_into, nullptr);
  }

  /// in_domain_ = D [A^T, damp I] u
  void multiply_transposed() {
    transposed_.multiply(upper(state_.u), in_domain_.view(), {});
    if (options_.damp != 0) {
      kernels_.combine(lower(state_.u), in_domain_.view(), constants_.data() + damp_onto, nullptr);
    }
    if (options_.scales != nullptr) kernels_.scale(options_.scales->view(), in_domain_.view(), in_domain_.view());
  }

  /// One step, or for z = y the start. Once the recurrence has stopped, it changes nothing.
  void queue_step(const Vector<T>& z) {
    LsqrRecurrence* on_device = recurrence_.data();
    // beta u = A v - alpha u
    multiply(z);
    kernels_.combine(in_range_.view(), state_.u.view(), &on_device->u, &on_device->u_squares);
    context_.transport->sum({&on_device->u_squares, 3});
    kernels_.advance(on_device, Moment::after_u);
    // alpha v = A^T u - beta v
    multiply_transposed();
    kernels_.combine(in_domain_.view(), state_.v.view(), &on_device->v, &on_device->v_squares);
    context_.transport->sum({&on_device->v_squares, 1});
    kernels_.advance(on_device, Moment::after_v);
    // y += (phi / rho) w, and w = v - (theta / rho) w
    kernels_.combine(state_.w.view(), state_.y.view(), &on_device->x, &on_device->x_squares);
    kernels_.combine(state_.v.view(), state_.w.view(), &on_device->w, &on_device->w_squares);
  }

  /// Sets the recurrence running on the device, under this run's limits.
  void upload_recurrence(double rhs_norm) {
    LsqrRecurrence& seen = state_.seen;
    seen.tolerance = std::max<double>(options_.tolerance, std::numeric_limits<T>::epsilon());
    seen.condition_limit = options_.condition_limit;
    seen.rhs_norm = rhs_norm;
    seen.frobenius = options_.frobenius;
    seen.most_steps = options_.most_iterations;
    context_.device->transfer(recurrence_.data(), &seen, sizeof(seen));
  }

  /// A new recurrence, from y.
  void begin(const Vector<T>& b, double rhs_norm) {
    state_.start_norm = two_norm(state_.y);
    const Count steps = std::exchange(state_.seen, {}).steps;
    state_.seen.steps = steps;
    upload_recurrence(rhs_norm);
    context_.device->clear(lower(state_.u).data, lower(state_.u).bytes());
    context_.device->copy(state_.u.view().data, b.view().data, b.view().bytes());
    queue_step(state_.y);
  }

  /// One that had stopped has the weights that leave u as it is, so its next step takes up where it left off.
  void resume(double rhs_norm) {
    Fields::unpack(options_.keeper->saved_numbers(), state_);
    options_.keeper->restore(vectors());
    upload_recurrence(rhs_norm);
    // Each rank's own part of these is still to be summed.
    LsqrRecurrence* on_device = recurrence_.data();
    kernels_.combine(state_.w.view(), state_.y.view(), constants_.data() + unchanged, &on_device->x_squares);
    kernels_.combine(state_.v.view(), state_.w.view(), constants_.data() + unchanged, &on_device->w_squares);
  }

  [[nodiscard]] std::vector<KeptVectors<T>> vectors() {
    std::vector<KeptVectors<T>> kept{{"u", a_.range(), {upper(state_.u)}},
                                     {"v", a_.domain(), {state_.y.view(), state_.v.view(), state_.w.view()}}};
    if (options_.damp != 0) kept.back().columns.push_back(lower(state_.u));
    return kept;
  }

  void offer(Occasion occasion) {
    if (options_.keeper == nullptr) return;
    options_.keeper->offer(occasion, {state_.seen.steps, vectors(), [&] { return Fields::pack(state_); }});
  }

  [[nodiscard]] bool has_met_a_test() const { return is_converged(state_.seen.stop); }

  /// Until the recurrence stops.
  void iterate() {
    constexpr Count steps_per_look = 8;
    LsqrRecurrence& seen = state_.seen;
    Step next(a_, [this] { queue_step(state_.v); });
    while (seen.stop == LsqrStop::running) {
      // A step is judged at the start of the next.
      const Count steps = std::clamp<Count>(seen.most_steps - seen.steps + 1, 1, steps_per_look);
      for (Count step = 0; step < steps; ++step) next.queue();
      seen = context_.fetch(recurrence_.view()).front();
      if (!std::isfinite(seen.phi_bar)) {
        throw SharedError(failure("the residual overflows {}; start from a smaller x", precision_name<T>));
      }
      const Progress progress{"lsqr", seen.steps, 0, std::min(seen.optimality, seen.phi_bar / seen.rhs_norm)};
      state_.history.add(progress);
      if (options_.observer) options_.observer(progress);
      if (seen.stop == LsqrStop::running) offer(Occasion::pause);
    }
    state_.matrix_norm = std::max(state_.matrix_norm, seen.a_norm());
    state_.condition = std::max(state_.condition, seen.condition);
  }

  Operator<T>& a_;
  Operator<T>& transposed_;
  const LsqrSettings<T>& options_;
  const Context& context_ = a_.context();
  DenseKernels<T>& kernels_ = context_.device->template kernels<T>().dense();
  LsqrState<T> state_;
  Vector<T> in_range_;
  Vector<T> in_domain_;
  Buffer<Weights> constants_;
  Buffer<LsqrRecurrence> recurrence_;
};

}  // namespace

template <Scalar T>
LsqrResult lsqr(Operator<T>& a, Operator<T>& transposed, const Vector<T>& b, Vector<T>& x,
                const LsqrSettings<T>& options) {
  return Lsqr<T>(a, transposed, options).solve(b, x);
}

template LsqrResult lsqr(Operator<float>&, Operator<float>&, const Vector<float>&, Vector<float>&,
                         const LsqrSettings<float>&);
template LsqrResult lsqr(Operator<double>&, Operator<double>&, const Vector<double>&, Vector<double>&,
                         const LsqrSettings<double>&);

}  // namespace dspmv
