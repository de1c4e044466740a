#include "solvers/eigen/ritz_pairs.hpp"

namespace dspmv {
namespace {

/// Takes in one side's products with the `width` columns from `first` on. Side 0 comes first, and gives the values.
template <Scalar T>
void measure_block(OperatorPair<T>& operators, std::vector<Basis<T>>& bases, int side, int first, int width,
                   RitzPairs<Wide<T>>& pairs) {
  const Context& context = operators.context();
  const auto count = static_cast<int>(pairs.values.size());
  const Block<T> x = operators.work(side, width);
  const Block<T> y = operators.work(1 - side, width);
  Basis<T>& opposite = bases[operators.opposite(side)];
  Buffer<Accumulator<T>> record(*context.device, Projection<T>{nullptr, count, width}.size());
  const auto project = [&](int columns) {
    const Projection<T> projection{record.data(), columns, width};
    opposite.project(0, y, projection);
    return context.fetch(projection.sums());
  };

  bases[side].load(first, x);
  operators.from(side).multiply(x, y, {});
  if (side == 0) {
    pairs.projected.middleCols(first, width) = row_by_row(project(count).data(), count, width);
  }

  std::vector<Accumulator<T>> diagonal(Count{width} * width);
  for (int i = first; i < first + width; ++i) {
    const double value = std::real(pairs.projected(i, i));  // any imaginary part shows in the residual
    pairs.values[i] = operators.count() == 1 ? value : std::max(0.0, value);
    diagonal[Count{i - first} * (width + 1)] = pairs.values[i];
  }
  Buffer<Accumulator<T>> values(*context.device, diagonal);
  opposite.add_combination(first, {values.data(), width, width}, -1, y);
  const std::vector<Accumulator<T>> gram = project(0);
  for (int i = first; i < first + width; ++i) {
    pairs.residuals[i] = larger_or_nan(pairs.residuals[i], std::sqrt(real_part(gram[Count{i - first} * (width + 1)])));
  }
}

}  // namespace

template <Scalar T>
RitzPairs<Wide<T>> measure(OperatorPair<T>& operators, std::vector<Basis<T>>& bases, int count) {
  RitzPairs<Wide<T>> pairs{DenseMatrix<Wide<T>>(count, count), std::vector<double>(count), std::vector<double>(count)};
  const int width = count < operators.widest() ? 1 : operators.widest();
  for (int side = 0; side < operators.count(); ++side) {
    for (int first = 0; first < count; first += width) {
      // The last block overlaps the one before.
      measure_block(operators, bases, side, std::min(first, count - width), width, pairs);
    }
  }
  return pairs;
}

template <Scalar T>
RitzPairs<Wide<T>> refine(OperatorPair<T>& operators, std::vector<Basis<T>>& bases, const RitzPairs<Wide<T>>& pairs) {
  const auto count = static_cast<int>(pairs.values.size());
  const auto best = decompose<Wide<T>>(operators.context().comm, pairs.projected, operators.count());
  for (int side = 0; side < operators.count(); ++side) bases[side].rotate(0, count, elements_of<T>(best.vectors(side)));
  return measure(operators, bases, count);
}

template <Scalar T>
void select(std::vector<Basis<T>>& bases, RitzPairs<Wide<T>>& pairs, const std::vector<int>& order) {
  const auto count = static_cast<int>(pairs.values.size());
  Eigen::MatrixXd choice = Eigen::MatrixXd::Zero(count, std::ssize(order));
  RitzPairs<Wide<T>> chosen;
  for (int i = 0; i < std::ssize(order); ++i) {
    choice(order[i], i) = 1;
    chosen.values.push_back(pairs.values[order[i]]);
    chosen.residuals.push_back(pairs.residuals[order[i]]);
  }
  if (!choice.isIdentity()) {
    for (Basis<T>& basis : bases) basis.rotate(0, count, elements_of<T>(choice));
  }
  pairs = std::move(chosen);
}

DSPMV_INSTANTIATE(measure);
DSPMV_INSTANTIATE(refine);
DSPMV_INSTANTIATE(select);

}  // namespace dspmv
