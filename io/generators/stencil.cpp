#include "io/generators/stencil.hpp"

namespace dspmv::gen {
namespace {

/// The faces of the grid on which a point lies: two bits for each axis, for the lower face and the upper one.
using Faces = unsigned;
constexpr Faces sets_of_faces = 64;

struct Term {
  Index offset;  ///< Of its column from its row.
  double weight;
};

/// The terms of the rows, by the faces on which their point lies, and then by their unknown.
using TermTable = std::vector<std::vector<Term>>;

std::vector<Term> list_terms(const Grid& grid, const StencilRule& rule, Faces faces, int from) {
  std::vector<Term> terms;
  for (int way = 0; way < 27; ++way) {
    Coupling coupling{{(way % 3) - 1, (way / 3 % 3) - 1, (way / 9) - 1}, from, 0, {}, {}};
    bool is_inside = true;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      coupling.is_first[axis] = (faces >> (2 * axis) & 1U) != 0;
      coupling.is_last[axis] = (faces >> (2 * axis) & 2U) != 0;
      if (coupling.step[axis] < 0 ? coupling.is_first[axis] : coupling.step[axis] > 0 && coupling.is_last[axis]) {
        is_inside = false;
      }
    }
    const auto [dx, dy, dz] = coupling.step;
    const Index points_away = dx + (grid.sizes[0] * (dy + (grid.sizes[1] * dz)));
    for (; is_inside && coupling.to < rule.unknowns; ++coupling.to) {
      const double weight = rule.weight(coupling);
      if (weight != 0) terms.push_back({(points_away * rule.unknowns) + coupling.to - from, weight});
    }
  }
  return terms;
}

class Stencil final : public RowGenerator<double> {
 public:
  Stencil(Description description, const Grid& grid, StencilRule rule, TermTable terms)
      : RowGenerator(std::move(description)), grid_(grid), rule_(std::move(rule)), terms_(std::move(terms)) {}

 private:
  [[nodiscard]] const std::vector<Term>& terms_of(Index row) const {
    Faces faces = 0;
    Index point = row / rule_.unknowns;
    for (std::size_t axis = 0; axis < 3; point /= grid_.sizes[axis++]) {
      const Index coordinate = point % grid_.sizes[axis];
      faces |= ((coordinate == 0 ? 1U : 0U) | (coordinate + 1 == grid_.sizes[axis] ? 2U : 0U)) << (2 * axis);
    }
    return terms_[(Index{faces} * rule_.unknowns) + (row % rule_.unknowns)];
  }

  [[nodiscard]] Count length(Index row) const override { return std::ssize(terms_of(row)); }

  void fill(Index row, std::span<Index> columns, std::span<double> values) const override {
    const std::vector<Term>& terms = terms_of(row);
    for (std::size_t k = 0; k < terms.size(); ++k) {
      columns[k] = row + terms[k].offset;
      values[k] = terms[k].weight;
    }
    if (rule_.revalue) rule_.revalue(row, columns, values);
  }

  Grid grid_;
  StencilRule rule_;
  TermTable terms_;
};

}  // namespace

Grid::Grid(const Recipe& recipe, int dimensions) {
  std::ranges::copy(recipe.sizes(dimensions == 2 ? "NXxNY" : "NXxNYxNZ"), sizes.begin());
}

std::unique_ptr<MatrixSource> stencil(const Recipe& recipe, const Grid& grid, StencilRule rule) {
  const Index rows = recipe.product({grid.sizes[0], grid.sizes[1], grid.sizes[2], rule.unknowns});
  TermTable terms;
  for (Faces faces = 0; faces < sets_of_faces; ++faces) {
    for (int from = 0; from < rule.unknowns; ++from) terms.push_back(list_terms(grid, rule, faces, from));
  }
  const double entries = static_cast<double>(rows) * static_cast<double>(terms.front().size());
  return std::make_unique<Stencil>(recipe.describe({rows, rows}, entries, Repeats::sum), grid, std::move(rule),
                                   std::move(terms));
}

}  // namespace dspmv::gen
