#include "io/hdf5/writer.hpp"

#include <hdf5.h>

namespace dspmv::hdf5 {
namespace {

/// Passes on what a call returned, unless that means failure.
template <typename Result>
Result written(Result result, std::string_view name) {
  if (result < 0) throw failure("{}: writing failed: {}", name, innermost_cause());
  return result;
}

Id create_file(const Comm& comm, const std::string& path, const MpiName& name, Durability durability) {
  const auto lock = lock_library();
  const Id access = parallel_access(comm);
  if (durability == Durability::lasting) H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V18);
  return collectively(
      comm, [&] { return Id(written(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()), path)); });
}

}  // namespace

NewFile::NewFile(const Comm& comm, std::string path, const std::string& provenance, Durability durability)
    : comm_(comm),
      path_(std::move(path)),
      name_(path_),
      durability_(durability),
      id_(create_file(comm, path_, name_, durability)) {
  add_attribute("dspmv", provenance);
}

/// Of fixed length, which needs no heap and so is safe to write from all ranks at once.
void NewFile::add_attribute(const char* name, const std::string& text) {
  const auto lock = lock_library();
  collectively(comm_, [&] {
    const Id type(H5Tcopy(H5T_C_S1));
    H5Tset_size(type.get(), text.size() + 1);
    H5Tset_cset(type.get(), H5T_CSET_UTF8);
    const Id scalar(H5Screate(H5S_SCALAR));
    const Id attribute(written(H5Acreate2(id_.get(), name, type.get(), scalar.get(), H5P_DEFAULT, H5P_DEFAULT), path_));
    written(H5Awrite(attribute.get(), type.get(), text.c_str()), path_);
  });
}

void NewFile::create(const std::string& name, std::int64_t type, const Id& space) {
  collectively(comm_, [&] {
    const hid_t dataset = H5Dcreate2(id_.get(), name.c_str(), type, space.get(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    datasets_.emplace(name, Id(written(dataset, path_)));
  });
}

template <typename Stored>
void NewFile::add_dataset(const std::string& name, Count size) {
  const auto lock = lock_library();
  create(name, native_type<Stored>(), line_of(size));
}

template <Scalar T>
void NewFile::add_table(const std::string& name, const HostColumns<T>& stretch) {
  const auto lock = lock_library();
  const Count mine = std::ssize(stretch.front());
  const Count first = comm_.sum_below(mine);
  const std::array<hsize_t, 2> extents{static_cast<hsize_t>(comm_.sum(mine)), stretch.size()};
  create(name, native_type<T>(), Id(H5Screate_simple(2, extents.data(), nullptr)));
  collectively(comm_, [&] {
    const Id& dataset = datasets_.at(name);
    const Count batch = ceil_div(Count{1} << 21U, std::ssize(stretch));
    for (Count at = 0; at < mine; at += batch) {
      const Range rows{at, std::min(at + batch, mine)};
      const std::vector<T> elements = interleaved<T>(stretch, rows);
      written(
          H5Dwrite(dataset.get(), native_type<T>(), line_of(std::ssize(elements)).get(),
                   part_of(dataset, rows.shifted(first), {0, std::ssize(stretch)}).get(), H5P_DEFAULT, elements.data()),
          path_);
    }
  });
}

template <Scalar T>
void NewFile::add_list(const std::string& name, std::span<const T> stretch) {
  const Count first = comm_.sum_below(std::ssize(stretch));
  add_dataset<T>(name, comm_.sum(std::ssize(stretch)));
  collectively(comm_, [&] { write(name, first, stretch); });
}

template <typename T>
void NewFile::write(const std::string& name, Count first, std::span<const T> elements) const {
  const auto lock = lock_library();
  constexpr Count longest = Count{1} << 26U;  // the counts of MPI-IO are int
  const Id& dataset = datasets_.at(name);
  for (Count at = 0; at < std::ssize(elements); at += longest) {
    const Range part{at, std::min(at + longest, std::ssize(elements))};
    written(H5Dwrite(dataset.get(), native_type<T>(), line_of(part.size()).get(),
                     part_of(dataset, part.shifted(first)).get(), H5P_DEFAULT, &elements[at]),
            path_);
  }
}

void NewFile::close() {
  const auto lock = lock_library();
  datasets_.clear();
  if (durability_ == Durability::lasting) {
    collectively(comm_, [&] { written(H5Fflush(id_.get(), H5F_SCOPE_LOCAL), path_); });
  }
  collectively(comm_, [&] { written(H5Fclose(id_.release()), path_); });
}

#define DSPMV_DATASETS_OF(T, unused)                                \
  template void NewFile::add_dataset<T>(const std::string&, Count); \
  template void NewFile::write(const std::string&, Count, std::span<const T>) const;
DSPMV_FOR_EACH_SCALAR(DSPMV_DATASETS_OF, )
DSPMV_DATASETS_OF(LocalIndex, )
DSPMV_DATASETS_OF(Index, )

template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const std::string& provenance) {
  NewFile file(comm, path, provenance);
  file.add_list(name, stretch);
  file.close();
}

template <Scalar T>
void write_dense(const Comm& comm, const std::string& path, const DenseResults<T>& results,
                 const std::string& provenance) {
  NewFile file(comm, path, provenance);
  for (const auto& [name, stretch] : results.tables) file.add_table(name, *stretch);
  for (const auto& [name, stretch] : results.lists) file.add_list<double>(name, stretch);
  file.close();
}

DSPMV_INSTANTIATE(write_dense);
DSPMV_INSTANTIATE(write_vector);

}  // namespace dspmv::hdf5
