#include "io/hdf5/matlab_writer.hpp"

#include <array>
#include <bit>

#include "core/text.hpp"

namespace dspmv::matlab {
namespace {

constexpr hdf5::FileStyle matlab_style{.user_block = 512, .real_name = "real", .imaginary_name = "imag"};

/// 116 bytes of text, no offset of a subsystem, the version 0x0200, and the mark of a little-endian machine.
std::string user_block() {
  static_assert(std::endian::native == std::endian::little);
  const std::string_view text = "MATLAB 7.3 MAT-file, Platform: GLNXA64, Created by: dspmv HDF5 schema 1.00 .";
  return fmt::format("{:116}", text) + std::string(9, '\0') + "\x02IM";
}

template <WideScalar V>
class CscWriter final : public RowWriter<V> {
 public:
  CscWriter(const Comm& comm, const std::string& path, const RowShare<V>& share, const std::string& provenance)
      : comm_(comm), file_(comm, path, provenance), shape_(share.shape), row_(share.first_row) {
    collectively(comm, [&] { mirrored_.reserve(share.own_entries); });
  }

  void append(const GlobalCsr<V>& rows) override {
    const Count before = mirrored_.size();
    mirrored_.rows.insert(mirrored_.rows.end(), rows.columns.begin(), rows.columns.end());
    for (Index row = 0; row < rows.rows(); ++row) mirrored_.columns.resize(before + rows.starts[row + 1], row_ + row);
    mirrored_.values.insert(mirrored_.values.end(), rows.values.begin(), rows.values.end());
    row_ += rows.rows();
  }

  void close() override {
    file_.add_sparse(
        "A", distribute(comm_, std::move(mirrored_), shape_.transposed(), Repeats::keep_first, Balance::entries));
    file_.close();
  }

 private:
  Comm comm_;
  NewFile file_;
  Shape shape_;
  Index row_;
  Coo<V> mirrored_;
};

}  // namespace

NewFile::NewFile(const Comm& comm, const std::string& path, const std::string& provenance)
    : comm_(comm), path_(path), file_(comm, path, provenance, matlab_style) {}

template <Scalar T>
void NewFile::add_array(const std::string& name, const ArrayStretch<T>& array) {
  const Shape shape{comm_.sum(array.rows()), array.cols()};
  const Index first = comm_.sum_below(array.rows());
  if (shape.rows == 0) {
    add_empty(name, shape);
  } else {
    file_.add_dataset<T>(name, shape.cols, shape.rows);
    collectively(comm_, [&] {
      for (Index col = 0; col < shape.cols; ++col) file_.write(name, first, array.columns[col], col);
    });
  }
  file_.add_word(name, "MATLAB_class", is_single_precision<T> ? "single" : "double");
}

/// It holds its sizes in the place of its elements.
void NewFile::add_empty(const std::string& name, Shape shape) {
  file_.add_dataset<std::uint64_t>(name, 2);
  on_root(comm_, [&] { file_.write<Index>(name, 0, std::array{shape.rows, shape.cols}); });
  file_.add_number(name, "MATLAB_empty", 1);
}

template <WideScalar V>
void NewFile::add_sparse(const std::string& name, DistributedRows<V> transpose) {
  GlobalCsr<V>& mine = transpose.local;
  const Shape shape = transpose.shape().transposed();
  const Count entries = comm_.sum(mine.entries());
  const Count first_entry = comm_.sum_below(mine.entries());
  file_.add_group(name);
  file_.add_word(name, "MATLAB_class", "double");
  file_.add_number(name, "MATLAB_sparse", shape.rows);

  file_.add_dataset<std::uint64_t>(name + "/jc", shape.cols + 1);
  for (Count& start : mine.starts) start += first_entry;
  if (comm_.rank() + 1 < comm_.size()) mine.starts.pop_back();  // which is the next rank's first
  const Index first_col = transpose.partition.range(comm_.rank()).begin;
  collectively(comm_, [&] { file_.write<Count>(name + "/jc", first_col, mine.starts); });
  if (entries == 0) return;  // MATLAB then leaves the other two out

  file_.add_dataset<std::uint64_t>(name + "/ir", entries);
  file_.add_dataset<V>(name + "/data", entries);
  collectively(comm_, [&] {
    file_.write<Index>(name + "/ir", first_entry, mine.columns);
    file_.write<V>(name + "/data", first_entry, mine.values);
  });
}

void NewFile::close() {
  file_.close();
  on_root(comm_, [&] {
    const std::string block = user_block();
    MpiFile file(Comm::self(), path_);
    file.write(0, std::as_bytes(std::span(block)));
    file.close();
  });
}

template <WideScalar V>
void require_room_to_transpose(const Comm& comm, const std::string& path, const RowShare<V>& share) {
  // Each entry waits with both its indices, and is then sorted into its column, unless it lies there already.
  const Count bytes_each = size_of<Entry<V>> + size_of<V>;
  const double needed = (static_cast<double>(share.entries) * bytes_each) + (8 * static_cast<double>(share.shape.cols));
  const Count unused = std::max<Count>(0, (host_memory_bytes() / comm.place_on_host().count) - host_resident_bytes());
  const auto available = static_cast<double>(comm.sum(unused));
  if (needed <= available) return;
  throw SharedError(
      bad_input("{}: MATLAB stores a matrix by columns, and sorting {} into {} needs at least {} of host memory, of "
                "which the ranks have {} left; use .h5 or .npz, which are written row by row",
                path, count_entries(share.entries), count_of(share.shape.cols, "column"), byte_size(needed),
                byte_size(available)));
}

template <WideScalar V>
std::unique_ptr<RowWriter<V>> create_matrix(const Comm& comm, const std::string& path, const RowShare<V>& share,
                                            const std::string& provenance) {
  return std::make_unique<CscWriter<V>>(comm, path, share, provenance);
}

#define DSPMV_VARIABLES_OF(T, unused) template void NewFile::add_array(const std::string&, const ArrayStretch<T>&);
DSPMV_FOR_EACH_SCALAR(DSPMV_VARIABLES_OF, )
DSPMV_INSTANTIATE_WIDE(require_room_to_transpose);
DSPMV_INSTANTIATE_WIDE(create_matrix);

}  // namespace dspmv::matlab
