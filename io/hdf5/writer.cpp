#include "io/hdf5/writer.hpp"

#include <array>

#include <hdf5.h>

namespace dspmv::hdf5 {
namespace {

/// Passes on what a call returned, unless that means failure.
template <typename Result>
Result written(Result result, std::string_view name) {
  if (result < 0) throw failure("{}: writing failed: {}", name, innermost_cause());
  return result;
}

Id create_file(const Comm& comm, const std::string& path, const MpiName& name, const FileStyle& style) {
  const auto lock = lock_library();
  const Id creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_userblock(creation.get(), style.user_block);
  const Id access = parallel_access(comm);
  if (style.is_lasting) H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V18);
  return collectively(
      comm, [&] { return Id(written(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation.get(), access.get()), path)); });
}

/// Of fixed length, which needs no heap and so is safe to write from all ranks at once.
Id text_type(std::size_t bytes, H5T_cset_t characters) {
  const auto lock = lock_library();
  Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.get(), bytes);
  H5Tset_cset(type.get(), characters);
  return type;
}

}  // namespace

NewFile::NewFile(const Comm& comm, std::string path, const std::string& provenance, FileStyle style)
    : comm_(comm), path_(std::move(path)), name_(path_), style_(style), id_(create_file(comm, path_, name_, style)) {
  add_attribute("dspmv", provenance);
}

template <typename T>
Id NewFile::type_of() const {
  const auto lock = lock_library();
  if constexpr (std::same_as<T, std::uint64_t>) {
    return Id(H5Tcopy(H5T_NATIVE_UINT64));
  } else if constexpr (Arithmetic<T>) {
    return Id(H5Tcopy(native_type<T>()));
  } else {
    Id compound(H5Tcreate(H5T_COMPOUND, sizeof(T)));
    H5Tinsert(compound.get(), style_.real_name, 0, native_type<Real<T>>());
    H5Tinsert(compound.get(), style_.imaginary_name, sizeof(Real<T>), native_type<Real<T>>());
    return compound;
  }
}

void NewFile::attach(const std::string& object, const char* name, const Id& type, const void* value) {
  const auto lock = lock_library();
  collectively(comm_, [&] {
    const hid_t owner = object.empty() ? id_.get() : objects_.at(object).get();
    const Id scalar(H5Screate(H5S_SCALAR));
    const Id attribute(written(H5Acreate2(owner, name, type.get(), scalar.get(), H5P_DEFAULT, H5P_DEFAULT), path_));
    written(H5Awrite(attribute.get(), type.get(), value), path_);
  });
}

void NewFile::add_attribute(const char* name, const std::string& text) {
  attach("", name, text_type(text.size() + 1, H5T_CSET_UTF8), text.c_str());
}

void NewFile::add_word(const std::string& object, const char* name, std::string_view word) {
  attach(object, name, text_type(word.size(), H5T_CSET_ASCII), std::as_bytes(std::span(word)).data());
}

void NewFile::add_number(const std::string& object, const char* name, std::uint64_t number) {
  attach(object, name, type_of<std::uint64_t>(), &number);
}

void NewFile::add_group(const std::string& name) {
  const auto lock = lock_library();
  collectively(comm_, [&] {
    const hid_t group = H5Gcreate2(id_.get(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    objects_.emplace(name, Id(written(group, path_)));
  });
}

void NewFile::create(const std::string& name, const Id& type, Count size, std::optional<Count> cols) {
  const auto lock = lock_library();
  collectively(comm_, [&] {
    const std::array extents{static_cast<hsize_t>(size), static_cast<hsize_t>(cols.value_or(1))};
    const Id space(H5Screate_simple(cols ? 2 : 1, extents.data(), nullptr));
    const hid_t dataset =
        H5Dcreate2(id_.get(), name.c_str(), type.get(), space.get(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    objects_.emplace(name, Id(written(dataset, path_)));
  });
}

template <Scalar T>
void NewFile::add_array(const std::string& name, const ArrayStretch<T>& array) {
  const Count first = comm_.sum_below(array.rows());
  add_dataset<T>(name, comm_.sum(array.rows()), array.is_list ? std::nullopt : std::optional(array.cols()));
  if (array.is_list) {
    collectively(comm_, [&] { write(name, first, array.columns.front()); });
    return;
  }
  collectively(comm_, [&] {
    const Count batch = ceil_div(Count{1} << 21U, array.cols());
    std::vector<T> elements;
    for (Count at = 0; at < array.rows(); at += batch) {
      const Range rows{at, std::min(at + batch, array.rows())};
      elements.clear();
      reserve_large(elements, rows.size() * array.cols());
      for (Index row = rows.begin; row < rows.end; ++row) {
        for (const std::span<const T> column : array.columns) elements.push_back(column[row]);
      }
      write_patch(name, type_of<T>(), rows.shifted(first), {0, array.cols()}, elements.data());
    }
  });
}

void NewFile::write_line(const std::string& name, const Id& type, Count first, std::span<const std::byte> bytes,
                         std::optional<Index> row) const {
  const auto lock = lock_library();
  constexpr Count longest = Count{1} << 26U;  // the counts of MPI-IO are int
  const auto element_bytes = static_cast<Count>(H5Tget_size(type.get()));
  const Count size = std::ssize(bytes) / element_bytes;
  for (Count at = 0; at < size; at += longest) {
    const Range part = Range{at, std::min(at + longest, size)}.shifted(first);
    write_patch(name, type, row ? Range{*row, *row + 1} : part, row ? part : Range{0, 1}, &bytes[at * element_bytes]);
  }
}

void NewFile::write_patch(const std::string& name, const Id& type, Range rows, Range columns,
                          const void* elements) const {
  const auto lock = lock_library();
  const Id& dataset = objects_.at(name);
  written(H5Dwrite(dataset.get(), type.get(), line_of(rows.size() * columns.size()).get(),
                   part_of(dataset, rows, columns).get(), H5P_DEFAULT, elements),
          path_);
}

void NewFile::close() {
  const auto lock = lock_library();
  objects_.clear();
  if (style_.is_lasting) collectively(comm_, [&] { written(H5Fflush(id_.get(), H5F_SCOPE_LOCAL), path_); });
  collectively(comm_, [&] { written(H5Fclose(id_.release()), path_); });
}

#define DSPMV_ARRAYS_OF(T, unused)         \
  template Id NewFile::type_of<T>() const; \
  template void NewFile::add_array(const std::string&, const ArrayStretch<T>&);
DSPMV_FOR_EACH_SCALAR(DSPMV_ARRAYS_OF, )
template Id NewFile::type_of<LocalIndex>() const;
template Id NewFile::type_of<Index>() const;
template Id NewFile::type_of<std::uint64_t>() const;

}  // namespace dspmv::hdf5
