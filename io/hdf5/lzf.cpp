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
  const unsigned room = settings[2] + 1024;  // an earlier filter may have added a header or a checksum
  void* chunk = H5allocate_memory(room, true);
  if (chunk == nullptr) return 0;
  const unsigned size = lzf_decompress(*buffer, static_cast<unsigned>(bytes), chunk, room);
  if (size > 0) {
    std::swap(*buffer, chunk);
    *capacity = room;
  }
  H5free_memory(chunk);
  return size;
}

}  // namespace

void register_lzf() {
  constexpr H5Z_filter_t number = 32000;
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, number, 0, 1, "lzf", nullptr, nullptr, decompress};
  H5Zregister(&filter);
}

}  // namespace dspmv::hdf5
