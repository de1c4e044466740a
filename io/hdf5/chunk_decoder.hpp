#pragma once

// The filters that h5py offers, undone outside HDF5 so that threads can work side by side.

#include <deque>
#include <functional>
#include <future>
#include <mutex>

#include "io/hdf5/library.hpp"

namespace dspmv::hdf5 {

struct ChunkFormat {
  Count bytes = 0;  ///< Of a decoded chunk.
  Count element_bytes = 0;
  std::vector<int> filters{};  ///< In the order in which they were applied.
};

/// Empty unless the dataset's only filters are shuffling and then gzip or LZF.
std::optional<ChunkFormat> decodable_format(const Id& dataset, Count elements, Count element_bytes);

struct StoredChunk {
  UninitializedVector<std::byte> bytes;
  std::uint32_t skipped_filters = 0;  ///< A bit for each.
};

Error damaged_chunk(const std::string& name);

/// It keeps the last few chunks, since the reads of neighbouring threads meet within one.
class ChunkDecoder {
 public:
  using Chunk = std::shared_future<UninitializedVector<std::byte>>;

  ChunkDecoder(std::string name, ChunkFormat format) : name_(std::move(name)), format_(std::move(format)) {}

  /// From any thread.
  [[nodiscard]] Chunk decoded(Count number, const std::function<StoredChunk()>& read);

 private:
  [[nodiscard]] UninitializedVector<std::byte> decode(StoredChunk chunk) const;

  std::string name_;
  ChunkFormat format_;
  std::mutex mutex_;
  std::deque<std::pair<Count, Chunk>> recent_;  ///< The latest last.
};

}  // namespace dspmv::hdf5
