#include "io/open.hpp"

#include "io/binary.hpp"
#include "io/binsparse.hpp"
#include "io/generators/generators.hpp"
#include "io/matrix_market.hpp"

namespace dspmv {
namespace {

std::unique_ptr<MatrixSource> open_file(const Comm& comm, const std::string& name) {
  const InputFile file = recognize(comm, name);
  if (file.kind == FileKind::matrix_market) return matrix_market::open_matrix(comm, file);
  if (file.kind == FileKind::hdf5) return binsparse::open_matrix(comm, file);
  return binary::open_matrix(comm, file);
}

}  // namespace

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const std::string& name, std::uint64_t seed) {
  if (!gen::is_generated(name)) return open_file(comm, name);
  return collectively(comm, [&] {
    gen::Recipe recipe(name, seed);
    if (recipe.kind() != "tile") return gen::generate(recipe);
    return gen::tile(recipe, *open_file(Comm::self(), recipe.argument()));
  });
}

std::string file_behind(const std::string& name) {
  return path_in(gen::tiled_file(name).value_or(name));
}

}  // namespace dspmv
