// LSQR on the stacked matrix [A; damp I] D, for the unknowns y = x / D. Stacking, where Paige and Saunders rotate the
// damping away, keeps the penalty on x itself under both a warm start and scaling.

#include "solvers/lsqr.hpp"

#include "device/kernels.hpp"
#include "dist/norms.hpp"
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
  Buffer<LsqrRecurrence> recurrence{};
  History history{};
};

template <Scalar T>
class Lsqr {
 public:
  Lsqr(Operator<T>& a, Operator<T>& transposed, const LsqrOptions<T>& options)
      : a_(a),
        transposed_(transposed),
        options_(options),
        state_{zeros(a.domain()), zeros(stacked_layout()), zeros(a.domain()), zeros(a.domain())},
        in_range_(zeros(state_.u.layout())),
        in_domain_(context_, a.domain()),
        constants_(*context_.device, std::vector<Weights>{{options.damp, 0}, {options.damp, 1}}) {}

  LsqrResult solve(const Vector<T>& b, Vector<T>& x) && {
    LsqrResult result{.stop = LsqrStop::compatible, .rhs_norm = two_norm(b)};
    if (result.rhs_norm == 0) {
      x.assign(state_.y);
      return result;
    }
    transposed_.apply(b, in_domain_);
    result.first_alpha = two_norm(in_domain_) / result.rhs_norm;

    start_from(x);
    // Digits are lost in coming down from a start far larger than the answer, and a second run finds them again.
    for (double before = INFINITY, now = two_norm(state_.y); 4 * now < before;) {
      const LsqrRecurrence last = iterate(b, result.rhs_norm, result.iterations);
      result.stop = last.stop;
      result.iterations = last.steps;
      result.matrix_norm = std::max(result.matrix_norm, last.a_norm());
      result.condition = std::max(result.condition, last.condition);
      if (last.stop != LsqrStop::compatible && last.stop != LsqrStop::optimal) break;
      before = std::exchange(now, two_norm(state_.y));
    }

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
    LsqrRecurrence* on_device = state_.recurrence.data();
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

  /// From y until a test is met.
  LsqrRecurrence iterate(const Vector<T>& b, double rhs_norm, Count steps_before) {
    constexpr Count steps_per_look = 8;
    LsqrRecurrence seen;
    seen.tolerance = std::max<double>(options_.tolerance, std::numeric_limits<T>::epsilon());
    seen.condition_limit = options_.condition_limit;
    seen.rhs_norm = rhs_norm;
    seen.frobenius = options_.frobenius;
    seen.most_steps = options_.most_iterations;
    seen.steps = steps_before;
    state_.recurrence = Buffer<LsqrRecurrence>(*context_.device, std::vector{seen});
    context_.device->clear(lower(state_.u).data, lower(state_.u).bytes());
    context_.device->copy(state_.u.view().data, b.view().data, b.view().bytes());

    queue_step(state_.y);
    Step next(a_, [this] { queue_step(state_.v); });
    while (seen.stop == LsqrStop::running) {
      // A step is judged at the start of the next.
      const Count steps = std::min(steps_per_look, seen.most_steps - seen.steps + 1);
      for (Count step = 0; step < steps; ++step) next.queue();
      seen = context_.fetch(state_.recurrence.view()).front();
      if (!std::isfinite(seen.phi_bar)) {
        throw SharedError(failure("the residual overflows {}; start from a smaller x", precision_name<T>));
      }
      const Progress progress{"lsqr", seen.steps, 0, std::min(seen.optimality, seen.phi_bar / rhs_norm)};
      state_.history.add(progress);
      if (options_.observer) options_.observer(progress);
    }
    return seen;
  }

  Operator<T>& a_;
  Operator<T>& transposed_;
  const LsqrOptions<T>& options_;
  const Context& context_ = a_.context();
  DenseKernels<T>& kernels_ = context_.device->template kernels<T>().dense();
  LsqrState<T> state_;
  Vector<T> in_range_;
  Vector<T> in_domain_;
  Buffer<Weights> constants_;
};

}  // namespace

template <Scalar T>
LsqrResult lsqr(Operator<T>& a, Operator<T>& transposed, const Vector<T>& b, Vector<T>& x,
                const LsqrOptions<T>& options) {
  return Lsqr<T>(a, transposed, options).solve(b, x);
}

template LsqrResult lsqr(Operator<float>&, Operator<float>&, const Vector<float>&, Vector<float>&,
                         const LsqrOptions<float>&);
template LsqrResult lsqr(Operator<double>&, Operator<double>&, const Vector<double>&, Vector<double>&,
                         const LsqrOptions<double>&);

}  // namespace dspmv
