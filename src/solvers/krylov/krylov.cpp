#include "solvers/krylov/krylov.hpp"

namespace dspmv {

template <Scalar T>
void Krylov<T>::start(int width, int seeds) {
  KrylovState<T>& s = state_;
  Basis<T>& v = s.bases[0];
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(seeds, std::min(seeds, width));
  for (int i = 0; i < seeds; ++i) sums(i, i % width) = 1;
  v.rotate(s.locked, seeds, elements_of<T>(sums));
  for (int i = seeds; i < width; ++i) v.randomize(s.locked + i, Random(s.random.bits()));
  admit(operators_.context(), v, s.locked, operators_.work(0, width), s.random);

  s.width = width;
  s.size = s.kept = 0;
  s.projected.setZero(s.capacity - s.locked, s.capacity - s.locked);
}

template <Scalar T>
void Krylov<T>::extend(int steps, Reach reach) {
  run(std::min(steps, state_.patience) * operators_.count(), reach);
  if (state_.side != 0) run(1, reach);
}

template <Scalar T>
Krylov<T>::Move Krylov<T>::move_after(int moves, Reach reach) const {
  const KrylovState<T>& s = state_;
  const int side = (s.side + moves) % operators_.count();
  const int size = s.size + (s.side + moves) / operators_.count() * s.width;
  if (side == 1) return {side, {s.locked + size + s.width, s.width, s.locked + size + s.width, s.width}};
  // The recurrence reaches one block back, and just after a restart to all that was kept.
  const int behind = size == s.kept ? size : s.width;
  const int own = operators_.count() == 1 ? s.width : 0;
  const int place = s.locked + size + own;
  return {side, {place, behind + own, s.is_one_sided || reach == Reach::recurrence ? behind + own : place, s.width}};
}

template <Scalar T>
void Krylov<T>::run(int moves, Reach reach) {
  KrylovState<T>& s = state_;
  std::vector<Move> plan;
  std::vector<Count> offsets{0};
  for (int i = 0; i < moves; ++i) {
    plan.push_back(move_after(i, reach));
    offsets.push_back(offsets.back() + plan.back().passes.size());
  }

  Buffer<Accumulator<T>> records(*operators_.context().device, offsets.back());
  Block<T> x = operators_.work(s.side, s.width);
  Block<T> y = operators_.work(1 - s.side, s.width);
  s.bases[s.side].load(s.locked + s.size, x);
  for (int i = 0; i < moves; ++i, std::swap(x, y)) {
    filter(operators_.from(plan[i].side), (s.side + i) % 2, x, y);
    plan[i].passes.queue(s.bases[operators_.opposite(plan[i].side)], y, records.data() + offsets[i]);
  }

  std::vector<Accumulator<T>> host = operators_.context().fetch(records.view());
  s.patience = std::min(2 * s.patience, s.capacity);
  for (int i = 0; i < moves; ++i) {
    Expansion<Wide<T>> expansion = plan[i].passes.read(&host[offsets[i]]);
    const int target = operators_.opposite(plan[i].side);
    const bool was_sound = expansion.is_sound;
    make_sound(operators_.context(), s.bases[target], plan[i].passes.place, operators_.work(target, s.width), expansion,
               s.random);
    absorb(expansion);
    if (was_sound) continue;
    s.patience = 1;
    return;  // the moves after it began from a block that has now changed
  }
}

template <Scalar T>
void Krylov<T>::filter(Operator<T>& a, int work, Block<T> x, Block<T> y) {
  const Filter& p = state_.filter;
  if (p.degree() == 1) return p.apply(a, x, y);
  if (std::exchange(filter_of_steps_, p) != p) steps_.clear();
  steps_.try_emplace({work, x.width}, a, [&a, p, x, y] { p.apply(a, x, y); }).first->second.queue();
}

template <Scalar T>
void Krylov<T>::absorb(const Expansion<Wide<T>>& expansion) {
  KrylovState<T>& s = state_;
  s.products += s.filter.degree();
  if (s.side == 0) {
    const int end = s.size + (operators_.count() == 1 ? s.width : 0);
    const Count rows = std::min<Count>(end, expansion.along.rows());
    s.projected.block(end - rows, s.size, rows, s.width) = expansion.along.bottomRows(rows);
  }
  s.side = (s.side + 1) % operators_.count();
  if (s.side == 1) {
    s.projected.block(s.size, s.size, s.width, s.width) = expansion.within;
  } else {
    s.coupling = expansion.within;
    s.size += s.width;
  }
}

template <Scalar T>
Ritz<Wide<T>> Krylov<T>::ritz() const {
  const KrylovState<T>& s = state_;
  const Which which = s.filter.which_image();
  Ritz<Wide<T>> ritz{
      decompose<Wide<T>>(operators_.context().comm, s.projected.topLeftCorner(s.size, s.size), operators_.count()),
      {},
      {}};
  ritz.reorder(best_first(std::span(ritz.values.data(), s.size), which));
  ritz.levels = ritz.values.unaryExpr([&](double value) { return level_of(value, which); });
  ritz.couplings = s.coupling.lazyProduct(ritz.left.bottomRows(s.width));
  return ritz;
}

template <Scalar T>
void Krylov<T>::restart(const Ritz<Wide<T>>& ritz, int kept) {
  KrylovState<T>& s = state_;
  for (int side = 0; side < operators_.count(); ++side) {
    s.bases[side].rotate(s.locked, s.size, elements_of<T>(ritz.vectors(side).leftCols(kept)));
  }
  for (int i = 0; i < s.width; ++i) s.bases[0].copy(s.locked + s.size + i, s.locked + kept + i);
  s.projected.setZero();
  s.projected.diagonal().head(kept) = ritz.values.head(kept);
  s.size = s.kept = kept;
}

DSPMV_INSTANTIATE_CLASS(Krylov);

}  // namespace dspmv
