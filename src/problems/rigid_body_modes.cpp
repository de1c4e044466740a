#include "problems/rigid_body_modes.hpp"

#include <array>

namespace dspmv {
namespace {

/// Collective. The middle of the range of the ranks' values, and half its width.
std::pair<double, double> middle_and_radius(const Comm& comm, const std::vector<double>& values) {
  const double low = -comm.max(values.empty() ? -HUGE_VAL : -std::ranges::min(values));
  const double high = comm.max(values.empty() ? -HUGE_VAL : std::ranges::max(values));
  return {(low / 2) + (high / 2), (high / 2) - (low / 2)};
}

}  // namespace

template <Scalar T>
Vector<T> rigid_body_modes(const Context& context, const Layout& unknowns, const HostColumns<double>& coordinates) {
  const Comm& comm = context.comm;
  const auto dimensions = static_cast<int>(coordinates.size());
  const Partition owners = Partition::of_sizes(comm, std::ssize(coordinates.front()));
  const Count block_size = unknowns.total() / owners.total();
  std::vector<Index> nodes = collectively(comm, [&] { return std::vector<Index>(unknowns.local_size()); });
  for (Index i = 0; i < std::ssize(nodes); ++i) nodes[i] = unknowns.file_index(i) / block_size;

  // About a distant origin, a rotation would be a translation but for its last digits.
  HostColumns<double> places;
  double radius = std::numeric_limits<double>::min();
  for (const std::vector<double>& axis : coordinates) {
    const auto [middle, half_width] = middle_and_radius(comm, axis);
    radius = std::max(radius, half_width);
    for (double& place : places.emplace_back(look_up<double>(comm, owners, axis, nodes))) place -= middle;
  }

  // A rotation turns one axis towards another. Those about x and y exist only in space.
  constexpr std::array<std::pair<int, int>, 3> planes{{{1, 2}, {2, 0}, {0, 1}}};
  const std::span rotations = std::span(planes).last(dimensions == 2 ? 1 : 3);
  const int width = dimensions + static_cast<int>(rotations.size());
  std::vector<T> modes = collectively(comm, [&] { return std::vector<T>(nodes.size() * width); });
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    const Index unknown = unknowns.file_index(i) % block_size;
    T* row = &modes[i * width];
    row[unknown] = static_cast<T>(unknown < dimensions ? 1 : 1 / radius);
    for (int mode = dimensions; const auto& [from, to] : rotations) {
      if (unknown == from) row[mode] = static_cast<T>(-places[to][i] / radius);
      if (unknown == to) row[mode] = static_cast<T>(places[from][i] / radius);
      ++mode;
    }
  }
  return {context, unknowns, modes, width};
}

DSPMV_INSTANTIATE(rigid_body_modes);

}  // namespace dspmv
