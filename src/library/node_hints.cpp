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
  const std::vector<double> on_host = collectively(comm, [&] {
    if (dimensions != 2 && dimensions != 3) throw bad_input("dimensions must be 2 or 3, not {}", dimensions);
    if (coordinates.size() % dimensions != 0) {
      throw bad_input("rank {}: {} coordinates are not {} for each node", comm.rank(), coordinates.size(), dimensions);
    }
    Buffer<double> staged(*context.device, std::ssize(coordinates));  // they may lie on either side
    copy_from_user(*context.device, coordinates, staged.view());
    require_finite<double>(context, "coordinates", staged.view());
    return download(*context.device, staged.view());
  });
  const Nodes body = nodes_at(comm, "coordinates", on_host, dimensions, rows.total(), block_size_);
  block_size_ = body.unknowns;
  vectors_ = rigid_body_modes<ScalarOf<T>>(context, rows, body);
}

DSPMV_INSTANTIATE_FOR_NUMBERS(AdoptedHints);

}  // namespace dspmv::library
