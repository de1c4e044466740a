#pragma once

// What reading and writing share. A file is written by all ranks together, and read by each on its own.

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

#include "core/comm.hpp"

namespace dspmv::hdf5 {

/// HDF5 serves one thread at a time. Whoever calls it while other threads may be reading holds this.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_library();

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(std::int64_t id) : id_(id) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&&) = delete;
  ~Id();

  [[nodiscard]] std::int64_t get() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

std::string library_version();

bool is_hdf5(const std::string& path);

/// Why the last call failed.
std::string innermost_cause();

/// Passes on what a call returned, unless that means failure.
std::int64_t readable(std::int64_t result, std::string_view name);

/// The properties with which the ranks open a file together.
Id parallel_access(const Comm& comm);

/// T is a RealScalar, LocalIndex or Index.
template <typename T>
std::int64_t native_type();

/// A space of one dimension.
Id line_of(Count size);

/// A rectangle of a dataset's space. With one dimension, only `rows` counts.
Id part_of(const Id& dataset, Range rows, Range columns = {0, 1});

inline constexpr int lzf_filter = 32000;

/// Lets HDF5 read what h5py compressed with LZF.
void register_lzf();

}  // namespace dspmv::hdf5
