#include "io/packed/petsc.hpp"

#include <limits>

#include "core/text.hpp"
#include "io/sources/layouts.hpp"

namespace dspmv::petsc {
namespace {

constexpr std::endian order = std::endian::big;
constexpr Range class_ids{1211211, 1211300};
constexpr Index index_set_id = 1211218;
constexpr Index largest_narrow = std::numeric_limits<std::int32_t>::max();

/// The class id with which `bytes` begin, as an integer of that width, or else 0.
Index class_id_in(std::string_view bytes, Count width) {
  if (std::ssize(bytes) < width) return 0;
  std::uint64_t word = 0;
  for (const unsigned char byte : bytes.substr(0, width)) word = word * 256 + byte;
  return class_ids.contains(static_cast<Index>(word)) ? static_cast<Index>(word) : 0;
}

struct Object {
  Role role = Role::matrix;
  Shape shape;
  SharedArray pointers;  ///< Null if it is dense.
  SharedArray columns;
  PackedValues values;
};

/// Goes from object to object. Its members are collective.
class Walk {
 public:
  Walk(const Comm& comm, SharedBytes file, StoredType stored)
      : comm_(comm), file_(std::move(file)), stated_bytes_(bytes_stated_by(stored)) {}

  /// Empty at the end of the file, and at an object of unknown size. Index sets are passed over.
  std::optional<Object> next() {
    const Index id = collectively(comm_, [&] {
      if (offset_ == 0 && id_at(0) == 0) word_.bytes = 8;  // one build wrote the file, so the first id tells for all
      while (id_at(offset_) == index_set_id) take(take(2)->at<Index>(1));
      return id_at(std::exchange(offset_, offset_ + word_.bytes));
    });
    if (id != matrix_id && id != vector_id) return std::nullopt;

    Object object;
    object.role = id == matrix_id ? Role::matrix : Role::vector;
    const SharedArray lengths = collectively(comm_, [&] { return read_sizes(object); });
    if (lengths) object.pointers = pointers_from(comm_, lengths);
    collectively(comm_, [&] { pass_entries(object); });
    return object;
  }

 private:
  [[nodiscard]] Index id_at(Count offset) const { return class_id_in(file_->text(offset, word_.bytes), word_.bytes); }

  SharedArray take(Count words) {
    SharedArray array = packed_array(file_, offset_, words, word_);
    offset_ += words * word_.bytes;
    return array;
  }

  /// Returns the row lengths, or null if it is dense.
  SharedArray read_sizes(Object& object) {
    const auto number = [&] { return take(1)->at<Index>(0); };
    const Index rows = number();
    object.shape = checked_shape(file_->name(), rows, object.role == Role::matrix ? number() : 1);
    object.values.count = object.role == Role::matrix ? number() : -1;
    if (object.values.count != -1) return take(rows);
    object.values.count = dense_size(file_->name(), object.shape);
    return nullptr;
  }

  void pass_entries(Object& object) {
    if (object.pointers) {
      // A build with 32-bit integers writes its largest one for a count that does not fit.
      const auto total = object.pointers->at<Count>(object.shape.rows);
      if (object.values.count == largest_narrow && total > largest_narrow) object.values.count = total;
      require_total(*object.pointers, object.values.count);
      object.columns = take(object.values.count);
      object.values.is_sparse = true;
    }
    object.values.offset = offset_;
    object.values.bytes = scalar_bytes(object.values.count);
    object.values.order = order;
    offset_ += object.values.count * object.values.bytes;
  }

  /// The end of the file is weaker evidence than another object, since a matrix and its vectors together can have the
  /// size of the matrix with wider scalars.
  [[nodiscard]] Count scalar_bytes(Count values) const {
    const Count left = file_->size() - offset_;
    const auto meets_object = [&](Count bytes) {
      return values <= left / bytes && id_at(offset_ + values * bytes) != 0;
    };
    const auto meets_end = [&](Count bytes) { return values <= left / bytes && values * bytes == left; };
    if (stated_bytes_ != 0 && (meets_object(stated_bytes_) || meets_end(stated_bytes_))) return stated_bytes_;
    for (const Count bytes : {4, 8, 16}) {
      if (meets_object(bytes)) return bytes;
    }
    for (const Count bytes : {8, 4, 16}) {
      if (meets_end(bytes)) return bytes;
    }
    throw bad_input(
        "{}: {} values should start at byte {}, and end with the file or at another PETSc object, but {} bytes follow; "
        "it may have been cut short",
        file_->name(), values, offset_, left);
  }

