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

Nodes nodes_at(const Comm& comm, std::string_view name, std::span<const double> coordinates, int dimensions, Index rows,
               std::optional<int> block_size) {
  const Count nodes = comm.sum(std::ssize(coordinates) / dimensions);
  const Count unknowns = nodes > 0 && rows % nodes == 0 ? rows / nodes : 0;
  const bool is_plane = unknowns == 2 || (unknowns == 3 && dimensions == 2);
  const bool is_solid = dimensions == 3 && (unknowns == 3 || unknowns == 6);
  if (dimensions < 2 || !(is_plane || is_solid)) {
    throw SharedError(
        bad_input("{}: coordinates of {} x {} do not fit a matrix of {} rows. A node has 2 or 3 unknowns in a "
                  "plane, and 3 or 6 in space",
                  name, nodes, dimensions, rows));
  }
  if (block_size && *block_size != unknowns) {
    throw SharedError(bad_input("{}: a node has {} unknowns, but the block size is {}", name, unknowns, *block_size));
  }
  Nodes body{HostColumns<double>(dimensions), static_cast<int>(unknowns)};
  collectively(comm, [&] {
    for (std::size_t k = 0; k < coordinates.size(); ++k) body.axes[k % dimensions].push_back(coordinates[k]);
  });
  // Mesh generators write three coordinates even for a plane.
  if (is_plane && dimensions == 3) {
    const auto radius = [&](int axis) { return middle_and_radius(comm, body.axes[axis]).second; };
    const double thickness = radius(2);
    const double length = radius(0);
    if (thickness > 1e-6 * std::max(length, radius(1))) {  // which allows for their rounding
      throw SharedError(
          bad_input("{}: a node has 2 unknowns, so its third coordinate must be the same in every row", name));
    }
    body.axes.pop_back();
  }
  return body;
}

template <Scalar T>
Vector<T> rigid_body_modes(const Context& context, const Layout& unknowns, const Nodes& body) {
  const Comm& comm = context.comm;
  const auto dimensions = static_cast<int>(body.axes.size());
  const Partition owners = Partition::of_sizes(comm, std::ssize(body.axes.front()));
  std::vector<Index> nodes = collectively(comm, [&] { return std::vector<Index>(unknowns.local_size()); });
  for (Index i = 0; i < std::ssize(nodes); ++i) nodes[i] = unknowns.file_index(i) / body.unknowns;

  // About a distant origin, a rotation would be a translation but for its last digits.
  HostColumns<double> places;
  double radius = std::numeric_limits<double>::min();
  for (const std::vector<double>& axis : body.axes) {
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
    const Index unknown = unknowns.file_index(i) % body.unknowns;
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
