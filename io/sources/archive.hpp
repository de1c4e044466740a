#pragma once

// Compressed files, tar and zip. A file that is no archive counts as one with a single member that has no name.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/sources/bytes.hpp"

namespace dspmv {

struct MemberPlace {
  Count number = 0;             ///< Among the archive's files.
  std::optional<Range> stored;  ///< Where its bytes lie as they are, if they do.
};

struct Member {
  std::string name;  ///< As /folder/file.
  MemberPlace place;
};

/// Reading a stretch of a stored member cannot test the checksum that a zip file has for all of it.
enum class StoredChecksums : std::uint8_t { skip, test };

/// Of files with one name, only the last counts, as when they are unpacked. A compressed tar file is read through.
std::vector<Member> members_of(const std::string& path, StoredChecksums checksums = StoredChecksums::skip);

/// A stream tests its checksum when a read reaches its end.
SharedBytes open_member(const std::string& path, const Member& member);

}  // namespace dspmv
