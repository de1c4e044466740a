#include "library/node_hints.hpp"

#include "library/arguments.hpp"
#include "problems/rigid_body_modes.hpp"

namespace dspmv::library {

template <Number T>
AdoptedHints<T>::AdoptedHints(const Context& context, const Layout& rows, const NodeHints<T>& given, bool may_be_used)
    : block_size_(given.block_size) {
  const Comm& comm = context.comm;
  const int block_size = block_size_.value_or(1);
  require_same(comm, "hints", {block_size_ ? 1.0 : 0.0, 1.0 * block_size, 1.0 * given.dimensions});
  const bool has_coordinates = comm.sum(std::ssize(given.coordinates)) > 0;
  const Count elements = comm.sum(std::ssize(given.near_null));
  if (!may_be_used && (block_size_ || has_coordinates || elements > 0)) {
    throw SharedError(bad_input("the hints on nodes have no effect, since no multigrid is built"));
  }
  if (block_size < 1 || block_size > largest_block_size || rows.total() % block_size != 0) {
    throw SharedError(bad_input("block_size must be at most {} and divide the {} rows, and {} does not",
                                largest_block_size, rows.total(), block_size));
  }
  if (has_coordinates && elements > 0) throw SharedError(bad_input("give either coordinates or near_null"));
  if (has_coordinates) adopt_coordinates(context, rows, given.coordinates, given.dimensions);
  if (elements == 0) return;
  const Count vectors = ceil_div(elements, std::max<Index>(1, rows.total()));
  if (vectors > most_near_null_vectors) {
    throw SharedError(bad_input("near_null may hold {} vectors, not {}", most_near_null_vectors, vectors));
  }
  vectors_ = vector_from<ScalarOf<T>>(context, "near_null", given.near_null, rows, static_cast<int>(vectors));
}

template <Number T>
void AdoptedHints<T>::adopt_coordinates(const Context& context, const Layout& rows, std::span<const double> coordinates,
                                        int dimensions) {
  const Comm& comm = context.comm;
  const HostColumns<double> axes = collectively(comm, [&] {
    if (dimensions != 2 && dimensions != 3) throw bad_input("dimensions must be 2 or 3, not {}", dimensions);
    if (coordinates.size() % dimensions != 0) {
      throw bad_input("rank {}: {} coordinates are not {} for each node", comm.rank(), coordinates.size(), dimensions);
    }
    Buffer<double> staged(*context.device, std::ssize(coordinates));  // they may lie on either side
    copy_from_user(*context.device, coordinates, staged.view());
    require_finite<double>(context, "coordinates", staged.view());
    const std::vector<double> numbers = download(*context.device, staged.view());
    HostColumns<double> columns(dimensions);
    for (std::size_t k = 0; k < numbers.size(); ++k) columns[k % dimensions].push_back(numbers[k]);
    return columns;
  });
  const Count nodes = comm.sum(std::ssize(axes.front()));
  const Count unknowns = rows.total() / nodes;
  if (rows.total() % nodes != 0 || !fits_coordinates(unknowns, dimensions)) {
    throw SharedError(
        bad_input("the coordinates of {} nodes in {} dimensions do not fit a matrix of {} rows. A node has 2 or 3 "
                  "unknowns in 2 dimensions, and 3 or 6 in 3",
                  nodes, dimensions, rows.total()));
  }
  if (block_size_.value_or(unknowns) != unknowns) {
    throw SharedError(bad_input("block_size is {}, but the coordinates give {} unknowns to a node",
                                block_size_.value_or(0), unknowns));
  }
  block_size_ = static_cast<int>(unknowns);
  vectors_ = rigid_body_modes<ScalarOf<T>>(context, rows, axes);
}

DSPMV_INSTANTIATE_FOR_NUMBERS(AdoptedHints);

}  // namespace dspmv::library
