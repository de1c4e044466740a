#include "io/packed/writer.hpp"

#include "core/threads.hpp"
#include "io/mpi_file.hpp"

namespace dspmv {
namespace {

/// The offset of what follows the header and so many more words.
Count after(const PackedHeader& header, Count words) {
  return (std::ssize(header.words) + words) * header.word.bytes;
}

class PackedFile {
 public:
  /// Collective.
  PackedFile(const Comm& comm, const std::string& path, const PackedHeader& header)
      : comm_(comm), file_(comm, path), word_(header.word) {
    on_root(comm, [&] { write_words(0, header.words); });
  }

  /// Returns the offset after them.
  Count write_words(Count offset, std::span<const Index> words) const {  // NOLINT(modernize-use-nodiscard)
    return word_.bytes == size_of<Index> ? write<Index>(offset, words) : write<std::int32_t>(offset, words);
  }

  template <typename Stored, typename Number>
  Count write(Count offset, std::span<const Number> numbers) const {  // NOLINT(modernize-use-nodiscard)
    constexpr Count chunk = Count{1} << 18U;
    const auto write_chunk = [&](const Task& task) {
      const Count at = task.index * chunk;
      UninitializedVector<Stored> buffer(std::min(chunk, std::ssize(numbers) - at));
      for (Count k = at; Stored & stored : buffer) stored = in_order(static_cast<Stored>(numbers[k++]), word_.order);
      task.in_order([&] { file_.write(offset + at * size_of<Stored>, std::as_bytes(std::span(buffer))); });
    };
    parallel_for(ceil_div(std::ssize(numbers), chunk), write_chunk, 1);
    return offset + std::ssize(numbers) * size_of<Stored>;
  }

  /// Collective.
  void close() {
    collectively(comm_, [&] { file_.close(); });
  }

 private:
  Comm comm_;
  MpiFile file_;
  NumberType word_;
};

template <Scalar T>
class PackedWriter final : public RowWriter {
 public:
  PackedWriter(const Comm& comm, const std::string& path, const PackedHeader& header, const RowShare& share)
      : file_(comm, path, header),
        lengths_(after(header, share.first_row)),
        columns_(after(header, share.shape.rows + share.first_entry)),
        values_(after(header, share.shape.rows + share.entries) + share.first_entry * size_of<T>) {}

  void append(const GlobalCsr& rows) override {
    lengths_ = file_.write_words(lengths_, lengths_of(rows.starts));
    columns_ = file_.write_words(columns_, rows.columns);
    values_ = file_.write<T, double>(values_, rows.values);
  }

  void close() override { file_.close(); }

 private:
  PackedFile file_;
  Count lengths_;  ///< Where this rank's next ones go.
  Count columns_;
  Count values_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<RowWriter> create_packed_matrix(const Comm& comm, const std::string& path, const PackedHeader& header,
                                                const RowShare& share) {
  return std::make_unique<PackedWriter<T>>(comm, path, header, share);
}

template <Scalar T>
void write_packed_vector(const Comm& comm, const std::string& path, const PackedHeader& header,
                         std::span<const T> stretch) {
  const Count offset = after(header, 0) + comm.sum_below(std::ssize(stretch)) * size_of<T>;
  PackedFile file(comm, path, header);
  collectively(comm, [&] { file.write<T>(offset, stretch); });
  file.close();
}

DSPMV_INSTANTIATE(create_packed_matrix);
DSPMV_INSTANTIATE(write_packed_vector);

}  // namespace dspmv
