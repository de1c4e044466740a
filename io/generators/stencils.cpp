#include <array>
#include <cmath>

#include "io/generators/generators.hpp"

namespace dspmv::gen {
namespace {

struct Grid {
  std::array<Index, 3> sizes;  ///< The first axis is the fastest.
  Reach reach;
  Index unknowns;  ///< At each point.
  int points;      ///< In the stencil, its centre included.
};

class Stencil final : public RowGenerator<double> {
 public:
  Stencil(const Recipe& recipe, const Grid& grid, bool is_random) : RowGenerator(describe(recipe, grid)), grid_(grid) {
    if (is_random) random_.emplace(recipe);
  }

 private:
  static Description describe(const Recipe& recipe, const Grid& grid) {
    const Index rows = recipe.product({grid.sizes[0], grid.sizes[1], grid.sizes[2], grid.unknowns});
    return recipe.describe({rows, rows}, static_cast<double>(rows * grid.points * grid.unknowns), Repeats::sum);
  }

  /// The steps along each axis that stay within the grid.
  [[nodiscard]] std::array<Range, 3> steps_from(Index point) const {
    std::array<Range, 3> steps;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Index coordinate = point % grid_.sizes[axis];
      steps[axis] = {coordinate > 0 ? -1 : 0, coordinate + 1 < grid_.sizes[axis] ? 2 : 1};
      point /= grid_.sizes[axis];
    }
    return steps;
  }

  [[nodiscard]] Count length(Index row) const override {
    const auto [x, y, z] = steps_from(row / grid_.unknowns);
    return grid_.unknowns *
           (grid_.reach == Reach::box ? x.size() * y.size() * z.size() : x.size() + y.size() + z.size() - 2);
  }

  void fill(Index row, std::span<Index> columns, std::span<double> values) const override {
    const Index point = row / grid_.unknowns;
    const auto [x, y, z] = steps_from(point);
    auto next = columns.begin();
    for (Index dz = z.begin; dz < z.end; ++dz) {
      for (Index dy = y.begin; dy < y.end; ++dy) {
        for (Index dx = x.begin; dx < x.end; ++dx) {
          if (grid_.reach == Reach::star && std::abs(dx) + std::abs(dy) + std::abs(dz) > 1) continue;
          const Index neighbour = point + dx + grid_.sizes[0] * (dy + grid_.sizes[1] * dz);
          next = std::generate_n(next, grid_.unknowns, [col = neighbour * grid_.unknowns]() mutable { return col++; });
        }
      }
    }
    if (random_) {
      random_->fill(row, columns, values);
    } else {
      std::ranges::transform(columns, values.begin(), [&](Index col) { return col == row ? grid_.points - 1 : -1; });
    }
  }

  Grid grid_;
  std::optional<RandomValues> random_;
};

std::array<Index, 3> grid_sizes(const Recipe& recipe, int dimensions) {
  const std::vector<Index> sizes = recipe.sizes(dimensions == 2 ? "NXxNY" : "NXxNYxNZ");
  return {sizes[0], sizes[1], dimensions == 2 ? 1 : sizes[2]};
}

}  // namespace

std::unique_ptr<MatrixSource> poisson(Recipe& recipe, int dimensions, Reach reach) {
  const int box_points = dimensions == 2 ? 9 : 27;
  const Grid grid{grid_sizes(recipe, dimensions), reach, 1, reach == Reach::box ? box_points : 2 * dimensions + 1};
  const bool is_random = recipe.take_flag("random");
  return std::make_unique<Stencil>(recipe, grid, is_random);
}

std::unique_ptr<MatrixSource> fem3(Recipe& recipe) {
  return std::make_unique<Stencil>(recipe, Grid{grid_sizes(recipe, 3), Reach::box, 3, 27}, true);
}

}  // namespace dspmv::gen
