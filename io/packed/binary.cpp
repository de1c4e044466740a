#include "io/packed/binary.hpp"

#include "io/packed/petsc.hpp"
#include "io/sources/layouts.hpp"

namespace dspmv::binary {
namespace {

constexpr NumberType word{NumberType::Kind::integer, 4, std::endian::little};
constexpr NumberType long_word{NumberType::Kind::integer, 8, std::endian::little};
constexpr Count matrix_header_bytes = 3 * word.bytes + long_word.bytes;
constexpr Count vector_header_bytes = 2 * word.bytes;

bool has_header(Role role, const Bytes& file) {
  return file.size() >= (role == Role::vector ? vector_header_bytes : matrix_header_bytes);
}

/// The file's header, read as that of a matrix or of a vector.
struct Reading {
  Role role = Role::matrix;
  Index id = 0;
  Shape shape;
  Count entries = 0;
  PackedValues values{};
  bool fits = false;  ///< Whether values of some width fill the rest of the file.
};

Reading read_as(Role role, const SharedBytes& file) {
  const auto number = [&](Count offset, NumberType type) { return packed_array(file, offset, 1, type)->at<Index>(0); };
  const bool is_vector = role == Role::vector;
  if (!has_header(role, *file)) return {};
  const Shape shape{number(word.bytes, word), is_vector ? 1 : number(2 * word.bytes, word)};
  Reading reading{role, number(0, word), shape, is_vector ? shape.rows : number(3 * word.bytes, long_word)};
  if (std::min({shape.rows, shape.cols, reading.entries}) < 0 || reading.entries > file->size()) return reading;
  const Count offset =
      is_vector ? vector_header_bytes : matrix_header_bytes + (shape.rows + reading.entries) * word.bytes;
  for (const Count bytes : {size_of<float>, size_of<double>, size_of<Complex<double>>}) {
    reading.values = {offset, reading.entries, bytes, word.order, !is_vector};
    reading.fits = offset + reading.entries * bytes == file->size();
    if (reading.fits) break;
  }
  return reading;
}

Error misfit(Role role, const SharedBytes& file) {
  const Reading header = read_as(role, file);
  std::string cause = role == Role::vector ? fmt::format("As a binary vector it would have {} values", header.entries)
                                           : fmt::format("As binary CSR it would be {} x {} with {} entries",
                                                         header.shape.rows, header.shape.cols, header.entries);
  cause += fmt::format(", which does not fit its {} bytes", file->size());
  if (!has_header(role, *file)) cause = fmt::format("Its {} bytes are too few for a header", file->size());
  return bad_input("{}: is cut short, or in an unknown format. {}. {}", file->name(), cause, formats_read);
}

/// A file may fit both ways, and a cut matrix may fit as a vector. So it takes its id to be read as the other kind.
Reading read_header(Role role, const SharedBytes& file) {
  Reading other = read_as(role == Role::vector ? Role::matrix : Role::vector, file);
  const bool has_other_id = other.id == (role == Role::vector ? petsc::matrix_id : petsc::vector_id);
  if (other.fits && has_other_id) return other;
  Reading wanted = read_as(role, file);
  if (wanted.fits) return wanted;
  throw misfit(has_other_id ? other.role : role, file);
}

/// Collective.
std::unique_ptr<MatrixSource> source_of(const Comm& comm, const SharedBytes& file, const Reading& header, Role role,
                                        StoredType stored) {
  const SharedArray values = collectively(comm, [&] { return open_values(file, header.values, stored); });
  if (header.role == Role::vector) {
    return collectively(comm, [&] { return dense_matrix(values, header.shape, Major::rows, role); });
  }
  const SharedArray pointers = pointers_from(comm, packed_array(file, matrix_header_bytes, header.shape.rows, word));
  return collectively(comm, [&] {
    require_total(*pointers, header.entries);
    const Count columns = matrix_header_bytes + header.shape.rows * word.bytes;
    return compressed_matrix(file->name(), header.shape,
                             {Major::rows, pointers, packed_array(file, columns, header.entries, word), values});
  });
}

}  // namespace

PackedValues find_values(const Comm& comm, const InputFile& file, Role role) {
  const SharedBytes bytes = collectively(comm, [&] { return file.open_as_stored(); });
  return collectively(comm, [&] { return read_header(role, bytes).values; });
}

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role, StoredType stored) {
  const SharedBytes bytes = collectively(comm, [&] { return file.open_as_stored(); });
  const Reading header = collectively(comm, [&] { return read_header(role, bytes); });
  if (!header.values.fit(stored)) on_root(comm, [&] { require_plausible(*bytes, header.values, stored); });
  std::unique_ptr<MatrixSource> source = source_of(comm, bytes, header, role, stored);
  source->caveat = caveat_on(header.values, stored);
  return source;
}

PackedHeader matrix_header(Shape shape, Count entries) {
  constexpr Count low_word = Count{1} << 32U;
  return {{petsc::matrix_id, shape.rows, shape.cols, entries % low_word, entries / low_word}, word};
}

PackedHeader vector_header(Count length) {
  return {{petsc::vector_id, length}, word};
}

}  // namespace dspmv::binary
