#pragma once

#include "dist/vector/vector.hpp"

namespace dspmv {

/// How many unknowns of a node are displacements, and how many are rotations too, as in beams and shells.
constexpr bool fits_coordinates(Count block_size, Count dimensions) {
  return (dimensions == 2 && (block_size == 2 || block_size == 3)) ||
         (dimensions == 3 && (block_size == 3 || block_size == 6));
}

/// Collective. The translations and rotations of a body, which its stiffness matrix annihilates: three in a plane, and
/// six in space. The ranks hold consecutive stretches of the nodes, with a column for each axis. The unknowns of a node
/// are neighbours in the file, and their number `fits_coordinates`.
template <Scalar T>
Vector<T> rigid_body_modes(const Context& context, const Layout& unknowns, const HostColumns<double>& coordinates);

}  // namespace dspmv
