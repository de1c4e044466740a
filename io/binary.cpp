#include "io/binary.hpp"

#include <bit>
#include <numeric>

#include "io/mpi_file.hpp"

namespace dspmv::binary {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::int32_t;

constexpr Count matrix_header_bytes = 3 * size_of<Word> + size_of<Count>;
constexpr Count vector_header_bytes = 2 * size_of<Word>;
constexpr std::string_view likely_causes =
    "is compressed, cut short, or in a format other than plain Matrix Market, HDF5 and dspmv's binary ones";

/// Reads as many `Stored` as `out` has room for, through a small buffer.
template <typename Stored, typename Wanted>
void read_as(const MpiFile& file, Count offset, std::span<Wanted> out) {
  constexpr Count chunk = Count{1} << 20U;
  std::vector<Stored> buffer;
  for (Count at = 0; at < std::ssize(out); at += chunk) {
    buffer.resize(std::min(chunk, std::ssize(out) - at));
    file.read(offset + at * size_of<Stored>, std::as_writable_bytes(std::span(buffer)));
    std::ranges::copy(buffer, out.begin() + at);
  }
}

template <typename Stored>
Count read_number(const MpiFile& file, Count offset) {
  Count number = 0;
  read_as<Stored>(file, offset, std::span(&number, 1));
  return number;
}

/// The array that ends a file.
struct Values {
  Count offset = 0;
  Count bytes_each = 0;

  /// Empty unless `count` values of one of the two types fill the rest of the file.
  static std::optional<Values> fitting(const InputFile& file, Count offset, Count count) {
    for (const Count bytes_each : {size_of<double>, size_of<float>}) {
      if (count >= 0 && offset + count * bytes_each == file.size) return Values{offset, bytes_each};
    }
    return std::nullopt;
  }

  void read(const MpiFile& file, Count first, std::span<double> out) const {
    const auto read_values = bytes_each == size_of<float> ? read_as<float, double> : read_as<double, double>;
    read_values(file, offset + first * bytes_each, out);
  }
};

void require_header(const InputFile& file, Count bytes) {
  if (file.size < bytes) {
    throw bad_input("{}: {}: {} bytes are too few for a header", file.path, likely_causes, file.size);
  }
}

struct Header {
  Shape shape;
  Count entries = 0;
  Count columns_offset = 0;
  Values values;
};

Header read_header(const MpiFile& data, const InputFile& file) {
  require_header(file, matrix_header_bytes);
  const Shape shape{read_number<Word>(data, size_of<Word>), read_number<Word>(data, 2 * size_of<Word>)};
  const Count entries = read_number<Count>(data, 3 * size_of<Word>);
  const Count columns_offset = matrix_header_bytes + shape.rows * size_of<Word>;
  if (std::min({shape.rows, shape.cols, entries}) >= 0 && entries <= file.size) {
    if (const auto values = Values::fitting(file, columns_offset + entries * size_of<Word>, entries)) {
      return {shape, entries, columns_offset, *values};
    }
  }
  throw bad_input("{}: {}. As binary CSR it would be {} x {} with {} entries, which does not fit its {} bytes",
                  file.path, likely_causes, shape.rows, shape.cols, entries, file.size);
}

class BinarySource final : public RowSource {
 public:
  /// Collective. The file has row lengths only, so the ranks sum them between milestones, each for its share.
  BinarySource(const Comm& comm, const std::string& path, std::unique_ptr<MpiFile> file, const Header& header)
      : RowSource({path, header.shape, static_cast<double>(header.entries)}), file_(std::move(file)), header_(header) {
    const Range stretches = comm.share().of(ceil_div(shape().rows, rows_per_milestone));
    const std::vector<Count> sums = comm.concatenate(collectively(comm, [&] {
      std::vector<Count> mine;
      for (Count i = stretches.begin; i < stretches.end; ++i) {
        mine.push_back(
            sum_lengths({i * rows_per_milestone, std::min((i + 1) * rows_per_milestone, shape().rows)}).back());
      }
      return mine;
    }));
    std::inclusive_scan(sums.begin(), sums.end(), std::back_inserter(milestones_));
    if (milestones_.back() != header.entries) {
      throw SharedError(bad_input("{}: the row lengths add up to {}, but the header gives {} entries", path,
                                  milestones_.back(), header.entries));
    }
  }

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const override {
    const Count milestone = rows.begin / rows_per_milestone;
    std::vector<Count> starts = sum_lengths({milestone * rows_per_milestone, rows.end});
    starts.erase(starts.begin(), starts.end() - rows.size() - 1);
    for (Count& start : starts) start += milestones_[milestone];
    return starts;
  }

 private:
  static constexpr Count rows_per_milestone = Count{1} << 14U;

  /// Row starts that begin at zero.
  [[nodiscard]] std::vector<Count> sum_lengths(Range rows) const {
    std::vector<Count> starts(rows.size() + 1);
    read_as<Word>(*file_, matrix_header_bytes + rows.begin * size_of<Word>, std::span(starts).subspan(1));
    if (const auto negative = std::ranges::find_if(starts, [](Count n) { return n < 0; }); negative != starts.end()) {
      throw bad_input("{}: row {} (counted from 0) has the length {}", name(),
                      rows.begin + (negative - starts.begin()) - 1, *negative);
    }
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    return starts;
  }

  void read_stored(Range /*rows*/, GlobalCsr& block) const override {
    const Count first = block.starts.front();
    read_as<Word>(*file_, header_.columns_offset + first * size_of<Word>, std::span(block.columns));
    header_.values.read(*file_, first, block.values);
  }

  std::unique_ptr<MpiFile> file_;
  Header header_;
  std::vector<Count> milestones_{0};  ///< The entries before every so many rows, and in all.
};

}  // namespace

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file) {
  auto data = std::make_unique<MpiFile>(comm, file.path, MpiFile::Mode::read);
  const Header header = collectively(comm, [&] { return read_header(*data, file); });
  return std::make_unique<BinarySource>(comm, file.path, std::move(data), header);
}

std::vector<double> read_vector(const Comm& comm, const InputFile& file) {
  const MpiFile data(comm, file.path, MpiFile::Mode::read);
  return collectively(comm, [&] {
    require_header(file, vector_header_bytes);
    const Count length = read_number<Word>(data, size_of<Word>);
    const std::optional<Values> values = Values::fitting(file, vector_header_bytes, length);
    if (!values) {
      throw bad_input("{}: {}. As a binary vector it would have {} values, which does not fit its {} bytes", file.path,
                      likely_causes, length, file.size);
    }
    const Range mine = comm.share().of(length);
    std::vector<double> stretch(mine.size());
    values->read(data, mine.begin, stretch);
    return stretch;
  });
}

}  // namespace dspmv::binary
