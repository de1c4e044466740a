#include "solvers/eigen/completeness.hpp"

namespace dspmv {

template <WideScalar V>
Guards choose_guards(const Ritz<V>& ritz, Range candidates, double bar) {
  Guards chosen;
  Guards all;
  for (auto i = static_cast<int>(candidates.begin); i < candidates.end && ritz.levels[i] < bar; ++i) {
    const double gap = bar - ritz.levels[i];
    all = {all.count + 1, all.slack + std::pow(ritz.residual(i), 2) / gap};
    if (all.slack <= gap / 8) chosen = all;
  }
  return chosen;
}

template <Scalar T>
void advance_completeness_probe(OperatorPair<T>& operators, KrylovState<T>& space, CompletenessState& probe) {
  const Context& context = operators.context();
  const int first = space.locked + probe.guards;
  if (probe.moves == 0) {
    space.bases[0].randomize(first, Random(space.random.bits()));
    admit(context, space.bases[0], first, operators.work(0, 1), space.random);
  }

  // The last two vectors follow those columns: both in one basis, or one in each.
  const bool has_one_side = operators.count() == 1;
  const auto turn = static_cast<int>(probe.moves % 2);
  const int side = has_one_side ? 0 : turn;
  const int near = (has_one_side ? 1 : 0) + (probe.moves > 0 ? 1 : 0);
  // With V clear of its locked columns, U has no need to be.
  const bool is_in_range = !has_one_side && side == 0;
  const Passes passes{first + near, near, is_in_range ? near : first + near};
  Basis<T>& target = space.bases[operators.opposite(side)];
  const Block<T> x = operators.work(side, 1);
  const Block<T> y = operators.work(1 - side, 1);

  Buffer<Accumulator<T>> record(*context.device, passes.size());
  space.bases[side].load(first + (has_one_side ? turn : 0), x);
  space.filter.apply(operators.from(side), x, y);
  passes.queue(target, y, record.data());
  Expansion<Wide<T>> expansion = passes.read(context.fetch(record.view()).data());
  make_sound(context, target, passes.place, y, expansion, space.random);
  target.copy(passes.place, first + (has_one_side ? 1 - turn : 0));

  // Bidiagonalisation is Lanczos' method for [0 A; A^H 0].
  const double alpha = has_one_side ? std::real(expansion.along(first + turn, 0)) : 0;
  const double beta = std::real(expansion.within(0, 0));
  for (ThresholdTest* test : {&probe.is_missing, &probe.has_tie}) test->add(alpha, beta);
  space.products += space.filter.degree();
  ++probe.moves;
}

DSPMV_INSTANTIATE_WIDE(choose_guards);
DSPMV_INSTANTIATE(advance_completeness_probe);

}  // namespace dspmv
