#include "io/hdf5.hpp"

#include <hdf5.h>

namespace dspmv::hdf5 {
namespace {

static_assert(std::same_as<hid_t, std::int64_t>);

/// The library's own printing would come from every rank.
void silence_library() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string innermost_cause() {
  std::string cause = "HDF5 gives no cause";
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause);
  return cause;
}

/// Passes on what a call returned, unless that means failure.
template <typename Result>
Result readable(Result result, std::string_view name) {
  if (result < 0) throw bad_input("{}: cannot be read: {}", name, innermost_cause());
  return result;
}

template <typename Result>
Result written(Result result, std::string_view name) {
  if (result < 0) throw failure("{}: writing failed: {}", name, innermost_cause());
  return result;
}

template <typename T>
hid_t native_type() {
  if constexpr (std::same_as<T, Index>) return H5T_NATIVE_INT64;
  if constexpr (std::same_as<T, LocalIndex>) return H5T_NATIVE_INT32;
  return std::same_as<T, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

Id parallel_access(const Comm& comm) {
  silence_library();
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_mpio(access.get(), comm.handle(), MPI_INFO_NULL);
  return access;
}

Id line_of(hsize_t size) {
  return Id(H5Screate_simple(1, &size, nullptr));
}

Id stretch_of(hid_t dataset, hsize_t first, hsize_t size) {
  Id space(H5Dget_space(dataset));
  H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, &first, nullptr, &size, nullptr);
  return space;
}

Id open_file(const Comm& comm, const std::string& path) {
  const Id access = parallel_access(comm);
  return collectively(comm, [&] { return Id(readable(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.get()), path)); });
}

Id create_file(const Comm& comm, const std::string& path) {
  const Id access = parallel_access(comm);
  return collectively(
      comm, [&] { return Id(written(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()), path)); });
}

}  // namespace

bool is_hdf5(const std::string& path) {
  silence_library();
  return H5Fis_hdf5(path.c_str()) > 0;
}

Id::~Id() {
  if (id_ >= 0) H5Idec_ref(id_);
}

Dataset::Dataset(Id id, std::string name) : id_(std::move(id)), name_(std::move(name)) {
  const Id space(readable(H5Dget_space(id_.get()), name_));
  if (const int dimensions = H5Sget_simple_extent_ndims(space.get()); dimensions != 1) {
    throw bad_input("{}: has {} dimensions, and must have one", name_, dimensions);
  }
  size_ = readable(H5Sget_simple_extent_npoints(space.get()), name_);
  const H5T_class_t kind = H5Tget_class(Id(readable(H5Dget_type(id_.get()), name_)).get());
  holds_integers_ = kind == H5T_INTEGER || kind == H5T_ENUM;  // h5py writes Booleans as an enumeration
  if (!holds_integers_ && kind != H5T_FLOAT) {
    throw bad_input("{}: holds neither integers nor real numbers; complex values are not supported", name_);
  }
  if (H5Pall_filters_avail(Id(H5Dget_create_plist(id_.get())).get()) == 0) {
    throw bad_input("{}: is compressed with a filter that this HDF5 lacks, such as LZF; save it with gzip", name_);
  }
}

template <typename T>
void Dataset::read(Count first, std::span<T> out) const {
  if (out.empty()) return;
  const Id in_memory = line_of(out.size());
  const Id in_file = stretch_of(id_.get(), first, out.size());
  readable(H5Dread(id_.get(), native_type<T>(), in_memory.get(), in_file.get(), H5P_DEFAULT, out.data()), name_);
}

template void Dataset::read(Count, std::span<Index>) const;
template void Dataset::read(Count, std::span<double>) const;

File::File(const Comm& comm, const std::string& path) : path_(path), id_(open_file(comm, path)) {}

bool File::has(const std::string& object) const {
  return H5Oexists_by_name(id_.get(), object.c_str(), H5P_DEFAULT) > 0;
}

Dataset File::dataset(const std::string& object) const {
  const std::string name = path_ + ":" + object;
  if (!has(object)) throw bad_input("{}: there is no such dataset", name);
  return {Id(readable(H5Dopen2(id_.get(), object.c_str(), H5P_DEFAULT), name)), name};
}

