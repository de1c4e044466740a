// Matrices that are drawn edge by edge, and have a symmetric pattern: arrow and rmat.

#include <array>

#include "io/generators/generators.hpp"

namespace dspmv::gen {
namespace {

class Graph : public SourceOf<double> {
 protected:
  Graph(const Recipe& recipe, Index vertices, Count edges, bool has_ones)
      : SourceOf(recipe.describe({vertices, vertices}, 2 * static_cast<double>(edges), Repeats::keep_first)),
        edges_(edges),
        has_ones_(has_ones),
        pattern_(recipe.random(Purpose::pattern)),
        values_(recipe) {}

 private:
  [[nodiscard]] virtual std::pair<Index, Index> edge(Count number, Random draws) const = 0;

  [[nodiscard]] Tally read_share(Share share, const EntrySink<double>& sink) const final {
    EntryBatcher<double> batcher(sink);
    const Range mine = share.of(edges_);
    for (Count number = mine.begin; number < mine.end; ++number) {
      const auto [from, to] = edge(number, pattern_.at(number));
      batcher.add({from, to, has_ones_ ? 1 : values_.at(from, to)});
      if (from != to) batcher.add({to, from, has_ones_ ? 1 : values_.at(to, from)});
    }
    batcher.flush();
    return {};
  }

  Count edges_;
  bool has_ones_;
  Random pattern_;
  RandomValues values_;
};

/// Tridiagonal, plus evenly spaced hubs whose rows and columns are a fifth full.
class Arrow final : public Graph {
 public:
  Arrow(const Recipe& recipe, Index rows) : Graph(recipe, rows, band_edges(rows) + hubs * (rows / 4), false) {}

 private:
  static constexpr Count hubs = 8;

  static Count band_edges(Index rows) { return 2 * rows - 1; }

  [[nodiscard]] std::pair<Index, Index> edge(Count number, Random draws) const override {
    const Index rows = shape().rows;
    if (number < band_edges(rows)) return {number / 2, (number + 1) / 2};
    const Count hub = (number - band_edges(rows)) / (rows / 4);
    return {hub * rows / hubs, draws.below(rows)};
  }
};

/// Graph500's R-MAT: each bit of an edge's ends picks a quadrant, with the chances .57, .19, .19 and .05.
class Rmat final : public Graph {
 public:
  Rmat(const Recipe& recipe, int scale, Count edges_per_vertex, bool has_ones)
      : Graph(recipe, Index{1} << scale, recipe.product({Index{1} << scale, edges_per_vertex}), has_ones),
        scale_(scale) {
    Random random = recipe.random(Purpose::shuffle);
    for (std::uint64_t& key : shuffle_keys_) key = random.bits() | 1U;
  }

 private:
  static constexpr std::uint16_t threshold(double chance) { return static_cast<std::uint16_t>(chance * 65536); }

  [[nodiscard]] std::pair<Index, Index> edge(Count /*number*/, Random draws) const override {
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    std::uint64_t bits = 0;
    for (int level = 0; level < scale_; ++level) {
      bits = level % 4 == 0 ? draws.bits() : bits >> 16U;
      const auto draw = static_cast<std::uint16_t>(bits);
      const unsigned quadrant =
          unsigned{draw >= threshold(0.57)} + unsigned{draw >= threshold(0.76)} + unsigned{draw >= threshold(0.95)};
      from = 2 * from + quadrant / 2;
      to = 2 * to + quadrant % 2;
    }
    return {shuffled(from), shuffled(to)};
  }

  /// A permutation that needs no table: each step can be undone on words of `scale_` bits.
  [[nodiscard]] Index shuffled(std::uint64_t vertex) const {
    for (const std::uint64_t key : shuffle_keys_) {
      vertex = (vertex * key + (key >> 16U)) & (shape().rows - 1);
      vertex ^= vertex >> (scale_ / 2 + 1);
    }
    return static_cast<Index>(vertex);
  }

  int scale_;
  std::array<std::uint64_t, 3> shuffle_keys_{};
};

}  // namespace

std::unique_ptr<MatrixSource> arrow(Recipe& recipe) {
  return std::make_unique<Arrow>(recipe, recipe.sizes("ROWS").front());
}

std::unique_ptr<MatrixSource> rmat(Recipe& recipe) {
  constexpr Index largest_scale = 40;
  const Index scale = recipe.sizes("SCALE").front();
  if (scale > largest_scale) {
    throw recipe.error(fmt::format("the graph has 2^SCALE vertices, and SCALE is at most {}", largest_scale));
  }
  const Count edges = recipe.take_number("edges", 16);
  const bool has_ones = recipe.take_flag("ones");
  return std::make_unique<Rmat>(recipe, static_cast<int>(scale), edges, has_ones);
}

}  // namespace dspmv::gen
