#pragma once

// A ZIP file is written from its start to its end, by one process. So the ranks first write the members side by side,
// a little way into the same file, and then one of them packs it where it lies. That needs no second copy on the disk.

#include <string>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

struct LooseMember {
  std::string name;
  Range bytes;
};

/// Left free before each member, for the ZIP file's records. They must not overtake what has yet to be read.
inline constexpr Count zip_record_room = 4096;

/// Rank-local. Turns the file into an uncompressed ZIP file of these members, which lie in it in this order.
void pack_in_place(const std::string& path, const std::vector<LooseMember>& members);

}  // namespace dspmv
