#include "io/hdf5/library.hpp"

#include <array>

#include <hdf5.h>

#include "core/text.hpp"

namespace dspmv::hdf5 {

static_assert(std::same_as<hid_t, std::int64_t>);

std::unique_lock<std::recursive_mutex> lock_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // The library's own printing would come from every rank. Some builds have a setting for each thread.
  if (thread_local bool is_silent = false; !std::exchange(is_silent, true)) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

Id::~Id() {
  if (id_ < 0) return;
  const auto lock = lock_library();
  H5Idec_ref(id_);
}

std::string library_version() {
  const auto lock = lock_library();
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

bool is_hdf5(const std::string& path) {
  const auto lock = lock_library();
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::string innermost_cause() {
  std::string cause = "HDF5 gives no cause";
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause);
  return printable(cause);
}

std::int64_t readable(std::int64_t result, std::string_view name) {
  if (result >= 0) return result;
  const std::string cause = innermost_cause();
  throw bad_input("{}: cannot be read: {}{}", name, cause,
                  cause.starts_with("bad version") ? "; it is damaged, or needs a newer HDF5 than " H5_VERSION : "");
}

Id parallel_access(const Comm& comm) {
  const auto lock = lock_library();
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_mpio(access.get(), comm.handle(), MPI_INFO_NULL);
  return access;
}

template <typename T>
hid_t native_type() {
  if constexpr (std::floating_point<T>) {
    return std::same_as<T, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  } else {
    return std::same_as<T, Index> ? H5T_NATIVE_INT64 : H5T_NATIVE_INT32;
  }
}

template hid_t native_type<float>();
template hid_t native_type<double>();
template hid_t native_type<LocalIndex>();
template hid_t native_type<Index>();

Id line_of(Count size) {
  const hsize_t extent = size;
  return Id(H5Screate_simple(1, &extent, nullptr));
}

Id part_of(const Id& dataset, Range rows, Range columns) {
  const std::array first{static_cast<hsize_t>(rows.begin), static_cast<hsize_t>(columns.begin)};
  const std::array size{static_cast<hsize_t>(rows.size()), static_cast<hsize_t>(columns.size())};
  Id space(H5Dget_space(dataset.get()));
  H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, first.data(), nullptr, size.data(), nullptr);
  return space;
}

}  // namespace dspmv::hdf5
