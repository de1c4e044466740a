#include "solvers/pairs.hpp"

namespace dspmv {
namespace {

/// The images of one side's columns, as their parts along those of the opposite side and the squares of the rest.
struct Images {
  Small along;
  Eigen::VectorXd outside;
};

template <Scalar T>
Images images_of(Sides<T>& sides, std::vector<Basis<T>>& bases, int side, int count) {
  const int width = count < sides.widest() ? 1 : sides.widest();
  const Block<T> x = sides.work(side, width);
  const Block<T> y = sides.work(1 - side, width);
  Basis<T>& opposite = bases[sides.opposite(side)];
  const Count inside_size = Projection{nullptr, count, width}.sums().size;
  Buffer<double> record(*sides.context().device, inside_size + Count{width} * width);

  Images images{Small(count, count), Eigen::VectorXd(count)};
  for (int next = 0; next < count; next += width) {
    const int first = std::min(next, count - width);  // the last block overlaps the one before
    bases[side].load(first, x);
    sides.from(side).multiply(x, y, {});
    // Subtracting first, since a difference of squares would lose half the digits of a residual.
    opposite.project(0, y, {record.data(), count, width});
    opposite.add_combination(0, {record.data(), count, width}, -1, y);
    opposite.project(0, y, {record.data() + inside_size, 0, width});

    std::vector<double> host = sides.context().fetch(record.view());
    images.along.middleCols(first, width) = Small::Map(host.data(), width, count).transpose();
    images.outside.segment(first, width) = Small::Map(&host[inside_size], width, width).diagonal();
  }
  return images;
}

}  // namespace

template <Scalar T>
Pairs measure(Sides<T>& sides, std::vector<Basis<T>>& bases, int count) {
  Pairs pairs{{}, std::vector<double>(count), std::vector<double>(count)};
  for (int side = 0; side < sides.count(); ++side) {
    auto [along, outside] = images_of(sides, bases, side, count);
    if (side == 0) pairs.projected = along;
    for (int i = 0; i < count; ++i) {
      pairs.values[i] = sides.count() == 1 ? along(i, i) : std::max(0.0, pairs.projected(i, i));
      along(i, i) -= pairs.values[i];
      pairs.residuals[i] = larger_or_nan(pairs.residuals[i], std::sqrt(outside[i] + along.col(i).squaredNorm()));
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