std::optional<std::string> File::text_attribute(const std::string& object, const std::string& name) const {
  if (H5Aexists_by_name(id_.get(), object.c_str(), name.c_str(), H5P_DEFAULT) <= 0) return std::nullopt;
  const std::string where = fmt::format("{}:{}, attribute {}", path_, object, name);
  const Id attribute(
      readable(H5Aopen_by_name(id_.get(), object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), where));
  const Id type(readable(H5Aget_type(attribute.get()), where));
  if (H5Tget_class(type.get()) != H5T_STRING ||
      H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute.get())).get()) != 1) {
    throw bad_input("{}: must be one string", where);
  }
  if (H5Tis_variable_str(type.get()) > 0) {
    char* raw = nullptr;
    readable(H5Aread(attribute.get(), type.get(), static_cast<void*>(&raw)), where);
    const std::unique_ptr<char, decltype(&H5free_memory)> text(raw, H5free_memory);
    return text ? text.get() : "";
  }
  std::string text(H5Tget_size(type.get()), '\0');
  readable(H5Aread(attribute.get(), type.get(), text.data()), where);
  return text.substr(0, text.find('\0'));
}

std::vector<std::string> File::top_level() const {
  std::vector<std::string> paths;
  const auto collect = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  readable(H5Literate(id_.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &paths), path_);
  return paths;
}

NewFile::NewFile(const Comm& comm, std::string path, const std::string& provenance)
    : comm_(comm), path_(std::move(path)), id_(create_file(comm, path_)) {
  add_attribute("dspmv", provenance);
}

/// Of fixed length, which needs no heap and so is safe to write from all ranks at once.
void NewFile::add_attribute(const char* name, const std::string& text) {
  collectively(comm_, [&] {
    const Id type(H5Tcopy(H5T_C_S1));
    H5Tset_size(type.get(), text.size() + 1);
    H5Tset_cset(type.get(), H5T_CSET_UTF8);
    const Id scalar(H5Screate(H5S_SCALAR));
    const Id attribute(written(H5Acreate2(id_.get(), name, type.get(), scalar.get(), H5P_DEFAULT, H5P_DEFAULT), path_));
    written(H5Awrite(attribute.get(), type.get(), text.c_str()), path_);
  });
}

template <typename Stored>
void NewFile::add_dataset(const std::string& name, Count size) {
  collectively(comm_, [&] {
    const hid_t dataset = H5Dcreate2(id_.get(), name.c_str(), native_type<Stored>(), line_of(size).get(), H5P_DEFAULT,
                                     H5P_DEFAULT, H5P_DEFAULT);
    datasets_.emplace(name, Id(written(dataset, path_)));
  });
}

template <typename T>
void NewFile::write(const std::string& name, Count first, std::span<const T> elements) const {
  if (elements.empty()) return;
  const hid_t dataset = datasets_.at(name).get();
  const Id in_memory = line_of(elements.size());
  const Id in_file = stretch_of(dataset, first, elements.size());
  written(H5Dwrite(dataset, native_type<T>(), in_memory.get(), in_file.get(), H5P_DEFAULT, elements.data()), path_);
}

void NewFile::close() {
  datasets_.clear();
  collectively(comm_, [&] { written(H5Fclose(id_.release()), path_); });
}

template void NewFile::add_dataset<float>(const std::string&, Count);
template void NewFile::add_dataset<double>(const std::string&, Count);
template void NewFile::add_dataset<LocalIndex>(const std::string&, Count);
template void NewFile::add_dataset<Index>(const std::string&, Count);
template void NewFile::write(const std::string&, Count, std::span<const double>) const;
template void NewFile::write(const std::string&, Count, std::span<const Index>) const;

std::vector<double> read_vector(const Comm& comm, const std::string& path, const std::string& object) {
  const File file(comm, path);
  return collectively(comm, [&] {
    const std::vector<std::string> candidates = object.empty() ? file.top_level() : std::vector{object};
    if (candidates.size() != 1) {
      throw bad_input("{0}: holds {1} objects; name the vector, as in {0}:/y", path, candidates.size());
    }
    const Dataset dataset = file.dataset(candidates.front());
    const Range mine = comm.share().of(dataset.size());
    std::vector<double> stretch(mine.size());
    dataset.read(mine.begin, std::span(stretch));
    return stretch;
  });
}

template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const std::string& provenance) {
  const Count first = comm.sum_below(std::ssize(stretch));
  NewFile file(comm, path, provenance);
  file.add_dataset<T>(name, comm.sum(std::ssize(stretch)));
  collectively(comm, [&] { file.write(name, first, stretch); });
  file.close();
}

template void write_vector(const Comm&, const std::string&, const std::string&, std::span<const float>,
                           const std::string&);
template void write_vector(const Comm&, const std::string&, const std::string&, std::span<const double>,
                           const std::string&);

}  // namespace dspmv::hdf5
