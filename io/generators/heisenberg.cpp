// The spin-1/2 Heisenberg ring, H = sum of S_i . S_(i+1), in the sector of total Sz = 0.
// A state is a word with half of its bits set, and its row is its place among those in ascending order.

#include <array>
#include <bit>

#include "io/generators/generators.hpp"

namespace dspmv::gen {
namespace {

using State = std::uint64_t;

constexpr int most_sites = 48;

constexpr auto binomials = [] {
  std::array<std::array<Index, most_sites + 1>, most_sites + 1> table{};
  for (int n = 0; n <= most_sites; ++n) {
    table[n][0] = 1;
    for (int k = 1; k <= n; ++k) table[n][k] = table[n - 1][k - 1] + table[n - 1][k];
  }
  return table;
}();

Index row_of(State state) {
  Index row = 0;
  for (int ups = 1; state != 0; state &= state - 1, ++ups) row += binomials[std::countr_zero(state)][ups];
  return row;
}

class Heisenberg final : public RowGenerator<double> {
 public:
  Heisenberg(const Recipe& recipe, int sites)
      : RowGenerator(describe(recipe, sites)), sites_(sites), last_site_(State{1} << (sites - 1)) {}

 private:
  static Description describe(const Recipe& recipe, int sites) {
    const Index rows = binomials[sites][sites / 2];
    // On two sites both bonds join the same pair, and their terms add up.
    return recipe.describe({rows, rows}, static_cast<double>(rows) * (1.5 + 0.5 * sites), Repeats::sum);
  }

  [[nodiscard]] State state_of(Index row) const {
    State state = 0;
    for (int site = sites_ - 1, ups = sites_ / 2; site >= 0; --site) {
      const Index below = binomials[site][ups];
      const bool is_up = row >= below;
      state |= State{is_up} << site;
      row -= is_up ? below : 0;
      ups -= is_up ? 1 : 0;
    }
    return state;
  }

  /// Bit i is set if site i and the next one differ.
  [[nodiscard]] State opposed_bonds(State state) const { return state ^ (state >> 1U | (state & 1U) * last_site_); }

  [[nodiscard]] Count length(Index row) const override { return 1 + std::popcount(opposed_bonds(state_of(row))); }

  void fill(Index row, std::span<Index> columns, std::span<double> values) const override {
    const State state = state_of(row);
    State bonds = opposed_bonds(state);
    columns[0] = row;
    values[0] = 0.25 * (sites_ - 2 * std::popcount(bonds));
    for (std::size_t k = 1; bonds != 0; bonds &= bonds - 1, ++k) {
      const int site = std::countr_zero(bonds);
      columns[k] = row_of(state ^ State{1} << site ^ State{1} << (site + 1 == sites_ ? 0 : site + 1));
      values[k] = 0.5;
    }
  }

  int sites_;
  State last_site_;
};

}  // namespace

std::unique_ptr<MatrixSource> heisenberg(Recipe& recipe) {
  const Index sites = recipe.sizes("SITES").front();
  if (sites % 2 != 0 || sites > most_sites) {
    throw recipe.error(
        fmt::format("the number of sites must be even, for a total Sz of 0, and at most {}", most_sites));
  }
  return std::make_unique<Heisenberg>(recipe, static_cast<int>(sites));
}

}  // namespace dspmv::gen
