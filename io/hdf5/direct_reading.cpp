#include "io/hdf5/direct_reading.hpp"

#include <filesystem>

#include <hdf5.h>

#include "io/hdf5/chunk_decoder.hpp"
#include "io/hdf5/read_driver.hpp"
#include "io/hdf5/stored_numbers.hpp"
#include "io/packed/packed.hpp"

namespace dspmv::hdf5 {
namespace {

std::optional<NumberType> plain_part_type(const Id& dataset, const StoredNumbers& numbers) {
  using Kind = NumberType::Kind;
  const Id type(H5Dget_type(dataset.get()));
  for (const auto& [kind, standard] : {std::pair{Kind::real, H5T_IEEE_F32LE},
                                       {Kind::real, H5T_IEEE_F64LE},
                                       {Kind::integer, H5T_STD_I8LE},
                                       {Kind::integer, H5T_STD_I16LE},
                                       {Kind::integer, H5T_STD_I32LE},
                                       {Kind::integer, H5T_STD_I64LE},
                                       {Kind::natural, H5T_STD_U8LE},
                                       {Kind::natural, H5T_STD_U16LE},
                                       {Kind::natural, H5T_STD_U32LE},
                                       {Kind::natural, H5T_STD_U64LE}}) {
    if (H5Tequal(type.get(), numbers.with_parts(standard).get()) > 0) {
      return NumberType{kind, static_cast<Count>(H5Tget_size(standard))};
    }
  }
  return std::nullopt;
}

/// The one that holds the dataset, which a link may have led to.
SharedBytes file_holding(const Id& dataset, const std::string& name) {
  std::string path(H5Fget_name(dataset.get(), nullptr, 0), '\0');
  H5Fget_name(dataset.get(), path.data(), path.size() + 1);
  return file_bytes(path, {0, static_cast<Count>(std::filesystem::file_size(path))}, name);
}

/// A dataset's chunks, laid end to end.
class ChunkedBytes final : public Bytes {
 public:
  ChunkedBytes(const Id& dataset, const std::string& name, Shape chunks, Shape chunk, ChunkFormat format)
      : Bytes(name, chunks.rows * chunks.cols * format.bytes),
        dataset_(dataset.get()),
        file_(file_holding(dataset, name)),
        chunks_across_(chunks.cols),
        chunk_(chunk),
        chunk_bytes_(format.bytes),
        decoder_(format.filters.empty() ? nullptr : std::make_unique<ChunkDecoder>(name, std::move(format))) {}

  /// The last chunk comes first, since the thread with the bytes before these is probably decoding the first.
  [[nodiscard]] Count read_some(Count offset, std::span<std::byte> out) const override {
    const Count wanted = std::clamp<Count>(size() - offset, 0, std::ssize(out));
    for (Count end = offset + wanted; end > offset;) {
      const Count chunk = (end - 1) / chunk_bytes_;
      const Count begin = std::max(offset, chunk * chunk_bytes_);
      read_in_chunk(chunk, begin % chunk_bytes_, out.subspan(begin - offset, end - begin));
      end = begin;
    }
    return wanted;
  }

 private:
  void read_in_chunk(Count chunk, Count offset, std::span<std::byte> out) const {
    if (decoder_) {
      const ChunkDecoder::Chunk content = decoder_->decoded(chunk, [&] { return read_stored(chunk); });
      std::copy_n(content.get().begin() + offset, out.size(), out.begin());
      return;
    }
    const Range place = locate(chunk).first;
    if (place.size() != chunk_bytes_) throw damaged_chunk(name());
    file_->read(place.begin + offset, out);
  }

  [[nodiscard]] StoredChunk read_stored(Count chunk) const {
    const auto [place, skipped_filters] = locate(chunk);
    if (place.end > file_->size()) throw damaged_chunk(name());
    StoredChunk stored{UninitializedVector<std::byte>(place.size()), skipped_filters};
    file_->read(place.begin, stored.bytes);
    return stored;
  }

  [[nodiscard]] std::pair<Range, std::uint32_t> locate(Count chunk) const {
    const std::array corner{static_cast<hsize_t>(chunk / chunks_across_ * chunk_.rows),
                            static_cast<hsize_t>(chunk % chunks_across_ * chunk_.cols)};
    std::uint32_t skipped_filters = 0;
    std::byte unused{};
    const auto lock = lock_library();
    const Range place = locate_raw_data(
        [&] { readable(H5Dread_chunk(dataset_, H5P_DEFAULT, corner.data(), &skipped_filters, &unused), name()); });
    return {place, skipped_filters};
  }

  hid_t dataset_;
  SharedBytes file_;
  Count chunks_across_;
  Shape chunk_;
  Count chunk_bytes_;
  std::unique_ptr<ChunkDecoder> decoder_;
};

}  // namespace

SharedArray direct_array(const Id& dataset, const std::string& name, Shape shape, std::optional<Shape> chunk) {
  const StoredNumbers numbers = StoredNumbers::of_dataset(dataset);
  const std::optional<NumberType> type = plain_part_type(dataset, numbers);
  // A link may have opened its file with another driver.
  const Id access(H5Fget_access_plist(Id(H5Iget_file_id(dataset.get())).get()));
  if (!type || H5Pget_driver(access.get()) != H5Pget_driver(reading_access().get())) return nullptr;
  if (!chunk) {
    const haddr_t offset = H5Dget_offset(dataset.get());
    if (offset == HADDR_UNDEF || H5Dget_storage_size(dataset.get()) == 0) return nullptr;
    return packed_array(file_holding(dataset, name), static_cast<Count>(offset),
                        shape.rows * shape.cols * numbers.parts(), *type);
  }
  const Count elements = chunk->rows * chunk->cols;
  std::optional<ChunkFormat> format = decodable_format(dataset, elements, numbers.parts() * type->bytes);
  if (!format) return nullptr;
  const Shape chunks{ceil_div(shape.rows, chunk->rows), ceil_div(shape.cols, chunk->cols)};
  return packed_array(std::make_shared<ChunkedBytes>(dataset, name, chunks, *chunk, std::move(*format)), 0,
                      chunks.rows * chunks.cols * elements * numbers.parts(), *type);
}

}  // namespace dspmv::hdf5
