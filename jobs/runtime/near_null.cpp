#include "jobs/runtime/near_null.hpp"

#include "io/sources/open.hpp"

namespace dspmv {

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
  const VectorInput<double> input(comm, name, nodes, "one for each node", options.seed, 3, options.stored);
  const std::vector<double> by_rows = input.local_part({comm, Partition::even(nodes, comm.size())});
  body_ = nodes_at(comm, name, by_rows, static_cast<int>(dimensions), rows, block_size_);
  block_size_ = body_->unknowns;
}

template <Scalar T>
MultigridHints<T> NearNullInput<T>::hints_for(const Layout& rows) {
  if (body_) vectors_ = rigid_body_modes<T>(run_.context(), rows, *body_);
  if (given_) vectors_.emplace(run_.context(), rows, given_->local_part(rows), given_->width());
  return {block_size_, vectors_ ? &*vectors_ : nullptr};
}

DSPMV_INSTANTIATE_CLASS(NearNullInput);

}  // namespace dspmv
