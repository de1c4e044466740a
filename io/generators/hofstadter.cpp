// A charge that hops on an open square lattice in a magnetic field, in the Landau gauge.

#include <array>
#include <cmath>
#include <numbers>

#include "io/generators/generators.hpp"

namespace dspmv::gen {
namespace {

/// exp(2 pi i turns), for at most half a turn either way. Quarters are exact, and opposite turns are conjugates.
Complex<double> unit_at(double turns) {
  const double quarters = std::nearbyint(4 * turns);
  const double angle = ((4 * turns) - quarters) * (std::numbers::pi / 2);
  const Complex<double> unit(std::cos(angle), std::sin(angle));
  if (std::abs(quarters) == 1) return unit * Complex<double>(0, quarters);
  return quarters == 0 ? unit : -unit;
}

/// A flux such as 0.1 is taken as the fraction that it stands for, so that equal phases have equal bits.
class Flux {
 public:
  explicit Flux(double flux) : numerator_(std::fmod(flux, 1)) {
    constexpr int longest_period = 1'000'000;
    for (int period = 1; period <= longest_period; ++period) {
      const double whole = std::nearbyint(flux * period);
      if (whole / period != flux) continue;
      numerator_ = std::fmod(whole, period);
      period_ = period;
      return;
    }
  }

  [[nodiscard]] Complex<double> phase_at(Index x) const {
    const double steps = numerator_ * static_cast<double>(x);
    return unit_at((steps - (period_ * std::nearbyint(steps / period_))) / period_);
  }

 private:
  double numerator_;
  double period_ = 1;
};

/// V is real only if all phases are.
template <WideScalar V>
class Hofstadter final : public RowGenerator<V> {
 public:
  Hofstadter(const Recipe& recipe, Index nx, Index ny, double flux)
      : RowGenerator<V>(describe(recipe, recipe.product({nx, ny}))), nx_(nx), flux_(flux) {}

 private:
  static MatrixSource::Description describe(const Recipe& recipe, Index rows) {
    return recipe.describe({rows, rows}, 4 * static_cast<double>(rows), Repeats::sum);
  }

  /// Whether the site has a neighbour at y - 1, x - 1, x + 1 and y + 1.
  [[nodiscard]] std::array<bool, 4> neighbours(Index row) const {
    const Index x = row % nx_;
    return {row >= nx_, x > 0, x + 1 < nx_, row + nx_ < this->shape().rows};
  }

  [[nodiscard]] Count length(Index row) const override { return std::ranges::count(neighbours(row), true); }

  void fill(Index row, std::span<Index> columns, std::span<V> values) const override {
    const Complex<double> phase = flux_.phase_at(row % nx_);
    const std::array<Complex<double>, 4> phases{phase, 1, 1, conj(phase)};
    const std::array<Index, 4> steps{-nx_, -1, 1, nx_};
    const std::array<bool, 4> is_there = neighbours(row);
    for (std::size_t way = 0, k = 0; way < steps.size(); ++way) {
      if (!is_there[way]) continue;
      columns[k] = row + steps[way];
      const Complex<double> hop = map_parts(phases[way], [](double part) { return 0 - part; });  // never -0
      if constexpr (is_complex<V>) {
        values[k++] = hop;
      } else {
        values[k++] = hop.re;
      }
    }
  }

  Index nx_;
  Flux flux_;
};

}  // namespace

std::unique_ptr<MatrixSource> hofstadter(Recipe& recipe) {
  const std::vector<Index> sizes = recipe.sizes("NXxNY");
  const double flux = recipe.take_real("flux", 0.25);
  const Field field = std::fmod(flux, 0.5) == 0 ? Field::real : Field::complex;
  return make_source<Hofstadter>(field, recipe, sizes[0], sizes[1], flux);
}

}  // namespace dspmv::gen
