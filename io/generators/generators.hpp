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
std::unique_ptr<MatrixSource> fem3(Recipe& recipe);
std::unique_ptr<MatrixSource> heisenberg(Recipe& recipe);
std::unique_ptr<MatrixSource> band(Recipe& recipe);
std::unique_ptr<MatrixSource> uniform(Recipe& recipe);
std::unique_ptr<MatrixSource> arrow(Recipe& recipe);
std::unique_ptr<MatrixSource> rmat(Recipe& recipe);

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
class RowGenerator : public RowSource {
 public:
  using RowSource::RowSource;

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const final;

 private:
  /// Before repeats are merged.
  [[nodiscard]] virtual Count length(Index row) const = 0;

  /// In any order.
  virtual void fill(Index row, std::span<Index> columns, std::span<double> values) const = 0;

  void read_stored(Range rows, GlobalCsr& block) const final;
};

}  // namespace dspmv::gen