  Comm comm_;
  SharedBytes file_;
  Count stated_bytes_;
  NumberType word_ = NumberType::integer(4, order);
  Count offset_ = 0;
};

/// Collective.
Object choose(Walk walk, const InputFile& file, Role role) {
  const Count wanted = file.object.empty() ? 0 : parse_integer(file.object.substr(1)).value_or(-1);
  std::optional<Object> first;
  Count number = 0;
  while (const std::optional<Object> object = walk.next()) {
    ++number;
    if (file.object.empty() ? object->role == role : number == wanted) return *object;
    if (!first) first = object;
  }
  if (!first) throw SharedError(bad_input("{}: holds no Mat or Vec, or another PETSc object comes first", file.path));
  if (file.object.empty()) return *first;
  throw SharedError(bad_input("{}: the objects of a PETSc file go by their numbers, which here run from {}:/1 to :/{}",
                              file.name(), file.path, number));
}

/// Collective. One build wrote all of the file. A matrix whose imaginary parts are zero can look like any other, so
/// the first objects of the file testify too.
void require_plausible_scalars(const Comm& comm, const SharedBytes& file, const PackedValues& values,
                               StoredType stored) {
  const bool is_narrow = values.bytes == size_of<float>;
  if (is_narrow && values.offset + values.count * size_of<float> < file->size()) return;  // so they were not cut
  std::vector<PackedValues> witnesses{values};
  shared_error_of([&] {  // a fault in another object is no concern here
    Walk walk(comm, file, StoredType::inferred);
    for (int i = 0; i < 3 && values.bytes == size_of<double>; ++i) {
      const std::optional<Object> other = walk.next();
      if (!other) break;
      if (other->values.bytes == size_of<double>) witnesses.push_back(other->values);
    }
  });
  on_root(comm, [&] {
    for (const PackedValues& certificate : witnesses) require_plausible(*file, certificate, stored);
  });
}

NumberType word_for(Count largest) {
  return NumberType::integer(largest <= largest_narrow ? 4 : 8, order);
}

}  // namespace

bool has_mark(std::string_view head) {
  return class_id_in(head, 4) != 0 || class_id_in(head, 8) != 0;
}

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role, StoredType stored) {
  const SharedBytes bytes = collectively(comm, [&] { return file.open_as_stored(); });
  const Object object = choose(Walk(comm, bytes, stored), file, role);
  const SharedArray values = collectively(comm, [&] { return open_values(bytes, object.values, stored); });
  if (!object.values.fit(stored)) require_plausible_scalars(comm, bytes, object.values, stored);
  std::unique_ptr<MatrixSource> source = collectively(comm, [&] {
    if (!object.pointers) return dense_matrix(values, object.shape, Major::rows, role);
    return compressed_matrix(file.name(), object.shape, {Major::rows, object.pointers, object.columns, values});
  });
  source->caveat = caveat_on(object.values, stored);
  return source;
}

PackedValues find_values(const Comm& comm, const InputFile& file, Role role, StoredType stored) {
  const SharedBytes bytes = collectively(comm, [&] { return file.open_as_stored(); });
  return choose(Walk(comm, bytes, stored), file, role).values;
}

PackedHeader matrix_header(Shape shape, Count entries) {
  return {{matrix_id, shape.rows, shape.cols, entries}, word_for(std::max({shape.rows, shape.cols, entries}))};
}

PackedHeader vector_header(Count length) {
  return {{vector_id, length}, word_for(length)};
}

}  // namespace dspmv::petsc
