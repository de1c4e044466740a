#include "solvers/krylov/gram_schmidt.hpp"

namespace dspmv {
namespace {

/// The first column that lost more than half its length, or the width if none did.
template <WideScalar V>
int first_weak_column(const BasicProjection<V>& pass) {
  int column = 0;
  while (column < pass.width && 4 * pass.pivot(column) * pass.pivot(column) > pass.squared_length(column)) {
    ++column;
  }
  return column;
}

}  // namespace

template <WideScalar V>
void Expansion<V>::follow(const BasicProjection<V>& pass) {
  along.bottomRows(pass.count) += row_by_row(pass.data, pass.count, pass.width).lazyProduct(within);
  within = row_by_row(&pass.r(0, 0), pass.width, pass.width).lazyProduct(within).eval();
  is_sound = first_weak_column(pass) == pass.width;
}

template <Scalar T>
void make_sound(const Context& context, Basis<T>& basis, int place, Block<T> work, Expansion<Wide<T>>& expansion,
                Random& random) {
  constexpr int patience = 3;  // passes, each of which stretches a true remainder a thousandfold or more
  const auto far = static_cast<int>(expansion.along.rows());
  if (far == basis.layout().total()) {
    expansion.within.setZero();  // the space is all there is
    return;
  }
  if (expansion.is_sound) return;
  Buffer<Accumulator<T>> record(*context.device, Projection<T>{nullptr, far, work.width}.size());
  std::vector<int> weak_passes(work.width);
  while (!expansion.is_sound) {
    basis.load(place, work);
    basis.orthonormalize(place - far, work, {record.data(), far, work.width}, true);
    std::vector<Accumulator<T>> host = context.fetch(record.view());
    const Projection<T> pass{host.data(), far, work.width};
    expansion.follow(pass);
    if (!expansion.within.allFinite()) {
      throw SharedError(failure("a product with the matrix overflowed or is not a number"));
    }

    const int weak = first_weak_column(pass);
    if (expansion.is_sound || (pass.squared_length(weak) > 0 && ++weak_passes[weak] < patience)) continue;
    basis.randomize(place + weak, Random(random.bits()));
    expansion.within.row(weak).setZero();
    weak_passes[weak] = 0;
  }
}

DSPMV_INSTANTIATE_WIDE_CLASS(Expansion);
DSPMV_INSTANTIATE(make_sound);

}  // namespace dspmv
