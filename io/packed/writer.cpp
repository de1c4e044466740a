#include "io/packed/writer.hpp"

#include "io/packed/number_writer.hpp"

namespace dspmv {
namespace {

/// The offset of what follows the header and so many more words.
Count after(const PackedHeader& header, Count words) {
  return (std::ssize(header.words) + words) * header.word.bytes;
}

template <Scalar T>
class PackedWriter final : public RowWriter<Wide<T>> {
 public:
  PackedWriter(const Comm& comm, const std::string& path, const PackedHeader& header, const RowShare<Wide<T>>& share)
      : file_(comm, path, header.word.order),
        word_bytes_(header.word.bytes),
        lengths_(after(header, share.first_row)),
        columns_(after(header, share.shape.rows + share.first_entry)),
        values_(after(header, share.shape.rows + share.entries) + (share.first_entry * size_of<T>)) {
    on_root(comm, [&] { file_.write_integers(0, header.words, word_bytes_); });
  }

  void append(const GlobalCsr<Wide<T>>& rows) override {
    lengths_ = file_.write_integers(lengths_, lengths_of(rows.starts), word_bytes_);
    columns_ = file_.write_integers(columns_, rows.columns, word_bytes_);
    values_ = file_.write_as<T>(values_, std::span(rows.values));
  }

  void close() override { file_.close(); }

 private:
  NumberWriter file_;
  Count word_bytes_;
  Count lengths_;  ///< Where this rank's next ones go.
  Count columns_;
  Count values_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_packed_matrix(const Comm& comm, const std::string& path,
                                                         const PackedHeader& header, const RowShare<Wide<T>>& share) {
  return std::make_unique<PackedWriter<T>>(comm, path, header, share);
}

template <Scalar T>
void write_packed_vector(const Comm& comm, const std::string& path, const PackedHeader& header,
                         std::span<const T> stretch) {
  const Count offset = after(header, 0) + (comm.sum_below(std::ssize(stretch)) * size_of<T>);
  NumberWriter file(comm, path, header.word.order);
  on_root(comm, [&] { file.write_integers(0, header.words, header.word.bytes); });
  collectively(comm, [&] { file.write_as<T>(offset, stretch); });
  file.close();
}

DSPMV_INSTANTIATE(create_packed_matrix);
DSPMV_INSTANTIATE(write_packed_vector);

}  // namespace dspmv
