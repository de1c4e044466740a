#include "io/packed/numpy.hpp"

#include "core/text.hpp"
#include "io/packed/packed.hpp"
#include "io/sources/layouts.hpp"
#include "io/sources/names.hpp"

namespace dspmv::numpy {
namespace {

constexpr std::string_view mark = "\x93NUMPY";

/// The header is a Python literal, as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class NpyFile {
 public:
  explicit NpyFile(SharedBytes file) : file_(std::move(file)) {
    constexpr Count length_offset = 8;
    constexpr Count longest_header = Count{1} << 16U;
    const std::string head = file_->text(0, length_offset + 4);
    if (!has_mark(head) || std::ssize(head) < length_offset + 4) throw damaged();
    const Count length_bytes = head[mark.size()] == 1 ? 2 : 4;  // by the format's version
    Count length = 0;
    for (Count i = length_bytes; i-- > 0;) length = length * 256 + static_cast<unsigned char>(head[length_offset + i]);
    if (length > longest_header) throw damaged();
    header_ = file_->text(length_offset + length_bytes, length);
    data_offset_ = length_offset + length_bytes + length;
  }

  [[nodiscard]] Major major() const {
    const std::string_view order = field("'fortran_order'", ':', ',');
    if (order.ends_with("True") == order.ends_with("False")) throw damaged();
    return order.ends_with("True") ? Major::columns : Major::rows;
  }

  /// One dimension counts as a column.
  [[nodiscard]] Shape shape() const {
    std::vector<Index> sizes;
    for (std::string_view rest = field("'shape'", '(', ')'); rest.find_first_not_of(' ') != std::string::npos;) {
      std::string size(rest.substr(0, rest.find(',')));
      rest.remove_prefix(std::min(rest.size(), size.size() + 1));
      std::erase_if(size, [](char c) { return c == ' ' || c == 'L'; });  // as Python 2 spelled long integers
      sizes.push_back(parse_integer(size).value_or(-1));
    }
    if (sizes.empty() || sizes.size() > 2) {
      throw bad_input("{}: has {} dimensions, and must have one or two", file_->name(), sizes.size());
    }
    return checked_shape(file_->name(), sizes.front(), sizes.size() == 2 ? sizes.back() : 1);
  }

  [[nodiscard]] SharedArray numbers() const {
    return packed_array(file_, data_offset_, dense_size(file_->name(), shape()), type());
  }

  /// Of an array that is one short string, in bytes or in UTF-32.
  [[nodiscard]] std::string text() const {
    std::string text = file_->text(data_offset_, 64);
    std::erase(text, '\0');
    return text;
  }

 private:
  [[nodiscard]] NumberType type() const {
    const std::string_view code = field("'descr'", '\'', '\'');
    const Count bytes = code.size() > 2 ? parse_integer(code.substr(2)).value_or(0) : 0;
    if (bytes > 0 && bytes <= 32 && std::string_view("<>|").find(code[0]) != std::string::npos) {
      const std::endian order = code[0] == '>' ? std::endian::big : std::endian::little;
      if (code[1] == 'c' && bytes % 8 == 0) return {NumberType::Kind::complex, bytes, order};
      if (code[1] == 'f') return NumberType::real(bytes, order);
      if (code[1] == 'i') return NumberType::integer(bytes, order);
      if (code[1] == 'u' || code[1] == 'b') return {NumberType::Kind::natural, bytes, order};
    }
    throw bad_input("{}: its type {} is none of integers, real or complex numbers and Booleans", file_->name(),
                    excerpt(code));
  }

  /// What stands between two characters after `key`.
  [[nodiscard]] std::string_view field(std::string_view key, char opening, char closing) const {
    const std::size_t at = header_.find(key);
    const std::size_t begin = at == std::string::npos ? at : header_.find(opening, at + key.size());
    const std::size_t end = begin == std::string::npos ? begin : header_.find(closing, begin + 1);
    if (end == std::string::npos) throw damaged();
    return std::string_view(header_).substr(begin + 1, end - begin - 1);
  }

  [[nodiscard]] Error damaged() const { return bad_input("{}: its NumPy header is damaged", file_->name()); }

  SharedBytes file_;
  std::string header_;
  Count data_offset_ = 0;
};

bool has(const std::vector<Member>& members, std::string_view name) {
  return std::ranges::find(members, name, &Member::name) != members.end();
}

}  // namespace

bool has_mark(std::string_view head) {
  return head.starts_with(mark);
}

bool is_sparse_matrix(const std::vector<Member>& members) {
  const bool has_coordinates = has(members, "/row.npy") && has(members, "/col.npy");
  return has(members, "/format.npy") || has(members, "/indptr.npy") ||
         (has_coordinates && (has(members, "/shape.npy") || has(members, "/data.npy")));
}

std::unique_ptr<MatrixSource> open_dense(const InputFile& file, Role role) {
  const NpyFile array(file.open());
  return dense_matrix(array.numbers(), array.shape(), array.major(), role);
}

std::unique_ptr<MatrixSource> open_sparse(const InputFile& file) {
  const std::vector<Member> members = members_of(file.path);
  const auto open = [&](std::string_view name) {
    const auto member = std::ranges::find(members, fmt::format("/{}.npy", name), &Member::name);
    if (member == members.end()) {
      throw bad_input("{}: has no {}.npy; save SciPy's arrays under their own names, or see if it was cut short",
                      file.path, name);
    }
    return NpyFile(open_member(file.path, *member));
  };
  const auto array = [&](std::string_view name) { return open(name).numbers(); };

  const auto infer_format = [&]() -> std::string {
    if (!has(members, "/indptr.npy")) return "coo";
    const std::optional<Major> major = major_by_shape(shape_in(*array("shape")), array("indptr")->size());
    if (major) return *major == Major::rows ? "csr" : "csc";
    throw bad_input(
        "{}: nothing says whether this square matrix is stored by rows or by columns; save it with "
        "scipy.sparse.save_npz",
        file.path);
  };

  const std::string format = has(members, "/format.npy") ? open("format").text() : infer_format();
  if (format != "csr" && format != "csc" && format != "coo") {
    throw bad_input("{}: its format is {}; dspmv reads CSR, CSC and COO, so save its tocsr()", file.path,
                    excerpt(format));
  }
  const Shape shape = shape_in(*array("shape"));
  const Major major = format == "csr" ? Major::rows : Major::columns;
  std::unique_ptr<MatrixSource> source;
  if (format == "coo") {
    source = coordinate_matrix(file.path, shape, array("row"), array("col"), array("data"));
  } else {
    source = compressed_matrix(file.path, shape, {major, array("indptr"), array("indices"), array("data")});
  }
  for (const Member& member : members) refuse_separate_parts(*source, member.name);
  return source;
}

}  // namespace dspmv::numpy
