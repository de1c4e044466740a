#include <bit>
#include <cmath>
#include <complex>
#include <numbers>
#include <set>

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

/// From the definition, by listing the hops.
DenseOf<C128> magnetic_lattice(Index nx, Index ny, double flux) {
  DenseOf<C128> h(nx * ny, std::vector<C128>(nx * ny));
  for (Index site = 0; site < nx * ny; ++site) {
    if ((site % nx) + 1 < nx) h[site + 1][site] = h[site][site + 1] = -1;
    if (site + nx >= nx * ny) continue;
    const std::complex<double> hop = -std::polar(1.0, 2 * std::numbers::pi * flux * static_cast<double>(site % nx));
    h[site + nx][site] = {hop.real(), hop.imag()};
    h[site][site + nx] = {hop.real(), -hop.imag()};
  }
  return h;
}

std::size_t distinct_bit_patterns(const std::vector<C128>& values) {
  std::set<std::array<std::uint64_t, 2>> patterns;
  for (const C128 value : values) patterns.insert(std::bit_cast<std::array<std::uint64_t, 2>>(value));
  return patterns.size();
}

template <WideScalar V>
GlobalCsr<V> scanned(const MatrixSource& source, const RowSelection& selection, Count block_entries) {
  std::vector<Entry<V>> entries;
  Count next_place = 0;
  const auto collect = [&](Count first_place, const GlobalCsr<V>& block) {
    CHECK(first_place == std::exchange(next_place, first_place + block.rows()));
    CHECK((block.entries() <= block_entries || block.rows() == 1));
    for (const Entry<V>& entry : entries_of(block)) {
      entries.push_back({selection.row_at(first_place + entry.row), entry.col, entry.value});
    }
  };
  scan_rows<V>(source, selection, collect, block_entries);
  CHECK(next_place == selection.size());
  return assemble<V>(entries, {0, source.shape().rows}, source.shape().cols, Repeats::sum);
}

