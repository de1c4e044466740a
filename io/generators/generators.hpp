#pragma once

// Every row and every value follows from the seed and its own position, so a matrix is the same on any ranks.

#include <memory>
#include <span>

#include "io/generators/recipe.hpp"
#include "io/sources/source.hpp"

namespace dspmv::gen {

/// Any kind but `tile`, which needs a file.
std::unique_ptr<MatrixSource> generate(Recipe& recipe);

/// Copies of the pattern of `block` along the diagonal.
std::unique_ptr<MatrixSource> tile(Recipe& recipe, const MatrixSource& block);

/// Which points of a grid are neighbours: those along the axes, or all that touch.
enum class Reach : std::uint8_t { star, box };

std::unique_ptr<MatrixSource> poisson(Recipe& recipe, int dimensions, Reach reach);
std::unique_ptr<MatrixSource> anisotropic(Recipe& recipe);
std::unique_ptr<MatrixSource> diffusion(Recipe& recipe);
std::unique_ptr<MatrixSource> convection(Recipe& recipe);
std::unique_ptr<MatrixSource> elasticity(Recipe& recipe);
std::unique_ptr<MatrixSource> fem3(Recipe& recipe);
std::unique_ptr<MatrixSource> heisenberg(Recipe& recipe);
std::unique_ptr<MatrixSource> hofstadter(Recipe& recipe);
std::unique_ptr<MatrixSource> band(Recipe& recipe);
std::unique_ptr<MatrixSource> uniform(Recipe& recipe);
std::unique_ptr<MatrixSource> arrow(Recipe& recipe);
std::unique_ptr<MatrixSource> rmat(Recipe& recipe);

/// If the recipe asks for that, multiplies each entry by a random complex number of length 1.
std::unique_ptr<MatrixSource> with_any_phases(const Recipe& recipe, std::unique_ptr<MatrixSource> source);

/// Values in [0.5, 1.5) by position, so that a position drawn twice has one value.
class RandomValues {
 public:
  explicit RandomValues(const Recipe& recipe) : random_(recipe.random(Purpose::values)) {}

  [[nodiscard]] double at(Index row, Index col) const { return random_.at(row).at(col).value(); }

  void fill(Index row, std::span<const Index> columns, std::span<double> values) const {
    std::ranges::transform(columns, values.begin(), [&](Index col) { return at(row, col); });
  }

 private:
  Random random_;
};

/// A matrix that is made one row at a time.
template <WideScalar V>
class RowGenerator : public RowSourceOf<V> {
 public:
  using RowSourceOf<V>::RowSourceOf;

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const final;

 private:
  /// Before repeats are merged.
  [[nodiscard]] virtual Count length(Index row) const = 0;

  /// In any order.
  virtual void fill(Index row, std::span<Index> columns, std::span<V> values) const = 0;

  void fill_block(Range rows, GlobalCsr<V>& block) const final;
};

}  // namespace dspmv::gen
