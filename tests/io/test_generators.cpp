#include <bit>
#include <cmath>

#include "io/sources/open.hpp"
#include "io/sources/scan.hpp"
#include "io/sources/views.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// From the definition, by comparing every pair of points.
Dense stencil(Index nx, Index ny, Index nz, double diagonal, bool along_axes_only) {
  Dense a(nx * ny * nz, std::vector<double>(nx * ny * nz));
  for (Index p = 0; p < std::ssize(a); ++p) {
    for (Index q = 0; q < std::ssize(a); ++q) {
      const Index dx = std::abs(p % nx - q % nx);
      const Index dy = std::abs(p / nx % ny - q / nx % ny);
      const Index dz = std::abs(p / nx / ny - q / nx / ny);
      if ((along_axes_only ? dx + dy + dz : std::max({dx, dy, dz})) == 1) a[p][q] = -1;
    }
    a[p][p] = diagonal;
  }
  return a;
}

/// From the definition, by listing the states.
Dense spin_ring(unsigned sites) {
  std::vector<unsigned> states;
  for (unsigned state = 0; state < 1U << sites; ++state) {
    if (2 * std::popcount(state) == static_cast<int>(sites)) states.push_back(state);
  }
  Dense h(states.size(), std::vector<double>(states.size()));
  for (std::size_t row = 0; row < states.size(); ++row) {
    for (unsigned site = 0; site < sites; ++site) {
      const unsigned bond = 1U << site | 1U << (site + 1) % sites;
      const bool is_opposed = std::popcount(states[row] & bond) == 1;
      h[row][row] += is_opposed ? -0.25 : 0.25;
      if (is_opposed) h[row][std::ranges::find(states, states[row] ^ bond) - states.begin()] += 0.5;
    }
  }
  return h;
}

GlobalCsr scanned(const MatrixSource& source, const RowSelection& selection, Count block_entries) {
  std::vector<Entry> entries;
  Count next_place = 0;
  const auto collect = [&](Count first_place, const GlobalCsr& block) {
    CHECK(first_place == std::exchange(next_place, first_place + block.rows()));
    CHECK((block.entries() <= block_entries || block.rows() == 1));
    for (const Entry& entry : entries_of(block)) {
      entries.push_back({selection.row_at(first_place + entry.row), entry.col, entry.value});
    }
  };
  scan_rows(source, selection, collect, block_entries);
  CHECK(next_place == selection.size());
  return assemble(entries, {0, source.shape().rows}, source.shape().cols, Repeats::sum);
}

bool has_symmetric_pattern(const GlobalCsr& a) {
  const GlobalCsr t = transposed(a);
  return t.starts == a.starts && t.columns == a.columns;
}

}  // namespace

TEST_CASE("stencils and the spin ring match their definitions", "[host]") {
  CHECK(dense(load("gen:poisson5:5x3")) == stencil(5, 3, 1, 4, true));
  CHECK(dense(load("gen:poisson9:4x5")) == stencil(4, 5, 1, 8, false));
  CHECK(dense(load("gen:poisson7:4x3x5")) == stencil(4, 3, 5, 6, true));
  CHECK(dense(load("gen:poisson27:3x1x4")) == stencil(3, 1, 4, 26, false));
  CHECK(dense(load("gen:poisson27:3x4x5")) == stencil(3, 4, 5, 26, false));
  CHECK(load("gen:fem3:4x3x2").entries() == Count{9} * 10 * 7 * 4);
  for (const unsigned sites : {2, 4, 10}) {
    CHECK(dense(load(fmt::format("gen:heisenberg:{}", sites))) == spin_ring(sites));
  }
}

