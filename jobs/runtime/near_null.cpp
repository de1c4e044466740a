#include "jobs/runtime/near_null.hpp"

#include "io/sources/open.hpp"
#include "problems/rigid_body_modes.hpp"

namespace dspmv {
namespace {

/// Collective.
bool is_constant(const Comm& comm, const std::vector<double>& stretch) {
  const double infinity = std::numeric_limits<double>::infinity();
  const double least = -comm.max(stretch.empty() ? -infinity : -std::ranges::min(stretch));
  return least == comm.max(stretch.empty() ? -infinity : std::ranges::max(stretch));
}

}  // namespace

std::vector<Option> MultigridOptions::options() {
  return {
      file_option("--coordinates", coordinates,
                  "Gives a row of two or three coordinates for each node, from which multigrid makes the rigid-body "
                  "modes of an elastic body.")
          .excludes("--near-null")
          .see("multigrid.md#what-you-can-tell-it"),
      file_option("--near-null", near_null,
                  "Gives up to 16 vectors, as columns, that the matrix nearly annihilates. Multigrid keeps them on "
                  "its coarse levels."),
      integer_option("--block-size", block_size, {1, largest_block_size + 1},
                     "Says how many neighbouring rows belong to one node.")
          .defaults_to("detected")};
}

template <Scalar T>
NearNullInput<T>::NearNullInput(const Run& run, const MultigridOptions& options, Index rows)
    : run_(run), block_size_(options.block_size) {
  if (block_size_ && rows % *block_size_ != 0) {
    throw SharedError(bad_input("--block-size {} does not divide the {} rows of the matrix", *block_size_, rows));
  }
  if (field_of_vectors(run, {options.coordinates, is_complex<T> ? "" : options.near_null}) == Field::complex) {
    throw SharedError(bad_input("{}{}: is complex, but must be real", options.coordinates, options.near_null));
  }
  if (!options.coordinates.empty()) read_coordinates(options.coordinates, rows);
  if (!options.near_null.empty()) given_ = open_vector<T>(run, options.near_null, rows, "row", most_near_null_vectors);
}

template <Scalar T>
void NearNullInput<T>::read_coordinates(const std::string& name, Index rows) {
  const Comm& comm = run_.comm();
  const CommonOptions& options = run_.options;
  const auto [nodes, dimensions] =
      open_vectors(comm, name, options.seed, 3, options.stored, "Coordinates have a row for each node.")->shape();
  // Mesh generators write three coordinates even for a plane.
  const bool has_idle_axis = dimensions == 3 && rows == 2 * nodes;
  if (nodes == 0 || rows % nodes != 0 || !(has_idle_axis || fits_coordinates(rows / nodes, dimensions))) {
    throw SharedError(bad_input(
        "{}: has coordinates of {} x {}, which do not fit a matrix of {} rows. A node has 2 coordinates and 2 "
        "or 3 unknowns, or 3 coordinates and 3 or 6 unknowns",
        name, nodes, dimensions, rows));
  }
  if (block_size_ && *block_size_ != rows / nodes) {
    throw SharedError(
        bad_input("--block-size is {}, but the coordinates give {} unknowns to a node", *block_size_, rows / nodes));
  }
  block_size_ = static_cast<int>(rows / nodes);
  const VectorInput<double> input(comm, name, nodes, "one for each node", options.seed, 3, options.stored);
  const std::vector<double> by_rows = input.local_part({comm, Partition::even(nodes, comm.size())});
  coordinates_.resize(dimensions);
  collectively(comm, [&] {
    for (Count i = 0; i < std::ssize(by_rows); ++i) coordinates_[i % std::ssize(coordinates_)].push_back(by_rows[i]);
  });
  if (!has_idle_axis) return;
  if (!is_constant(comm, coordinates_.back())) {
    throw SharedError(
        bad_input("{}: a node has 2 unknowns, so its third coordinate must be the same in every row", name));
  }
  coordinates_.pop_back();
}

template <Scalar T>
MultigridHints<T> NearNullInput<T>::hints_for(const Layout& rows) {
  if (!coordinates_.empty()) vectors_ = rigid_body_modes<T>(run_.context(), rows, coordinates_);
  if (given_) vectors_.emplace(run_.context(), rows, given_->local_part(rows), given_->width());
  return {block_size_, vectors_ ? &*vectors_ : nullptr};
}

DSPMV_INSTANTIATE_CLASS(NearNullInput);

}  // namespace dspmv
