// Equations with one unknown at each point of a grid: Poisson's, and three that are harder for multigrid.

#include <cmath>
#include <numbers>

#include "io/generators/stencil.hpp"

namespace dspmv::gen {
namespace {

StencilRule laplacian(int dimensions, Reach reach) {
  const int box_neighbours = dimensions == 2 ? 8 : 26;
  const int neighbours = reach == Reach::box ? box_neighbours : 2 * dimensions;
  return {.weight = [=](const Coupling& coupling) -> double {
    if (coupling.axes_moved() == 0) return neighbours;
    if (dimensions == 2 && coupling.step[2] != 0) return 0;
    return reach == Reach::box || coupling.axes_moved() == 1 ? -1 : 0;
  }};
}

double take_at_least_zero(Recipe& recipe, const std::string& key, double fallback) {
  const double number = recipe.take_real(key, fallback);
  if (number < 0) throw recipe.error(fmt::format("{} must not be negative", key));
  return number;
}

}  // namespace

std::unique_ptr<MatrixSource> poisson(Recipe& recipe, int dimensions, Reach reach) {
  const Grid grid(recipe, dimensions);
  StencilRule rule = laplacian(dimensions, reach);
  if (recipe.take_flag("random")) rule.revalue = std::bind_front(&RandomValues::fill, RandomValues(recipe));
  return stencil(recipe, grid, rule);
}

std::unique_ptr<MatrixSource> anisotropic(Recipe& recipe) {
  const Grid grid(recipe, 2);
  const double angle = recipe.take_real("angle", 30) * (std::numbers::pi / 180);
  const double epsilon = take_at_least_zero(recipe, "epsilon", 0.001);
  const double s = std::sin(angle);
  const double c = std::cos(angle);
  const double along_x = (c * c) + (epsilon * s * s);
  const double along_y = (s * s) + (epsilon * c * c);
  const double mixed = 2 * (1 - epsilon) * s * c;
  const auto weight = [=](const Coupling& coupling) -> double {
    const auto [dx, dy, dz] = coupling.step;
    if (dz != 0 || dx * dy < 0) return 0;
    if (dx == 0 && dy == 0) return (4 * along_x) + (4 * along_y) - (2 * mixed);
    return dx == dy ? -mixed : mixed - (2 * (dy == 0 ? along_x : along_y));
  };
  return stencil(recipe, grid, {.weight = weight});
}

std::unique_ptr<MatrixSource> convection(Recipe& recipe) {
  const Grid grid(recipe, 3);
  const double peclet = take_at_least_zero(recipe, "peclet", 0.4);
  const auto weight = [=](const Coupling& coupling) -> double {
    if (coupling.axes_moved() == 0) return 3 * (2 + peclet);
    if (coupling.axes_moved() > 1) return 0;
    const bool is_upwind = std::ranges::min(coupling.step) < 0;
    return is_upwind ? -1 - peclet : -1;
  };
  return stencil(recipe, grid, {.weight = weight});
}

/// Finite volumes: a link conducts as the harmonic mean of its two cells, and a wall as the cell beside it.
std::unique_ptr<MatrixSource> diffusion(Recipe& recipe) {
  const Grid grid(recipe, 3);
  const double sigma = take_at_least_zero(recipe, "sigma", 2);
  if (sigma > 50) throw recipe.error("sigma must be at most 50, or a conductivity could overflow");
  const auto resistance = [sigma, random = recipe.random(Purpose::values)](Index cell) {
    return std::exp(-sigma * random.at(cell).normal());
  };
  StencilRule rule = laplacian(3, Reach::star);
  rule.revalue = [=](Index row, std::span<const Index> columns, std::span<double> values) {
    const double own = resistance(row);
    const auto walls = static_cast<double>(7 - columns.size());
    double diagonal = walls / own;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (columns[k] == row) continue;
      values[k] = -2 / (own + resistance(columns[k]));
      diagonal -= values[k];
    }
    values[std::ranges::find(columns, row) - columns.begin()] = diagonal;
  };
  return stencil(recipe, grid, rule);
}

}  // namespace dspmv::gen