bool has_symmetric_pattern(const GlobalCsr<double>& a) {
  const GlobalCsr<double> t = transposed(a);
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

TEST_CASE("anisotropic diffusion and convection act on polynomials as their equations do", "[host]") {
  const auto at_centre = [](const std::string& name, auto polynomial) {
    const Dense a = dense(load(name));
    double sum = 0;
    for (int p = 0; p < std::ssize(a); ++p) sum += a[a.size() / 2][p] * polynomial((p % 3) - 1, (p / 3 % 3) - 1, p / 9);
    return sum;
  };
  const auto square_along = [](double degrees) {
    const double angle = degrees * std::numbers::pi / 180;
    return [=](int x, int y, int /*z*/) { return std::pow((x * std::cos(angle)) + (y * std::sin(angle)), 2) + x + 1; };
  };
  CHECK(std::abs(at_centre("gen:anisotropic:3x3", square_along(30)) + 4) < 1e-14);
  CHECK(std::abs(at_centre("gen:anisotropic:3x3", square_along(120)) + 0.004) < 1e-14);
  CHECK(std::abs(at_centre("gen:anisotropic:3x3,angle=70,epsilon=1/4", square_along(160)) + 1) < 1e-14);
  CHECK(load("gen:anisotropic:5x4,angle=0").columns == load("gen:poisson5:5x4").columns);
  CHECK(at_centre("gen:convection:3x3x3,peclet=0.5", [](int x, int y, int z) { return x + (2 * y) + (4 * z); }) == 3.5);
  CHECK(load("gen:convection:4x3x2,peclet=0") == load("gen:poisson7:4x3x2"));
}

TEST_CASE("random diffusion links its cells by harmonic means", "[host]") {
  CHECK(load("gen:diffusion:4x1x3,sigma=0") == load("gen:poisson7:4x1x3"));
  const GlobalCsr<double> a = load("gen:diffusion:2000x1x1");
  CHECK(transposed(a) == a);
  CHECK(load("gen:diffusion:2000x1x1", 2).values != a.values);
  std::vector<double> conductivities(a.rows());  // only the walls add to the sum of a row
  for (const auto& [row, col, value] : entries_of(a)) conductivities[row] += value / (row % 1999 == 0 ? 5 : 4);
  for (const auto& [row, col, value] : entries_of(a)) {
    if (col > row) REQUIRE(std::abs((value * ((1 / conductivities[row]) + (1 / conductivities[col]))) + 2) < 1e-12);
  }
  double squares = 0;
  for (const double conductivity : conductivities) squares += std::pow(std::log(conductivity), 2);
  CHECK(std::abs(std::sqrt(squares / 2000) - 2) < 0.15);
}

TEST_CASE("the elastic block has the energies of uniform strains", "[host]") {
  const GlobalCsr<double> stiffness = load("gen:elasticity:4x3x5");
  const GlobalCsr<double> mass = load("gen:elasticity:4x3x5,mass");
  const Dense nodes = dense(load("gen:elasticity:4x3x5,nodes"));
  CHECK((transposed(stiffness) == stiffness && transposed(mass) == mass));
  CHECK(std::ranges::count(stiffness.values, 0.0) == 0);
  CHECK(nodes.back() == std::vector<double>{4, 2, 4});
  const auto energy = [&](const GlobalCsr<double>& a, Index direction) {  // of a displacement that equals x
    double sum = 0;
    for (const auto& [row, col, value] : entries_of(a)) {
      if (row % 3 == direction && col % 3 == direction) sum += nodes[row / 3][0] * value * nodes[col / 3][0];
    }
    return sum / (4 * 2 * 4);
  };
  CHECK(std::abs(energy(stiffness, 0) - (0.7 / 1.3 / 0.4)) < 1e-13);
  CHECK(std::abs(energy(stiffness, 2) - (0.5 / 1.3)) < 1e-13);
  CHECK(std::abs(energy(mass, 1) - (16.0 / 3)) < 1e-13);

  std::vector<double> forces(stiffness.rows());  // of a rotation about the z axis
  for (const auto& [row, col, value] : entries_of(stiffness)) {
    forces[row] += value * std::array{-nodes[col / 3][1], nodes[col / 3][0], 0.0}[col % 3];
  }
  for (Index row = 0; row < stiffness.rows(); ++row) {
    if (nodes[row / 3][0] > 1) REQUIRE(std::abs(forces[row]) < 1e-14);
  }
}

TEST_CASE("the magnetic lattice matches its definition", "[host]") {
  const auto [option, flux] = GENERATE(table<std::string, double>(
      {{"", 0.25}, {",flux=-1.3", -1.3}, {",flux=1/3", 1.0 / 3}, {",flux=0.6180339887498949", 0.6180339887498949}}));
  const auto [nx, ny] = GENERATE(table<Index, Index>({{11, 3}, {1, 4}, {4, 1}}));
  const GlobalCsr<C128> a = load<C128>(fmt::format("gen:hofstadter:{}x{}{}", nx, ny, option));
  CHECK(a.entries() == 2 * (((nx - 1) * ny) + (nx * (ny - 1))));
  CHECK(adjoint(a) == a);
  const DenseOf<C128> made = dense(a);
  const DenseOf<C128> defined = magnetic_lattice(nx, ny, flux);
  for (Index row = 0; row < a.rows(); ++row) CHECK(largest_distance(made[row], defined[row]) < 1e-13);
}

TEST_CASE("equal phases of the magnetic lattice have equal bits", "[host]") {
  const auto [flux, phases] = GENERATE(table<std::string, std::size_t>(
      {{"0", 1}, {"0.5", 2}, {"0.25", 4}, {"0.125", 8}, {"0.1", 10}, {"-2.3", 10}, {"2/7", 7}, {"1e300", 1}}));
  const std::string name = "gen:hofstadter:300x2,flux=" + flux;
  CAPTURE(name);
  CHECK(distinct_bit_patterns(load<C128>(name).values) == phases);
  CHECK(open_matrix(world(), name, 1)->field() == (phases <= 2 ? Field::real : Field::complex));
}

TEST_CASE("phases turn each entry, in the same way however it is read", "[host]") {
  const std::string name = GENERATE("gen:poisson5:30x20", "gen:heisenberg:10", "gen:hofstadter:25x25",
                                    "gen:band:300,mean=9,width=20", "gen:rmat:9,edges=4,ones", "gen:elasticity:3x3x3");
  CAPTURE(name);
  const GlobalCsr<C128> plain = load<C128>(name);
  const GlobalCsr<C128> a = load<C128>(name + ",phases");
  REQUIRE((a.starts == plain.starts && a.columns == plain.columns));
  std::vector<C128> phases;
  for (Count k = 0; k < a.entries(); ++k) {
    if (plain.values[k] != 0) phases.push_back(a.values[k] / plain.values[k]);
  }
  CHECK(std::ranges::all_of(phases, [](C128 phase) { return std::abs(magnitude(phase) - 1) < 2e-15; }));
  CHECK(distinct_bit_patterns(phases) == phases.size());
  for (const int power : {1, 2, 4}) {  // whose means vanish if the angle is uniform
    std::complex<double> sum = 0;
    for (const C128 phase : phases) sum += std::pow(std::complex(phase.re, phase.im), power);
    CHECK(std::abs(sum) < 4 * std::sqrt(phases.size()));
  }
  CHECK(scanned<C128>(*open_matrix(Comm::self(), name + ",phases", 1), RowSelection({{0, a.rows()}}), 100) == a);
  CHECK(load<C128>(name + ",phases", 2).values != a.values);
}

TEST_CASE("a random matrix depends on its seed, and not on how it is read", "[host]") {
  const std::string name = GENERATE("gen:poisson9:9x7,random", "gen:fem3:3x2x2", "gen:band:300,mean=9,width=20",
                                    "gen:arrow:400", "gen:rmat:8,edges=4", "gen:uniform:200x50,per_row=5");
  CAPTURE(name);
  const GlobalCsr<double> a = load(name);
  CHECK(std::ranges::min(a.values) >= 0.5);
  CHECK(std::ranges::max(a.values) < 1.5);
  CHECK(load(name, 2).values != a.values);

  const auto source = open_matrix(Comm::self(), name, 1);
  const RowSelection all({{0, a.rows()}});
  CHECK(scanned<double>(*source, all, default_held_entries) == a);
  CHECK(scanned<double>(*source, all, 100) == a);
  CHECK(scanned<double>(*dspmv::transposed(open_matrix(Comm::self(), name, 1)), RowSelection({{0, a.cols}}), 150) ==
        transposed(a));

  std::vector<Entry<double>> some = entries_of(a);
  std::erase_if(some, [](const Entry<double>& entry) { return !Range{2, 9}.contains(entry.row) && entry.row != 30; });
  CHECK(scanned<double>(*source, RowSelection({{2, 9}, {30, 31}}), 40) ==
        assemble<double>(some, {0, a.rows()}, a.cols, Repeats::sum));
}

TEST_CASE("random matrices have the statistics that their names promise", "[host]") {
  const GlobalCsr<double> band = load("gen:band:4000,mean=24,width=100");
  double squares = 0;
  for (const Entry<double>& entry : entries_of(band)) squares += std::pow(entry.col - entry.row, 2);
  CHECK(std::abs(std::sqrt(squares / static_cast<double>(band.entries())) - 100) < 4);
  CHECK(Range{22 * Count{4000}, 24 * Count{4000}}.contains(band.entries()));

  const GlobalCsr<double> arrow = load("gen:arrow:4000");
  CHECK(has_symmetric_pattern(arrow));
  CHECK(std::abs(static_cast<double>(arrow.entries()) / 4000 - (3 + 16 * (1 - std::exp(-0.25)))) < 0.1);

  const GlobalCsr<double> rmat = load("gen:rmat:10,edges=8,ones");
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
  const GlobalCsr<double> a = load("gen:tile:" + path + ",copies=2");
  CHECK(a.cols == 6);
  CHECK(a.starts == std::vector<Count>{0, 0, 2, 2, 4});
  CHECK(a.columns == std::vector<Index>{0, 2, 3, 5});

  folder.write("a,b.mtx", "%%MatrixMarket matrix coordinate complex general\n2 3 2\n2 3 0 1\n2 1 1 -2\n");
  CHECK(load("gen:tile:" + path + ",copies=2") == a);
  const GlobalCsr<C128> turned = load<C128>("gen:tile:" + path + ",copies=2,phases");
  CHECK((turned.columns == a.columns && turned.values.back().im != 0));
  CHECK(load<C128>("gen:tile:" + path + ",phases,copies=2") == turned);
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
      {"gen:hofstadter:3x3,flux=1/0", "flux=X"},
      {"gen:hofstadter:3x3,flux=1/2/3", "flux=X"},
      {"gen:hofstadter:3x3,flux", "flux=X"},
      {"gen:poisson5:3x3,phases=4", "takes no value"},
      {"gen:convection:3x3x3,peclet=-1", "negative"},
      {"gen:diffusion:3x3x3,sigma=90", "overflow"},
      {"gen:elasticity:3x1x3", "at least 2"},
      {"gen:elasticity:3x3x3,mass,nodes", "either"},
      {"gen:heisenberg:7", "even"},
      {"gen:rmat:1000", "at most 40"},
      {"gen:tile:absent.mtx,copies=2", "absent.mtx"},
  }));
  CHECK_THAT(refusal([&, source = name] { load(source); }), has(cause));
}

}  // namespace dspmv::test
