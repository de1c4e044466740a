// Matrices whose rows are drawn independently: band, uniform and tile.

#include <cmath>

#include "io/generators/generators.hpp"
#include "io/sources/scan.hpp"

namespace dspmv::gen {
namespace {

/// Chooses a pattern; the values are random.
class RandomRows : public RowGenerator<double> {
 protected:
  RandomRows(const Recipe& recipe, Shape shape, double per_row)
      : RowGenerator(recipe.describe(shape, static_cast<double>(shape.rows) * per_row, Repeats::keep_first)),
        pattern_(recipe.random(Purpose::pattern)),
        values_(recipe) {}

  [[nodiscard]] Random draws_of(Index row) const { return pattern_.at(row); }

 private:
  virtual void choose(Index row, std::span<Index> columns) const = 0;

  void fill(Index row, std::span<Index> columns, std::span<double> values) const final {
    choose(row, columns);
    std::ranges::sort(columns);  // cheaper here than with the values attached
    values_.fill(row, columns, values);
  }

  Random pattern_;
  RandomValues values_;
};

class Band final : public RandomRows {
 public:
  Band(const Recipe& recipe, Index rows, double mean, double width)
      : RandomRows(recipe, {rows, rows}, mean), mean_(mean), width_(width) {}

 private:
  Count draw_length(Random& draws) const {
    constexpr double sigma = 0.5;
    return std::max<Count>(1, static_cast<Count>(mean_ * std::exp(sigma * draws.normal() - sigma * sigma / 2)));
  }

  [[nodiscard]] Count length(Index row) const override {
    Random draws = draws_of(row);
    return draw_length(draws);
  }

  void choose(Index row, std::span<Index> columns) const override {
    Random draws = draws_of(row);
    draw_length(draws);
    const Index period = 2 * shape().cols;
    for (Index& column : columns) {
      // Reflected at the edges, so that no column collects the strays.
      column = std::abs(row + std::llround(width_ * draws.normal())) % period;
      column = std::min(column, period - 1 - column);
    }
  }

  double mean_;
  double width_;
};

class Uniform final : public RandomRows {
 public:
  Uniform(const Recipe& recipe, Shape shape, Count per_row)
      : RandomRows(recipe, shape, static_cast<double>(per_row)), per_row_(per_row) {}

 private:
  [[nodiscard]] Count length(Index /*row*/) const override { return per_row_; }

  void choose(Index row, std::span<Index> columns) const override {
    Random draws = draws_of(row);
    for (Index& column : columns) column = draws.below(shape().cols);
  }

  Count per_row_;
};

class Tile final : public RandomRows {
 public:
  Tile(const Recipe& recipe, GlobalCsr<double> block, Count copies)
      : RandomRows(recipe, {recipe.product({block.rows(), copies}), recipe.product({block.cols, copies})},
                   static_cast<double>(block.entries()) / static_cast<double>(std::max<Index>(1, block.rows()))),
        block_(std::move(block)) {}

 private:
  [[nodiscard]] Count length(Index row) const override {
    return block_.starts[row % block_.rows() + 1] - block_.starts[row % block_.rows()];
  }

  void choose(Index row, std::span<Index> columns) const override {
    const Index shift = row / block_.rows() * block_.cols;
    const auto original = std::span(block_.columns).subspan(block_.starts[row % block_.rows()], columns.size());
    std::ranges::transform(original, columns.begin(), [&](Index column) { return column + shift; });
  }

  GlobalCsr<double> block_;  ///< Without values.
};

}  // namespace

std::unique_ptr<MatrixSource> band(Recipe& recipe) {
  const auto mean = static_cast<double>(recipe.take_number("mean", 24));
  const auto width = static_cast<double>(recipe.take_number("width", 2000));
  return std::make_unique<Band>(recipe, recipe.sizes("ROWS").front(), mean, width);
}

std::unique_ptr<MatrixSource> uniform(Recipe& recipe) {
  const std::vector<Index> sizes = recipe.sizes("ROWSxCOLS");
  const Count per_row = recipe.take_number("per_row", 12);
  return std::make_unique<Uniform>(recipe, Shape{sizes[0], sizes[1]}, per_row);
}

std::unique_ptr<MatrixSource> tile(Recipe& recipe, const MatrixSource& block) {
  constexpr double largest_block = 1e8;  // every rank holds the whole of it
  if (std::max(block.estimate_entries(), static_cast<double>(block.shape().rows)) > largest_block) {
    throw recipe.error("a tile may have at most 100 million rows and entries");
  }
  const Count copies = recipe.take_number("copies", std::nullopt);
  GlobalCsr<double> pattern{block.shape().cols};
  const auto keep_pattern = [&](Count /*first*/, const auto& rows) {
    const Count before = pattern.entries();
    for (Index row = 1; row <= rows.rows(); ++row) pattern.starts.push_back(before + rows.starts[row]);
    pattern.columns.insert(pattern.columns.end(), rows.columns.begin(), rows.columns.end());
  };
  with_wide_scalar(block.field(),
                   [&]<WideScalar V> { scan_rows<V>(block, RowSelection({{0, block.shape().rows}}), keep_pattern); });
  return with_any_phases(recipe, std::make_unique<Tile>(recipe, std::move(pattern), copies));
}

}  // namespace dspmv::gen
