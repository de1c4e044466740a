#include "io/hdf5/reader.hpp"

#include <array>
#include <climits>
#include <cmath>
#include <filesystem>

#include <hdf5.h>

#include "core/text.hpp"
#include "io/hdf5/direct_reading.hpp"
#include "io/hdf5/read_driver.hpp"
#include "io/hdf5/stored_numbers.hpp"

namespace dspmv::hdf5 {
namespace {

Array::Description describe(std::string name, Count size, const StoredNumbers& numbers, Count chunk = 1) {
  if (numbers.field() == Field::complex) return {std::move(name), size, false, false, 0, chunk, Field::complex};
  if (numbers.has_integer_parts()) return {std::move(name), size, true, false, 0, chunk};
  std::size_t stored_bits = 0;
  H5Tget_fields(numbers.part().get(), nullptr, nullptr, nullptr, nullptr, &stored_bits);
  return {std::move(name), size, false, false, static_cast<int>(stored_bits) + 1, chunk};
}

std::vector<Index> dimensions_of(const Id& dataset) {
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int count = H5Sget_simple_extent_dims(Id(H5Dget_space(dataset.get())).get(), sizes.data(), nullptr);
  return {sizes.begin(), sizes.begin() + std::max(count, 0)};
}

/// Empty if it is not chunked.
std::optional<Shape> chunk_of(const Id& dataset) {
  const Id properties(H5Dget_create_plist(dataset.get()));
  std::array<hsize_t, 2> sizes{1, 1};
  if (H5Pget_layout(properties.get()) != H5D_CHUNKED || H5Pget_chunk(properties.get(), 2, sizes.data()) < 0) {
    return std::nullopt;
  }
  return Shape{static_cast<Index>(sizes[0]), static_cast<Index>(sizes[1])};
}

/// How many are compressed together.
Count filtered_rows(const Id& dataset) {
  const Id properties(H5Dget_create_plist(dataset.get()));
  return H5Pget_nfilters(properties.get()) > 0 ? chunk_of(dataset).value_or(Shape{1, 1}).rows : 1;
}

void require_filters(const Id& dataset, const std::string& name) {
  const Id properties(H5Dget_create_plist(dataset.get()));
  bool has_shrunk = false;
  for (int i = 0; i < H5Pget_nfilters(properties.get()); ++i) {
    std::array<char, 64> title{};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties.get(), i, nullptr, nullptr, nullptr, title.size() - 1, title.data(), nullptr);
    if (filter == lzf_filter && has_shrunk) {  // then a damaged chunk could not be told by its size
      throw bad_input("{}: has LZF on top of scale-offset or n-bit packing; save it with gzip, or with LZF alone",
                      name);
    }
    has_shrunk = has_shrunk || filter == H5Z_FILTER_SCALEOFFSET || filter == H5Z_FILTER_NBIT;
    if (H5Zfilter_avail(filter) > 0) continue;
    throw bad_input(
        "{}: is compressed with the filter {} {}, which this HDF5 lacks; save it with gzip or LZF, or set "
        "HDF5_PLUGIN_PATH",
        name, filter, excerpt(title.data()));
  }
}

/// HDF5 reads what is missing from a raw file outside the dataset's own as zeros.
void require_external_files(const Id& dataset, const std::string& name) {
  const Id properties(H5Dget_create_plist(dataset.get()));
  hsize_t left = H5Dget_storage_size(dataset.get());
  for (int i = 0; i < H5Pget_external_count(properties.get()) && left > 0; ++i) {
    std::array<char, PATH_MAX> path{};
    off_t offset = 0;
    hsize_t bytes = 0;
    readable(H5Pget_external(properties.get(), i, path.size() - 1, path.data(), &offset, &bytes), name);
    bytes = std::min(bytes, left);
    left -= bytes;
    std::error_code absent;  // which HDF5 reports, if it does not find the file elsewhere
    if (std::filesystem::file_size(path.data(), absent) < offset + bytes) {
      throw bad_input("{}: its values lie in {}, which has been cut short", name, printable(path.data()));
    }
  }
}

/// HDF5 reads what was never written as zeros, so a tiny file can declare a vast dataset. This counts those elements.
double unwritten_elements(const Id& dataset, Shape shape, const std::string& name) {
  const double all = static_cast<double>(shape.rows) * static_cast<double>(shape.cols);
  const std::optional<Shape> chunk = chunk_of(dataset);
  if (!chunk) {
    H5D_space_status_t status{};
    readable(H5Dget_space_status(dataset.get(), &status), name);
    return status == H5D_SPACE_STATUS_NOT_ALLOCATED ? all : 0;
  }
  hsize_t written = 0;
  readable(H5Dget_num_chunks(dataset.get(), Id(H5Dget_space(dataset.get())).get(), &written), name);
  const double chunks =
      static_cast<double>(ceil_div(shape.rows, chunk->rows)) * static_cast<double>(ceil_div(shape.cols, chunk->cols));
  return all == 0 ? 0 : std::ceil(all * (1 - static_cast<double>(written) / chunks));
}

}  // namespace

