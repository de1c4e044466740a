#include "io/output/output.hpp"

#include "core/text.hpp"
#include "io/hdf5/binsparse.hpp"
#include "io/hdf5/writer.hpp"
#include "io/packed/binary.hpp"
#include "io/packed/petsc.hpp"
#include "io/text/matrix_market.hpp"

namespace dspmv {
namespace {

/// Roughly.
double bytes_in(const std::string& path, Count entries, Count packed_bytes) {
  return static_cast<double>(entries * packed_bytes) * (path.ends_with(".mtx") ? 3 : 1);
}

template <Scalar T>
std::unique_ptr<RowWriter> create_matrix(const Comm& comm, const std::string& path, const std::string& draft,
                                         const RowShare& share, const Provenance& provenance) {
  if (path.ends_with(".h5")) return binsparse::create_matrix<T>(comm, draft, share, provenance.json);
  if (path.ends_with(".mtx")) return matrix_market::create_matrix(comm, draft, share, provenance.remarks);
  const auto header = path.ends_with(".petsc") ? petsc::matrix_header : binary::matrix_header;
  return create_packed_matrix<T>(comm, draft, header(share.shape, share.entries), share);
}

}  // namespace

void require_extension(const std::string& path, Role role) {
  const std::string_view binary = role == Role::vector ? ".vec" : ".csr";
  if (path.ends_with(".h5") || path.ends_with(".mtx") || path.ends_with(".petsc") || path.ends_with(binary)) return;
  throw bad_input("{}: a {} is written to {}, .petsc, .h5 or .mtx", path, role == Role::vector ? "vector" : "matrix",
                  binary);
}

void require_dense_extension(const std::string& path, std::string_view what) {
  if (!path.ends_with(".h5") && !path.ends_with(".mtx")) {
    throw bad_input("{}: {} are written to .h5 or .mtx", path, what);
  }
}

void require_room_in_format(const std::string& path, Shape shape) {
  const bool is_binary = path.ends_with(".csr") || path.ends_with(".vec");
  if (!is_binary || std::max(shape.rows, shape.cols) <= binary::largest_size) return;
  throw SharedError(bad_input("{}: this format has room for {} rows and columns, and the result is {} x {}; use .h5",
                              path, with_commas(binary::largest_size), with_commas(shape.rows),
                              with_commas(shape.cols)));
}

template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const Provenance& provenance, const DraftCheck& check) {
  const Count length = comm.sum(std::ssize(stretch));
  require_room_in_format(path, {length, 1});
  AtomicFile draft(comm, path, bytes_in(path, length, size_of<T>));
  draft.write([&] {
    if (path.ends_with(".h5")) {
      hdf5::write_vector(comm, draft.name(), name, stretch, provenance.json);
    } else if (path.ends_with(".mtx")) {
      matrix_market::write_array<T>(comm, draft.name(), {stretch}, provenance.remarks);
    } else {
      const auto header = path.ends_with(".petsc") ? petsc::vector_header : binary::vector_header;
      write_packed_vector(comm, draft.name(), header(length), stretch);
    }
  });
  if (check) check(draft.name());
  draft.put_in_place();
}

template <Scalar T>
void write_dense(const Comm& comm, const std::string& path, const DenseResults<T>& results,
                 const Provenance& provenance) {
  Count elements = 0;
  for (const auto& table : results.tables) elements += std::ssize(*table.stretch) * std::ssize(table.stretch->front());
  replace_file(comm, path, bytes_in(path, comm.sum(elements), size_of<T>), [&](const std::string& draft) {
    if (path.ends_with(".h5")) {
      hdf5::write_dense(comm, draft, results, provenance.json);
    } else {
      const HostColumns<T>& columns = *results.tables.front().stretch;
      matrix_market::write_array(comm, draft, std::vector<std::span<const T>>(columns.begin(), columns.end()),
                                 provenance.remarks);
    }
  });
}

template <Scalar T>
MatrixOutput<T>::MatrixOutput(const Comm& comm, const std::string& path, Index cols, std::span<const Count> starts,
                              const Provenance& provenance, const GlobalCsr* rows)
    : comm_(comm), draft_(comm, path, bytes_in(path, comm.sum(starts.back()), size_of<LocalIndex> + size_of<T>)) {
  const Count mine = std::ssize(starts) - 1;
  const RowShare share{
      {comm.sum(mine), cols}, comm.sum(starts.back()), comm.sum_below(mine), comm.sum_below(starts.back()), rows};
  require_room_in_format(path, share.shape);
  draft_.write([&] { writer_ = create_matrix<T>(comm, path, draft_.name(), share, provenance); });
}

template <Scalar T>
void MatrixOutput<T>::append(const GlobalCsr& rows) {
  draft_.write([&] { collectively(comm_, [&] { writer_->append(rows); }); });
}

template <Scalar T>
void MatrixOutput<T>::finish(const DraftCheck& check) {
  draft_.write([&] { writer_->close(); });
  if (check) check(draft_.name());
  draft_.put_in_place();
}

DSPMV_INSTANTIATE_CLASS(MatrixOutput);
DSPMV_INSTANTIATE(write_dense);
DSPMV_INSTANTIATE(write_vector);

}  // namespace dspmv
