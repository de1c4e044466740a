#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "dist/vector/vector.hpp"

namespace dspmv {

/// The nodes of an elastic body. The unknowns of a node are neighbours in the file: its displacements, and perhaps its
/// rotations, as in beams and shells.
struct Nodes {
  HostColumns<double> axes;  ///< The ranks hold consecutive stretches.
  int unknowns = 0;          ///< Of each.
};

/// Collective. From so many `dimensions` for each of this rank's nodes. It refuses coordinates that do not fit the
/// `rows` of the matrix or a given `block_size`, with a message that begins with their `name`.
Nodes nodes_at(const Comm& comm, std::string_view name, std::span<const double> coordinates, int dimensions, Index rows,
               std::optional<int> block_size);

/// Collective. The translations and rotations of a body, which its stiffness matrix annihilates: three in a plane, and
/// six in space.
template <Scalar T>
Vector<T> rigid_body_modes(const Context& context, const Layout& unknowns, const Nodes& body);

}  // namespace dspmv
