#include "io/hdf5/read_driver.hpp"

#include <filesystem>

#include <hdf5.h>

#include "io/sources/bytes.hpp"

namespace dspmv::hdf5 {
namespace {

thread_local Range* wanted_place = nullptr;

struct OpenFile : H5FD_t {
  SharedBytes bytes;
  haddr_t end_of_addresses = 0;
};

OpenFile& file_of(const H5FD_t* file) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it serves HDF5's getters and setters alike
  return *static_cast<OpenFile*>(const_cast<H5FD_t*>(file));
}

/// No exception may pass through HDF5, so it becomes the innermost cause of the call's failure.
herr_t as_status(const std::function<void()>& work) {
  const std::optional<Error> error = error_of(work);
  if (error) H5Epush2(H5E_DEFAULT, __FILE__, "", __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s", error->what());
  return error ? -1 : 0;
}

H5FD_t* open_file(const char* path, unsigned /*flags*/, hid_t /*access*/, haddr_t /*largest*/) {
  OpenFile* file = nullptr;
  as_status([&] {
    file = new OpenFile{{}, file_bytes(path, {0, static_cast<Count>(std::filesystem::file_size(path))}, path)};
  });
  return file;
}

herr_t read_file(H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t address, std::size_t size, void* buffer) {
  const auto offset = static_cast<Count>(address);
  if (kind == H5FD_MEM_DRAW && wanted_place != nullptr) {
    *wanted_place = {offset, offset + static_cast<Count>(size)};
    return 0;
  }
  return as_status([&] {
    const std::span out(static_cast<std::byte*>(buffer), size);
    // HDF5 reads its records with some bytes to spare, which may lie past the end.
    std::ranges::fill(out.subspan(file_of(file).bytes->read_some(offset, out)), std::byte{0});
  });
}

hid_t register_driver() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 400;  // from the range for private use
#endif
  driver.name = "dspmv";
  driver.maxaddr = std::numeric_limits<Count>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open_file;
  driver.close = [](H5FD_t* file) { return as_status([&] { delete &file_of(file); }); };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*kind*/) { return file_of(file).end_of_addresses; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t end) {
    file_of(file).end_of_addresses = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t /*kind*/) -> haddr_t { return file_of(file).bytes->size(); };
  driver.read = read_file;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
  return H5FDregister(&driver);
}

}  // namespace

Id reading_access() {
  static const hid_t driver = register_driver();
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_driver(access.get(), driver, nullptr);
  return access;
}

Range locate_raw_data(const std::function<void()>& read) {
  Range place;
  wanted_place = &place;
  const std::optional<Error> error = error_of(read);
  wanted_place = nullptr;
  if (error) throw Error(*error);
  return place;
}

}  // namespace dspmv::hdf5