TEST_CASE("a random matrix depends on its seed, and not on how it is read", "[host]") {
  const std::string name = GENERATE("gen:poisson9:9x7,random", "gen:fem3:3x2x2", "gen:band:300,mean=9,width=20",
                                    "gen:arrow:400", "gen:rmat:8,edges=4", "gen:uniform:200x50,per_row=5");
  CAPTURE(name);
  const GlobalCsr a = load(name);
  CHECK(std::ranges::min(a.values) >= 0.5);
  CHECK(std::ranges::max(a.values) < 1.5);
  CHECK(load(name, 2).values != a.values);

  const auto source = open_matrix(Comm::self(), name, 1);
  const RowSelection all({{0, a.rows()}});
  CHECK(scanned(*source, all, default_held_entries) == a);
  CHECK(scanned(*source, all, 100) == a);
  CHECK(scanned(*dspmv::transposed(open_matrix(Comm::self(), name, 1)), RowSelection({{0, a.cols}}), 150) ==
        transposed(a));

  std::vector<Entry> some = entries_of(a);
  std::erase_if(some, [](const Entry& entry) { return !Range{2, 9}.contains(entry.row) && entry.row != 30; });
  CHECK(scanned(*source, RowSelection({{2, 9}, {30, 31}}), 40) == assemble(some, {0, a.rows()}, a.cols, Repeats::sum));
}

TEST_CASE("random matrices have the statistics that their names promise", "[host]") {
  const GlobalCsr band = load("gen:band:4000,mean=24,width=100");
  double squares = 0;
  for (const Entry& entry : entries_of(band)) squares += std::pow(entry.col - entry.row, 2);
  CHECK(std::abs(std::sqrt(squares / static_cast<double>(band.entries())) - 100) < 4);
  CHECK(Range{22 * Count{4000}, 24 * Count{4000}}.contains(band.entries()));

  const GlobalCsr arrow = load("gen:arrow:4000");
  CHECK(has_symmetric_pattern(arrow));
  CHECK(std::abs(static_cast<double>(arrow.entries()) / 4000 - (3 + 16 * (1 - std::exp(-0.25)))) < 0.1);

  const GlobalCsr rmat = load("gen:rmat:10,edges=8,ones");
  CHECK(has_symmetric_pattern(rmat));
  CHECK(std::ranges::count(rmat.values, 1.0) == rmat.entries());
  const std::vector<Count> degrees = lengths_of(rmat.starts);
  CHECK(std::ranges::max(degrees) > 20 * rmat.entries() / 1024);
  CHECK(std::abs(static_cast<double>(rmat.starts[512]) / static_cast<double>(rmat.entries()) - 0.5) < 0.1);
}

TEST_CASE("tiles repeat a file's pattern along the diagonal", "[host]") {
  const Folder folder;
  const std::string path =
      folder.write("a,b.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 2\n2 3\n2 1\n");
  const GlobalCsr a = load("gen:tile:" + path + ",copies=2");
  CHECK(a.cols == 6);
  CHECK(a.starts == std::vector<Count>{0, 0, 2, 2, 4});
  CHECK(a.columns == std::vector<Index>{0, 2, 3, 5});
}

TEST_CASE("a bad recipe is refused with its cause", "[host]") {
  const auto [name, cause] = GENERATE(table<std::string, std::string>({
      {"gen:poisson5", "gen:KIND:SIZE"},
      {"gen:poisson6:3x3", "no such generator"},
      {"gen:poisson5:3", "NXxNY"},
      {"gen:poisson7:3x0x3", "positive"},
      {"gen:poisson7:9999999x9999999x9999999", "too large"},
      {"gen:poisson5:3x3,ones", "no option 'ones'"},
      {"gen:poisson5:3x3,random=0", "takes no value"},
      {"gen:band:9,mean=2,mean=3", "twice"},
      {"gen:uniform:9x9,per_row=-1", "per_row=N"},
      {"gen:heisenberg:7", "even"},
      {"gen:rmat:1000", "at most 40"},
      {"gen:tile:absent.mtx,copies=2", "absent.mtx"},
  }));
  CHECK_THAT(refusal([&, source = name] { load(source); }), has(cause));
}

}  // namespace dspmv::test
