#pragma once

#include <array>
#include <functional>

#include "io/generators/generators.hpp"

namespace dspmv::gen {

struct Grid {
  Grid(const Recipe& recipe, int dimensions);

  std::array<Index, 3> sizes{1, 1, 1};  ///< The first axis is the fastest.
};

/// Which way an entry leads: from an unknown of one point to an unknown of the same point, or of one that touches it.
struct Coupling {
  std::array<int, 3> step;  ///< -1, 0 or 1 along each axis.
  int from;
  int to;
  std::array<bool, 3> is_first;  ///< Whether the point lies on the grid's lower face along each axis.
  std::array<bool, 3> is_last;

  [[nodiscard]] int axes_moved() const { return std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]); }
};

struct StencilRule {
  int unknowns = 1;                               ///< At each point.
  std::function<double(const Coupling&)> weight;  ///< A weight of zero is not stored.

  /// If there is one, it replaces the weights of each row, which then give only the pattern.
  std::function<void(Index row, std::span<const Index> columns, std::span<double> values)> revalue{};
};

/// Neighbours outside the grid are dropped. Call it last, as `Recipe::describe`.
std::unique_ptr<MatrixSource> stencil(const Recipe& recipe, const Grid& grid, StencilRule rule);

}  // namespace dspmv::gen
