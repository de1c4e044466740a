#include "solvers/pencil/definiteness.hpp"

#include "solvers/krylov/lanczos_recurrence.hpp"
#include "solvers/krylov/sturm.hpp"

namespace dspmv {

template <Scalar T>
ProbeOutcome<T> probe_definiteness(const Pencil<T>& pencil, Operator<T>& preconditioner, Basis<T>& basis, int count,
                                   double bar, Random random, const std::function<bool()>& may_step) {
  const Context& context = pencil.context();
  Basis<T> duals(context, pencil.layout(), count);  // M X, with duals^H X = I
  for (int i = 0; i < count; ++i) {
    pencil.apply_mass(basis[i], duals[i]);
    duals.scale(i, 1 / real_part(dot<T>(context, basis[i], duals[i]).value()));
  }
  Buffer<Accumulator<T>> record(*context.device, Projection<T>{nullptr, count}.size());
  const auto remove = [&](Basis<T>& directions, Basis<T>& tests, Vector<T>& v) {
    tests.project_plainly(0, v.block(), {record.data(), count});
    directions.add_combination(0, {record.data(), count}, -1, v.block());
  };
  const auto precondition = [&](Vector<T>& r, Vector<T>& z) {
    remove(duals, basis, r);
    preconditioner.apply(r, z);
    remove(basis, duals, z);
  };

  // The preconditioner is at least about the inverse of the rows' lengths. So with this start, every direction has at
  // least the part in the first Lanczos vector that it would have in a random vector of that `dimension`.
  Vector<T> start = random_vector<T>(context, pencil.layout(), random);
  multiply_each(start, pencil.vector_of([&](auto i) { return std::sqrt(pencil.scales.lengths[i]); }));
  Shifted<T> shifted(pencil.a, pencil.mass, bar);
  LanczosRecurrence<T> lanczos(shifted, std::move(start), precondition);
  if (std::isnan(lanczos.beta())) return {};
  const double dimension = std::clamp(12 * lanczos.beta() * lanczos.beta(), 1.0, 1e18);
  SturmSequence negative(0, std::max(pencil.layout().total(), static_cast<Index>(dimension)));

  Vector<T> conjugate = Vector<T>::zeros(context, pencil.layout());  // whose form is the last pivot
  double factor = 0;
  while (lanczos.beta() > 0 && may_step()) {
    const double alpha = lanczos.step();
    xpay<T>(lanczos.direction(), -factor, conjugate);
    if (std::isnan(lanczos.beta())) break;
    negative.add(-alpha, lanczos.beta());
    if (negative.is_passed()) return {.witness = std::move(conjugate)};
    if (negative.is_ruled_out()) return {.is_definite = true};
    factor = lanczos.beta() / negative.pivot();
  }
  return {};
}

DSPMV_INSTANTIATE(probe_definiteness);

}  // namespace dspmv
