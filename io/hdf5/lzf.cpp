#include <hdf5.h>

extern "C" {
#include <lzf.h>
}

#include "io/hdf5/library.hpp"

namespace dspmv::hdf5 {
namespace {

/// h5py gives the bytes of a chunk as the filter's third setting. Returns how many there are, or 0 for a failure.
std::size_t decompress(unsigned /*flags*/, std::size_t setting_count, const unsigned* settings, std::size_t bytes,
                       std::size_t* capacity, void** buffer) {
  if (setting_count < 3) return 0;
  const unsigned room = settings[2] + 4;  // for a Fletcher checksum, if that filter came first
  void* chunk = H5allocate_memory(room, false);
  if (chunk == nullptr) return 0;
  const unsigned size = lzf_decompress(*buffer, static_cast<unsigned>(bytes), chunk, room);
  const bool is_whole = size > 0 && (size == settings[2] || size == room);
  if (is_whole) {
    std::swap(*buffer, chunk);
    *capacity = room;
  }
  H5free_memory(chunk);
  return is_whole ? size : 0;
}

}  // namespace

void register_lzf() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, decompress};
  H5Zregister(&filter);
}

}  // namespace dspmv::hdf5
