#include "io/sources/open.hpp"

#include "core/text.hpp"
#include "io/generators/generators.hpp"
#include "io/hdf5/matrices.hpp"
#include "io/packed/binary.hpp"
#include "io/packed/numpy.hpp"
#include "io/packed/petsc.hpp"
#include "io/sources/views.hpp"
#include "io/text/lines.hpp"
#include "io/text/matrix_market.hpp"
#include "io/text/record.hpp"

namespace dspmv {
namespace {

/// Other text, such as a list of entries, is refused for the banner that it lacks.
void require_column(const InputFile& file) {
  const SharedBytes text = file.open();
  LineReader lines(*text, {0, text->size()});
  Words words(lines.next_record(matrix_market::column_comment_marks).value_or(""));
  if (parse_real(words.next()) && Record::ends_line(words.next())) return;
  const std::string head = text->text(0, 100);
  throw bad_input(
      "{}, line 1: expected a banner such as '%%MatrixMarket matrix coordinate real general', but found {}. {}. "
      "For a list of edges, see examples.md in the manual",
      text->name(), excerpt(head.substr(0, head.find_first_of("\r\n"))), formats_read);
}

std::unique_ptr<MatrixSource> open_file(const Comm& comm, const InputFile& file, Role role, StoredType stored) {
  switch (file.kind) {
    case FileKind::matrix_market:
      return matrix_market::open_matrix(comm, file, role);
    case FileKind::text:
      if (role == Role::matrix) on_root(comm, [&] { require_column(file); });
      return matrix_market::open_column(comm, file, role);
    case FileKind::hdf5:
      return hdf5::open_matrix(comm, file, role);
    case FileKind::npy:
      return collectively(comm, [&] { return numpy::open_dense(file, role); });
    case FileKind::npz:
      return collectively(comm, [&] { return numpy::open_sparse(file); });
    case FileKind::petsc:
      return petsc::open_matrix(comm, file, role, stored);
    case FileKind::binary:
      break;
  }
  return binary::open_matrix(comm, file, role, stored);
}

std::unique_ptr<MatrixSource> open_any(const Comm& comm, const std::string& name, std::uint64_t seed, Role role,
                                       StoredType stored) {
  if (!gen::is_generated(name)) return open_file(comm, recognize(comm, name), role, stored);
  return collectively(comm, [&] {
    gen::Recipe recipe(name, seed);
    if (recipe.kind() != "tile") return gen::generate(recipe);
    const InputFile block = recognize(Comm::self(), recipe.argument());
    return gen::tile(recipe, *open_file(Comm::self(), block, Role::matrix, stored));
  });
}

}  // namespace

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const std::string& name, std::uint64_t seed, Role role,
                                          StoredType stored) {
  if (role == Role::vector) return open_vectors(comm, name, seed, 1, stored);
  return open_any(comm, name, seed, role, stored);
}

std::unique_ptr<MatrixSource> open_vectors(const Comm& comm, const std::string& name, std::uint64_t seed, int most,
                                           StoredType stored, std::string_view advice) {
  std::unique_ptr<MatrixSource> source = open_any(comm, name, seed, Role::vector, stored);
  const auto [rows, cols] = source->shape();
  if (rows == 1 && cols != 1) return transposed(std::move(source));
  if (cols >= 1 && cols <= most) return source;
  const std::string rule = most == 1 ? "a vector must have one column or one row"
                                     : fmt::format("a block of vectors has 1 to {} columns", most);
  throw SharedError(bad_input("{}: {}, but this is {} x {}. {}", source->name(), rule, rows, cols, advice));
}

Field stored_field(const Comm& comm, const std::string& name, Role role, StoredType stored) {
  if (gen::is_generated(name)) return open_any(comm, name, 0, role, stored)->field();
  const InputFile file = recognize(comm, name);
  if (file.kind == FileKind::text) return Field::real;
  if (file.kind != FileKind::matrix_market) return open_file(comm, file, role, stored)->field();
  return collectively(comm, [&] { return matrix_market::field_of(file); });
}

StoredFit fit_of(const Comm& comm, const std::string& name, Role role, StoredType stored) {
  const std::optional<std::string> tile = gen::tiled_file(name);
  if (gen::is_generated(name) && !tile) return StoredFit::needless;
  const InputFile file = recognize(comm, tile.value_or(name));
  if (file.kind != FileKind::binary && file.kind != FileKind::petsc) return StoredFit::needless;
  if (tile) role = Role::matrix;
  const PackedValues values = file.kind == FileKind::petsc ? petsc::find_values(comm, file, role, stored)
                                                           : binary::find_values(comm, file, role);
  return values.fit(stored) ? StoredFit::fit : StoredFit::misfit;
}

std::string file_behind(const std::string& name) {
  return path_in(gen::tiled_file(name).value_or(name));
}

}  // namespace dspmv
