#include "solvers/eigen/ritz_pairs.hpp"

namespace dspmv {
namespace {

/// Takes in one side's products with the `width` columns from `first` on. Side 0 comes first, and gives the values.
template <Scalar T>
void measure_block(Sides<T>& sides, std::vector<Basis<T>>& bases, int side, int first, int width, Pairs& pairs) {
  const Context& context = sides.context();
  const auto count = static_cast<int>(pairs.values.size());
  const Block<T> x = sides.work(side, width);
  const Block<T> y = sides.work(1 - side, width);
  Basis<T>& opposite = bases[sides.opposite(side)];
  Buffer<double> record(*context.device, Projection{nullptr, count, width}.size());
  const auto project = [&](int columns) {
    const Projection projection{record.data(), columns, width};
    opposite.project(0, y, projection);
    return context.fetch(projection.sums());
  };

  bases[side].load(first, x);
  sides.from(side).multiply(x, y, {});
  if (side == 0) pairs.projected.middleCols(first, width) = Small::Map(project(count).data(), width, count).transpose();

  std::vector<double> diagonal(Count{width} * width);
  for (int i = first; i < first + width; ++i) {
    pairs.values[i] = sides.count() == 1 ? pairs.projected(i, i) : std::max(0.0, pairs.projected(i, i));
    diagonal[Count{i - first} * (width + 1)] = pairs.values[i];
  }
  Buffer<double> values(*context.device, diagonal);
  opposite.add_combination(first, {values.data(), width, width}, -1, y);
  const std::vector<double> gram = project(0);
  for (int i = first; i < first + width; ++i) {
    pairs.residuals[i] = larger_or_nan(pairs.residuals[i], std::sqrt(gram[Count{i - first} * (width + 1)]));
  }
}

}  // namespace

template <Scalar T>
Pairs measure(Sides<T>& sides, std::vector<Basis<T>>& bases, int count) {
  Pairs pairs{Small(count, count), std::vector<double>(count), std::vector<double>(count)};
  const int width = count < sides.widest() ? 1 : sides.widest();
  for (int side = 0; side < sides.count(); ++side) {
    for (int first = 0; first < count; first += width) {
      // The last block overlaps the one before.
      measure_block(sides, bases, side, std::min(first, count - width), width, pairs);
    }
  }
  return pairs;
}

template <Scalar T>
Pairs refine(Sides<T>& sides, std::vector<Basis<T>>& bases, const Pairs& pairs) {
  const auto count = static_cast<int>(pairs.values.size());
  const Decomposition best = decompose(sides.context().comm, pairs.projected, sides.count());
  for (int side = 0; side < sides.count(); ++side) bases[side].rotate(0, count, elements_of(best.vectors(side)));
  return measure(sides, bases, count);
}

template <Scalar T>
void select(std::vector<Basis<T>>& bases, Pairs& pairs, const std::vector<int>& order) {
  const auto count = static_cast<int>(pairs.values.size());
  Small choice = Small::Zero(count, std::ssize(order));
  Pairs chosen;
  for (int i = 0; i < std::ssize(order); ++i) {
    choice(order[i], i) = 1;
    chosen.values.push_back(pairs.values[order[i]]);
    chosen.residuals.push_back(pairs.residuals[order[i]]);
  }
  if (!choice.isIdentity()) {
    for (Basis<T>& basis : bases) basis.rotate(0, count, elements_of(choice));
  }
  pairs = std::move(chosen);
}

template Pairs measure(Sides<float>&, std::vector<Basis<float>>&, int);
template Pairs measure(Sides<double>&, std::vector<Basis<double>>&, int);
template Pairs refine(Sides<float>&, std::vector<Basis<float>>&, const Pairs&);
template Pairs refine(Sides<double>&, std::vector<Basis<double>>&, const Pairs&);
template void select(std::vector<Basis<float>>&, Pairs&, const std::vector<int>&);
template void select(std::vector<Basis<double>>&, Pairs&, const std::vector<int>&);

}  // namespace dspmv
