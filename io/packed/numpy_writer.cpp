#include "io/packed/numpy_writer.hpp"

#include <array>
#include <limits>

namespace dspmv::numpy {
namespace {

template <Scalar T>
constexpr std::string_view type_code = by_type<T>("<f4", "<f8", "<c8", "<c16");

/// Of version 1.0. `sizes` is the inside of a Python tuple.
std::string npy_header(std::string_view type, std::string_view sizes, bool is_by_columns = false) {
  constexpr Count prefix_bytes = 10;
  constexpr Count alignment = 64;
  const std::string fields = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                                         is_by_columns ? "True" : "False", sizes);
  const Count length = (ceil_div(prefix_bytes + std::ssize(fields) + 1, alignment) * alignment) - prefix_bytes;
  const std::string version_and_length{1, 0, static_cast<char>(length % 256), static_cast<char>(length / 256)};
  return "\x93NUMPY" + version_and_length + fmt::format("{:{}}\n", fields, length - 1);
}

std::string list_header(std::string_view type, Count size) {
  return npy_header(type, fmt::format("{},", size));
}

template <Scalar T>
std::string array_header(const ArrayStretch<T>& array, Count all_rows) {
  if (array.is_list) return list_header(type_code<T>, all_rows);
  return npy_header(type_code<T>, fmt::format("{}, {}", all_rows, array.cols()), true);
}

/// Collective.
template <Scalar T>
void write_columns(const Comm& comm, NumberWriter& file, Count offset, const ArrayStretch<T>& array) {
  const Count all_rows = comm.sum(array.rows());
  const Index first = comm.sum_below(array.rows());
  collectively(comm, [&] {
    for (Index col = 0; col < array.cols(); ++col) {
      file.write_as<T>(offset + (((col * all_rows) + first) * size_of<T>), array.columns[col]);
    }
  });
}

template <Scalar T>
class ScipyWriter final : public RowWriter<Wide<T>> {
 public:
  ScipyWriter(const Comm& comm, const std::string& path, const RowShare<Wide<T>>& share)
      : archive_(comm, path), index_bytes_(index_bytes(share)), entry_(share.first_entry) {
    const auto add_list = [&](const char* name, std::string_view type, Count size, Count bytes_each) {
      return archive_.add_member(name, list_header(type, size), size * bytes_each);
    };
    const std::string index_type = fmt::format("<i{}", index_bytes_);
    const Count format = archive_.add_member("format", npy_header("|S3", ""), 3);
    const Count shape = add_list("shape", "<i8", 2, size_of<Index>);
    const Count pointers = add_list("indptr", index_type, share.shape.rows + 1, index_bytes_);
    ends_ = pointers + ((share.first_row + 1) * index_bytes_);
    columns_ = add_list("indices", index_type, share.entries, index_bytes_) + (entry_ * index_bytes_);
    values_ = add_list("data", type_code<T>, share.entries, size_of<T>) + (entry_ * size_of<T>);
    on_root(comm, [&] {
      NumberWriter& file = archive_.numbers();
      file.write_text(format, "csr");
      file.write_integers(shape, std::array{share.shape.rows, share.shape.cols}, size_of<Index>);
      file.write_integers(pointers, std::array<Count, 1>{0}, index_bytes_);
    });
  }

  void append(const GlobalCsr<Wide<T>>& rows) override {
    std::vector<Count> ends(rows.starts.begin() + 1, rows.starts.end());
    for (Count& end : ends) end += entry_;
    NumberWriter& file = archive_.numbers();
    ends_ = file.write_integers(ends_, ends, index_bytes_);
    columns_ = file.write_integers(columns_, rows.columns, index_bytes_);
    values_ = file.write_as<T>(values_, std::span(rows.values));
    entry_ += rows.entries();
  }

  void close() override { archive_.close(); }

 private:
  /// As SciPy chooses, so that it need not convert them.
  static Count index_bytes(const RowShare<Wide<T>>& share) {
    const Count largest = std::max({share.shape.rows, share.shape.cols, share.entries});
    return largest <= std::numeric_limits<std::int32_t>::max() ? size_of<std::int32_t> : size_of<Index>;
  }

  NewArchive archive_;
  Count index_bytes_;
  Count entry_;
  Count ends_ = 0;  ///< Where this rank's next ones go.
  Count columns_ = 0;
  Count values_ = 0;
};

}  // namespace

NewArchive::NewArchive(const Comm& comm, const std::string& path)
    : comm_(comm), path_(path), file_(comm, path, std::endian::little) {}

Count NewArchive::add_member(const std::string& name, const std::string& header, Count bytes) {
  const Count begin = (members_.empty() ? 0 : members_.back().bytes.end) + zip_record_room;
  const Count elements = begin + std::ssize(header);
  members_.push_back({name + ".npy", {begin, elements + bytes}});
  on_root(comm_, [&] { file_.write_text(begin, header); });
  return elements;
}

template <Scalar T>
void NewArchive::add_array(const std::string& name, const ArrayStretch<T>& array) {
  const Count all_rows = comm_.sum(array.rows());
  write_columns(comm_, file_, add_member(name, array_header(array, all_rows), all_rows * array.cols() * size_of<T>),
                array);
}

void NewArchive::close() {
  file_.close();
  on_root(comm_, [&] { pack_in_place(path_, members_); });
}

template <Scalar T>
void write_array(const Comm& comm, const std::string& path, const ArrayStretch<T>& array) {
  const std::string header = array_header(array, comm.sum(array.rows()));
  NumberWriter file(comm, path, std::endian::little);
  on_root(comm, [&] { file.write_text(0, header); });
  write_columns(comm, file, std::ssize(header), array);
  file.close();
}

template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_matrix(const Comm& comm, const std::string& path,
                                                  const RowShare<Wide<T>>& share) {
  return std::make_unique<ScipyWriter<T>>(comm, path, share);
}

#define DSPMV_MEMBERS_OF(T, unused) template void NewArchive::add_array(const std::string&, const ArrayStretch<T>&);
DSPMV_FOR_EACH_SCALAR(DSPMV_MEMBERS_OF, )
DSPMV_INSTANTIATE(write_array);
DSPMV_INSTANTIATE(create_matrix);

}  // namespace dspmv::numpy