/// Open for reading numbers. As an Array it has one dimension.
class Node::Dataset final : public Array {
 public:
  static std::shared_ptr<Dataset> open(const Node& node, Count most_dimensions) {
    const std::string name = node.name();
    if (node.is_group()) throw bad_input("{}: is a group, where a dataset should be", name);
    Id id = open_with_cache(node);
    StoredNumbers numbers = StoredNumbers::of_dataset(id);
    if (!numbers.exist()) {
      throw bad_input(
          "{}: holds neither integers nor real numbers, nor complex ones with the parts r and i or real and imag",
          name);
    }
    const std::vector<Index> sizes = dimensions_of(id);
    if (sizes.empty() || std::ssize(sizes) > most_dimensions) {
      throw bad_input("{}: has {} dimensions, and must have one{}", name, sizes.size(),
                      most_dimensions == 2 ? " or two" : "");
    }
    const Shape shape = checked_shape(name, sizes.front(), sizes.size() == 2 ? sizes.back() : 1);
    require_filters(id, name);
    require_external_files(id, name);
    // Leaving out chunks of zeros is a way to save a dense matrix, but they take time to read.
    const double all = static_cast<double>(shape.rows) * static_cast<double>(shape.cols);
    const double most_unwritten = std::min(shape.rows, shape.cols) > 1 ? std::min(all - 1, 1e10) : 0;
    const double unwritten = unwritten_elements(id, shape, name);
    if (unwritten > most_unwritten) {
      throw bad_input("{}: about {:.0f} of its elements were never written; the program that made it may have failed",
                      name, unwritten);
    }
    return std::make_shared<Dataset>(node, std::move(id), std::move(numbers), shape, unwritten == 0);
  }

  Dataset(const Node& node, Id id, StoredNumbers numbers, Shape shape, bool is_written)
      : Array(describe(node.name(), shape.rows, numbers, filtered_rows(id))),
        file_(node.file_),
        id_(std::move(id)),
        numbers_(std::move(numbers)),
        shape_(shape),
        chunk_(chunk_of(id_)),
        direct_(is_written ? direct_array(id_, name(), shape, chunk_) : nullptr) {}

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] Shape tile() const { return chunk_.value_or(Shape{1, 1}); }

  [[nodiscard]] bool fits_floats() const override { return direct_ && direct_->fits_floats(); }
  void read_narrow(Count first, std::span<LocalIndex> out) const override {
    if (direct_ && holds_integers()) {
      direct_->read_narrow(first, out);
    } else {
      Array::read_narrow(first, out);
    }
  }

  /// As Grid::read.
  template <typename T>
  void read_part(Range rows, Range columns, std::span<T> out) const {
    if (!direct_) {
      read_by_library(rows, columns, out);
    } else if (!chunk_ || chunk_->cols == shape_.cols) {
      direct_->read(((rows.begin * shape_.cols) + columns.begin) * numbers_.parts(), out);
    } else {
      read_chunks(*chunk_, rows, columns, out);
    }
  }

 private:
  template <typename T>
  void read_by_library(Range rows, Range columns, std::span<T> out) const {
    const auto lock = lock_library();
    const Id in_file = part_of(id_, rows, columns);
    // HDF5 maps chunks element by element unless the two spaces have the same dimensions.
    const std::array sizes{static_cast<hsize_t>(rows.size()), static_cast<hsize_t>(columns.size())};
    const Id in_memory(H5Screate_simple(H5Sget_simple_extent_ndims(in_file.get()), sizes.data(), nullptr));
    const Id type = numbers_.with_parts(native_type<T>());
    readable(H5Dread(id_.get(), type.get(), in_memory.get(), in_file.get(), H5P_DEFAULT, out.data()), name());
  }

  /// The part begins at the corner of a chunk.
  template <typename T>
  void read_chunks(Shape chunk, Range rows, Range columns, std::span<T> out) const {
    const int parts = numbers_.parts();
    std::vector<T> elements(chunk.rows * chunk.cols * parts);
    for (Index top = rows.begin; top < rows.end; top += chunk.rows) {
      for (Index left = columns.begin; left < columns.end; left += chunk.cols) {
        const Count number = (top / chunk.rows * ceil_div(shape_.cols, chunk.cols)) + (left / chunk.cols);
        direct_->read(number * std::ssize(elements), std::span(elements));
        for (Index row = top; row < std::min(top + chunk.rows, rows.end); ++row) {
          const Count place = ((row - rows.begin) * columns.size()) + (left - columns.begin);
          std::copy_n(elements.begin() + ((row - top) * chunk.cols * parts),
                      std::min(chunk.cols, columns.end - left) * parts, out.begin() + (place * parts));
        }
      }
    }
  }

  /// A compressed chunk that the cache could not hold would be decompressed for each read of a part of it.
  static Id open_with_cache(const Node& node) {
    const auto open = [&](hid_t access) {
      return Id(readable(H5Dopen2(node.file_->id.get(), node.path_.c_str(), access), node.name()));
    };
    constexpr Count widest_element = 16;
    const Shape chunk = chunk_of(open(H5P_DEFAULT)).value_or(Shape{});
    const Id access(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access.get(), H5D_CHUNK_CACHE_NSLOTS_DEFAULT,
                       std::max(chunk.rows * chunk.cols * widest_element, Count{1} << 25U), 1);
    return open(access.get());
  }

  void read_reals(Count first, std::span<double> out) const override {
    read_part({first, first + (std::ssize(out) / numbers_.parts())}, {0, 1}, out);
  }
  void read_floats(Count first, std::span<float> out) const override {
    direct_ ? direct_->read(first * numbers_.parts(), out) : round_reals(first, out);
  }
  void read_integers(Count first, std::span<Index> out) const override {
    read_part({first, first + std::ssize(out)}, {0, 1}, out);
  }

  std::shared_ptr<const File> file_;
  Id id_;
  StoredNumbers numbers_;
  Shape shape_;
  std::optional<Shape> chunk_;
  SharedArray direct_;
};

