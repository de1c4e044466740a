#include "io/output/output.hpp"

#include "io/hdf5/binsparse_writer.hpp"
#include "io/hdf5/matlab_writer.hpp"
#include "io/packed/binary.hpp"
#include "io/packed/numpy_writer.hpp"
#include "io/packed/petsc.hpp"
#include "io/text/matrix_market_writer.hpp"

namespace dspmv {
namespace {

/// Roughly.
double bytes_in(const std::string& path, Count entries, Count packed_bytes) {
  return static_cast<double>(entries * packed_bytes) * (result_format(path) == ResultFormat::matrix_market ? 3 : 1);
}

/// Collective. `for_each_array(visit)` shows the name and the ArrayStretch of each.
void write_named_arrays(const Comm& comm, ResultFormat format, const std::string& draft, const Provenance& provenance,
                        const auto& for_each_array) {
  const auto write_all = [&](auto&& file) {
    for_each_array([&](const std::string& name, const auto& array) { file.add_array(name, array); });
    file.close();
  };
  if (format == ResultFormat::hdf5) {
    write_all(hdf5::NewFile(comm, draft, provenance.json));
  } else if (format == ResultFormat::matlab) {
    write_all(matlab::NewFile(comm, draft, provenance.json));
  } else {
    write_all(numpy::NewArchive(comm, draft));
  }
}

/// Collective. A format that has no names takes only the `first` of the arrays.
template <Scalar T>
void write_arrays(const Comm& comm, ResultFormat format, const std::string& draft, const Provenance& provenance,
                  const ArrayStretch<T>& first, const auto& for_each_array) {
  if (format == ResultFormat::hdf5 || format == ResultFormat::matlab || format == ResultFormat::npz) {
    write_named_arrays(comm, format, draft, provenance, for_each_array);
  } else if (format == ResultFormat::npy) {
    numpy::write_array(comm, draft, first);
  } else if (format == ResultFormat::matrix_market) {
    matrix_market::write_array(comm, draft, first, provenance.remarks);
  } else {
    const auto header = format == ResultFormat::petsc ? petsc::vector_header : binary::vector_header;
    write_packed_vector(comm, draft, header(comm.sum(first.rows())), first.columns.front());
  }
}

template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_matrix(const Comm& comm, ResultFormat format, const std::string& draft,
                                                  const RowShare<Wide<T>>& share, const Provenance& provenance) {
  switch (format) {
    case ResultFormat::hdf5:
      return binsparse::create_matrix<T>(comm, draft, share, provenance.json);
    case ResultFormat::matlab:
      return matlab::create_matrix(comm, draft, share, provenance.json);
    case ResultFormat::npz:
      return numpy::create_matrix<T>(comm, draft, share);
    case ResultFormat::matrix_market:
      return matrix_market::create_matrix(comm, draft, share, provenance.remarks);
    default:
      const auto header = format == ResultFormat::petsc ? petsc::matrix_header : binary::matrix_header;
      return create_packed_matrix<T>(comm, draft, header(share.shape, share.entries), share);
  }
}

}  // namespace

template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const Provenance& provenance, const DraftCheck& check) {
  const Count length = comm.sum(std::ssize(stretch));
  require_room_in_format(path, {length, 1}, scalar_field<T>);
  AtomicFile draft(comm, path, bytes_in(path, length, size_of<T>));
  const ArrayStretch array(stretch);
  draft.write([&] {
    write_arrays(comm, result_format(path), draft.name(), provenance, array,
                 [&](const auto& visit) { visit(name, array); });
  });
  if (check) check(draft.name());
  draft.put_in_place();
}

template <Scalar T>
void write_dense(const Comm& comm, const std::string& path, const DenseResults<T>& results,
                 const Provenance& provenance) {
  Count elements = 0;
  for (const auto& table : results.tables) elements += std::ssize(*table.stretch) * std::ssize(table.stretch->front());
  const auto for_each_array = [&](const auto& visit) {
    for (const auto& table : results.tables) visit(table.name, ArrayStretch(*table.stretch));
    for (const auto& list : results.lists) {
      std::visit([&](const auto& stretch) { visit(list.name, ArrayStretch(std::span(stretch))); }, list.stretch);
    }
  };
  replace_file(comm, path, bytes_in(path, comm.sum(elements), size_of<T>), [&](const std::string& draft) {
    write_arrays(comm, result_format(path), draft, provenance, ArrayStretch(*results.tables.front().stretch),
                 for_each_array);
  });
}

template <Scalar T>
MatrixOutput<T>::MatrixOutput(const Comm& comm, const std::string& path, Index cols, std::span<const Count> starts,
                              const Provenance& provenance, const GlobalCsr<Wide<T>>* rows)
    : comm_(comm), draft_(comm, path, bytes_in(path, comm.sum(starts.back()), entry_bytes<T>)) {
  const Count my_rows = std::ssize(starts) - 1;
  const RowShare<Wide<T>> share{.shape = {comm.sum(my_rows), cols},
                                .entries = comm.sum(starts.back()),
                                .first_row = comm.sum_below(my_rows),
                                .first_entry = comm.sum_below(starts.back()),
                                .own_entries = starts.back(),
                                .rows = rows};
  const ResultFormat format = result_format(path);
  require_room_in_format(path, share.shape, scalar_field<T>);
  if (format == ResultFormat::matlab) matlab::require_room_to_transpose(comm, path, share);
  draft_.write([&] { writer_ = create_matrix<T>(comm, format, draft_.name(), share, provenance); });
}

template <Scalar T>
void MatrixOutput<T>::append(const GlobalCsr<Wide<T>>& rows) {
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
