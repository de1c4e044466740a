#include "io/hdf5/chunk_decoder.hpp"

#include <hdf5.h>
#include <zlib.h>

extern "C" {
#include <lzf.h>
}

#include "core/threads.hpp"

namespace dspmv::hdf5 {
namespace {

/// Returns whether `from` filled `to` exactly.
bool undo_filter(int filter, std::span<const std::byte> from, std::span<std::byte> to, std::size_t element_bytes) {
  if (filter == H5Z_FILTER_DEFLATE) {
    uLongf size = to.size();
    return uncompress(reinterpret_cast<Bytef*>(to.data()), &size, reinterpret_cast<const Bytef*>(from.data()),
                      from.size()) == Z_OK &&
           size == to.size();
  }
  if (filter == lzf_filter) {
    return !from.empty() && lzf_decompress(from.data(), static_cast<unsigned>(from.size()), to.data(),
                                           static_cast<unsigned>(to.size())) == to.size();
  }
  if (from.size() != to.size()) return false;
  const std::size_t elements = to.size() / element_bytes;
  for (std::size_t byte = 0; byte < element_bytes; ++byte) {
    for (std::size_t i = 0; i < elements; ++i) to[(i * element_bytes) + byte] = from[(byte * elements) + i];
  }
  return true;
}

}  // namespace

std::optional<ChunkFormat> decodable_format(const Id& dataset, Count elements, Count element_bytes) {
  const Id properties(H5Dget_create_plist(dataset.get()));
  if (unsigned options = 0; H5Pget_chunk_opts(properties.get(), &options) < 0 || options != 0) return std::nullopt;
  ChunkFormat format{elements * element_bytes, element_bytes};
  const int count = H5Pget_nfilters(properties.get());
  for (int i = 0; i < count; ++i) {
    unsigned setting = 0;
    std::size_t settings = 1;
    const int filter = H5Pget_filter2(properties.get(), i, nullptr, &settings, &setting, 0, nullptr, nullptr);
    const bool compresses = filter == H5Z_FILTER_DEFLATE || filter == lzf_filter;
    if (compresses ? i + 1 < count : filter != H5Z_FILTER_SHUFFLE || Count{setting} != element_bytes) {
      return std::nullopt;
    }
    format.filters.push_back(filter);
  }
  return format;
}

Error damaged_chunk(const std::string& name) {
  return bad_input("{}: cannot be read: one of its chunks is damaged", name);
}

ChunkDecoder::Chunk ChunkDecoder::decoded(Count number, const std::function<StoredChunk()>& read) {
  constexpr Count most_bytes = Count{1} << 28U;
  const Count most_chunks =
      std::max<Count>(2, std::min<Count>(16 + (4L * ThreadPool::size()), most_bytes / format_.bytes));
  std::packaged_task<UninitializedVector<std::byte>()> work([&] { return decode(read()); });

  std::unique_lock lock(mutex_);
  const auto known = std::ranges::find(recent_, number, &std::pair<Count, Chunk>::first);
  const bool is_new = known == recent_.end();
  Chunk chunk = is_new ? work.get_future().share() : known->second;
  if (!is_new) recent_.erase(known);
  recent_.emplace_back(number, chunk);
  if (std::ssize(recent_) > most_chunks) recent_.pop_front();
  lock.unlock();

  if (is_new) work();
  return chunk;
}

UninitializedVector<std::byte> ChunkDecoder::decode(StoredChunk chunk) const {
  for (std::size_t i = format_.filters.size(); i-- > 0;) {
    if ((chunk.skipped_filters >> i & 1U) != 0) continue;
    UninitializedVector<std::byte> undone(format_.bytes);
    if (!undo_filter(format_.filters[i], chunk.bytes, undone, format_.element_bytes)) throw damaged_chunk(name_);
    chunk.bytes = std::move(undone);
  }
  if (std::ssize(chunk.bytes) != format_.bytes) throw damaged_chunk(name_);
  return std::move(chunk.bytes);
}

}  // namespace dspmv::hdf5