Node::Node(const std::string& path) : path_("/") {
  const auto lock = lock_library();
  register_lzf();
  Id id(readable(H5Fopen(path.c_str(), H5F_ACC_RDONLY, reading_access().get()), path));
  file_ = std::make_shared<File>(File{path, std::move(id)});
}

Node::Node(std::shared_ptr<const File> file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

std::string Node::name() const {
  return path_ == "/" ? file_->path : file_->path + ":" + printable(path_);
}

Id Node::open() const {
  return Id(readable(H5Oopen(file_->id.get(), path_.c_str(), H5P_DEFAULT), name()));
}

bool Node::is_group() const {
  return H5Iget_type(open().get()) == H5I_GROUP;
}

bool Node::has(const std::string& child) const {
  return H5Oexists_by_name(file_->id.get(), (std::filesystem::path(path_) / child).c_str(), H5P_DEFAULT) > 0;
}

Node Node::at(const std::string& child) const {
  Node node(file_, std::filesystem::path(path_) / child);
  if (!has(child)) throw bad_input("{}: there is no such group or dataset", node.name());
  return node;
}

Node Node::parent() const {
  return {file_, std::filesystem::path(path_).parent_path()};
}

std::vector<Node> Node::children() const {
  std::vector<Node> nodes;
  for (const std::string& path : descendants()) {
    if (Node node(file_, path); node.parent().path_ == path_) nodes.push_back(std::move(node));
  }
  return nodes;
}

std::vector<std::string> Node::descendants() const {
  std::vector<std::string> paths;
  const auto collect = [](hid_t /*group*/, const char* path, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return 0;
  };
  readable(H5Lvisit_by_name(file_->id.get(), path_.c_str(), H5_INDEX_NAME, H5_ITER_INC, collect, &paths, H5P_DEFAULT),
           name());
  for (std::string& path : paths) path = std::filesystem::path(path_) / path;
  return paths;
}

bool Node::has_attribute(const char* name) const {
  return H5Aexists_by_name(file_->id.get(), path_.c_str(), name, H5P_DEFAULT) > 0;
}

struct Node::Attribute {
  Attribute(const Node& node, const char* name)
      : where(fmt::format("{}, attribute {}", node.name(), name)),
        owner(node.open()),
        id(readable(H5Aopen(owner.get(), name, H5P_DEFAULT), where)),
        type(readable(H5Aget_type(id.get()), where)),
        size(H5Sget_simple_extent_npoints(Id(H5Aget_space(id.get())).get())) {}

  std::string where;
  Id owner;  ///< Opened by name, an attribute behind an external link would take its text from the wrong file.
  Id id;
  Id type;
  Count size;
};

std::optional<std::string> Node::text_attribute(const char* name) const {
  if (!has_attribute(name)) return std::nullopt;
  const auto [where, owner, id, type, size] = Attribute(*this, name);
  if (H5Tget_class(type.get()) != H5T_STRING || size != 1) throw bad_input("{}: must be one string", where);
  if (H5Tis_variable_str(type.get()) > 0) {
    char* raw = nullptr;
    readable(H5Aread(id.get(), type.get(), static_cast<void*>(&raw)), where);
    const std::unique_ptr<char, decltype(&H5free_memory)> text(raw, H5free_memory);
    return text ? text.get() : "";
  }
  std::string text(H5Tget_size(type.get()), '\0');
  readable(H5Aread(id.get(), type.get(), text.data()), where);
  return text.substr(0, text.find('\0'));
}

std::map<std::string, std::optional<std::string>> Node::attributes() const {
  using Texts = std::map<std::string, std::optional<std::string>>;
  Texts texts;
  const auto collect = [](hid_t /*owner*/, const char* name, const H5A_info_t* /*info*/, void* all) -> herr_t {
    static_cast<Texts*>(all)->try_emplace(name);
    return 0;
  };
  readable(H5Aiterate2(open().get(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &texts), name());
  for (auto& [name, text] : texts) {
    const Attribute attribute(*this, name.c_str());
    if (H5Tget_class(attribute.type.get()) != H5T_STRING) continue;
    text = attribute.size == 1 ? text_attribute(name.c_str()) : "";
  }
  return texts;
}

bool Node::has_numeric_attribute(const char* name) const {
  if (!has_attribute(name)) return false;
  const StoredNumbers numbers(Attribute(*this, name).type);
  return numbers.exist() && numbers.field() == Field::real;
}

class Node::NumericAttribute final : public Array {
 public:
  explicit NumericAttribute(Attribute attribute)
      : Array(describe(attribute.where, attribute.size, StoredNumbers(attribute.type))),
        attribute_(std::move(attribute)) {}

 private:
  template <typename T>
  void read_part(Count first, std::span<T> out) const {
    std::vector<T> all(size());
    const auto lock = lock_library();
    readable(H5Aread(attribute_.id.get(), native_type<T>(), all.data()), name());
    std::copy_n(all.begin() + first, out.size(), out.begin());
  }

  void read_reals(Count first, std::span<double> out) const override { read_part(first, out); }
  void read_integers(Count first, std::span<Index> out) const override { read_part(first, out); }

  Attribute attribute_;
};

SharedArray Node::numeric_attribute(const char* name) const {
  Attribute attribute(*this, name);
  if (!has_numeric_attribute(name)) throw bad_input("{}: must hold numbers", attribute.where);
  return std::make_shared<NumericAttribute>(std::move(attribute));
}

std::vector<Index> Node::dimensions() const {
  const Id dataset(H5Dopen2(file_->id.get(), path_.c_str(), H5P_DEFAULT));
  return dataset.get() >= 0 && StoredNumbers::of_dataset(dataset).exist() ? dimensions_of(dataset)
                                                                          : std::vector<Index>{};
}

bool Node::is_dimension_scale() const {
  return has_attribute("CLASS") && attributes().at("CLASS") == "DIMENSION_SCALE";
}

Storage Node::storage() const {
  const Id dataset = open();
  const StoredNumbers numbers = StoredNumbers::of_dataset(dataset);
  const Id& type = numbers.part();
  const bool is_enumeration = H5Tget_class(type.get()) == H5T_ENUM;
  const bool is_boolean =
      is_enumeration && H5Tget_nmembers(type.get()) == 2 && H5Tget_member_index(type.get(), "TRUE") >= 0;
  Storage storage{numbers.has_integer_parts(), is_enumeration && !is_boolean, H5Tget_sign(type.get()) == H5T_SGN_2,
                  8 * static_cast<int>(H5Tget_size(type.get()))};
  std::array<double, 2> fill{};  // unless it has one
  H5Pget_fill_value(Id(H5Dget_create_plist(dataset.get())).get(), numbers.with_parts(H5T_NATIVE_DOUBLE).get(),
                    fill.data());
  storage.fill = std::abs(fill[1]) > std::abs(fill[0]) ? fill[1] : fill[0];
  storage.has_unwritten_chunks = unwritten_elements(dataset, grid().shape, name()) > 0;
  return storage;
}

SharedArray Node::array() const {
  return Dataset::open(*this, 1);
}

Grid Node::grid() const {
  const std::shared_ptr<const Dataset> dataset = Dataset::open(*this, 2);
  return {name(),
          dataset->shape(),
          dataset->tile(),
          false,
          dataset->field(),
          [dataset](Range rows, Range columns, std::span<double> out) { dataset->read_part(rows, columns, out); }};
}

}  // namespace dspmv::hdf5
