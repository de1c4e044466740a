// Finite elements with three unknowns at each node.

#include "io/generators/stencil.hpp"

namespace dspmv::gen {
namespace {

constexpr int no_axis = -1;

/// 216 times the integral of the product of two nodes' trilinear hat functions, of which the row's is differentiated
/// along the axis `left` and the column's along `right`. In whole numbers, zeros and symmetry are exact.
int hat_integral(const Coupling& coupling, int left, int right) {
  int product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    // Six times the integral over a unit interval, for the hats of its ends i and j, which are 0 or 1.
    const auto over_interval = [&](int i, int j) {
      const int slope_i = (2 * i) - 1;
      const int slope_j = (2 * j) - 1;
      if (axis == left) return axis == right ? 6 * slope_i * slope_j : 3 * slope_i;
      if (axis == right) return 3 * slope_j;
      return i == j ? 2 : 1;
    };
    const int step = coupling.step[axis];
    const bool has_cube_below = axis == 0 || !coupling.is_first[axis];  // the clamped layer lies below x = 1
    const int below = has_cube_below && step <= 0 ? over_interval(1, 1 + step) : 0;
    const int above = !coupling.is_last[axis] && step >= 0 ? over_interval(0, step) : 0;
    product *= below + above;
  }
  return product;
}

/// For Young's modulus 1 and Poisson's ratio 0.3, Lame's constants are 15/26 and 10/26.
double stiffness_weight(const Coupling& coupling) {
  int sum = (15 * hat_integral(coupling, coupling.from, coupling.to)) +
            (10 * hat_integral(coupling, coupling.to, coupling.from));
  for (int axis = 0; axis < 3 && coupling.from == coupling.to; ++axis) sum += 10 * hat_integral(coupling, axis, axis);
  return sum / (26.0 * 216);
}

double mass_weight(const Coupling& coupling) {
  return coupling.from == coupling.to ? hat_integral(coupling, no_axis, no_axis) / 216.0 : 0;
}

/// A row of coordinates for each free node.
class NodeCoordinates final : public RowGenerator<double> {
 public:
  NodeCoordinates(const Recipe& recipe, const Grid& grid) : RowGenerator(describe(recipe, grid)), grid_(grid) {}

 private:
  static Description describe(const Recipe& recipe, const Grid& grid) {
    const Index nodes = recipe.product({grid.sizes[0], grid.sizes[1], grid.sizes[2]});
    return recipe.describe({nodes, 3}, 3 * static_cast<double>(nodes), Repeats::sum);
  }

  [[nodiscard]] std::array<Index, 3> coordinates_of(Index node) const {
    const auto [nx, ny, nz] = grid_.sizes;
    return {(node % nx) + 1, node / nx % ny, node / nx / ny};
  }

  [[nodiscard]] Count length(Index row) const override { return 3 - std::ranges::count(coordinates_of(row), 0); }

  void fill(Index row, std::span<Index> columns, std::span<double> values) const override {
    const std::array<Index, 3> coordinates = coordinates_of(row);
    for (Index axis = 0, k = 0; axis < 3; ++axis) {
      if (coordinates[axis] == 0) continue;
      columns[k] = axis;
      values[k++] = static_cast<double>(coordinates[axis]);
    }
  }

  Grid grid_;
};

}  // namespace

std::unique_ptr<MatrixSource> elasticity(Recipe& recipe) {
  const Grid grid(recipe, 3);
  if (grid.sizes[1] < 2 || grid.sizes[2] < 2) throw recipe.error("NY and NZ must be at least 2, to enclose a cube");
  const bool is_mass = recipe.take_flag("mass");
  if (!recipe.take_flag("nodes")) return stencil(recipe, grid, {3, is_mass ? mass_weight : stiffness_weight});
  if (is_mass) throw recipe.error("give either 'mass' or 'nodes'");
  return std::make_unique<NodeCoordinates>(recipe, grid);
}

std::unique_ptr<MatrixSource> fem3(Recipe& recipe) {
  const auto everywhere = [](const Coupling& /*coupling*/) { return 1.0; };
  return stencil(recipe, Grid(recipe, 3), {3, everywhere, std::bind_front(&RandomValues::fill, RandomValues(recipe))});
}

}  // namespace dspmv::gen
