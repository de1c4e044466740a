#include "io/hdf5/binsparse.hpp"

#include <array>
#include <limits>

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "io/hdf5/packing.hpp"

namespace dspmv::binsparse {
namespace {

using Json = nlohmann::json;

struct Format {
  std::string_view name;
  Layout layout;
  Major major;
};

constexpr std::array formats{
    Format{"CSR", Layout::compressed, Major::rows},
    Format{"CSC", Layout::compressed, Major::columns},
    Format{"DCSR", Layout::doubly_compressed, Major::rows},
    Format{"DCSC", Layout::doubly_compressed, Major::columns},
    Format{"COO", Layout::coordinates, Major::rows},
    Format{"COOR", Layout::coordinates, Major::rows},
    Format{"COOC", Layout::coordinates, Major::columns},
    Format{"CVEC", Layout::coordinates, Major::rows},
    Format{"DMAT", Layout::dense, Major::rows},
    Format{"DMATR", Layout::dense, Major::rows},
    Format{"DMATC", Layout::dense, Major::columns},
    Format{"DVEC", Layout::dense, Major::rows},
};

std::optional<Symmetry> symmetry_in(std::string_view structure) {
  if (structure == "general") return Symmetry::general;
  if (!structure.ends_with("_lower") && !structure.ends_with("_upper")) return std::nullopt;
  structure = structure.substr(0, structure.rfind('_'));
  if (structure == "symmetric") return Symmetry::symmetric;
  if (structure == "hermitian") return Symmetry::hermitian;
  return structure == "skew_symmetric" ? std::optional(Symmetry::skew) : std::nullopt;
}

Descriptor interpret(const Json& json, const std::string& name) {
  const auto unsupported = [&](const char* key, std::string_view supported) {
    return bad_input("{}: its Binsparse {} is {}; dspmv reads {}", name, key, excerpt(json.at(key).dump()), supported);
  };
  const auto size_in = [&](const Json& number) -> Count {
    if (number.is_number_unsigned() && number.get<std::uint64_t>() < std::numeric_limits<Count>::max()) return number;
    throw bad_input("{}: the binsparse attribute has {} for a size", name, excerpt(number.dump()));
  };
  if (!json.at("version").get<std::string>().starts_with("0.")) throw unsupported("version", "0.1");
  if (json.contains("custom")) throw unsupported("custom", "the formats that have names");
  const auto* format = std::ranges::find(formats, json.at("format").get<std::string>(), &Format::name);
  if (format == formats.end()) throw unsupported("format", "CSR, CSC, DCSR, DCSC, COO, DMAT, CVEC and DVEC");
  const bool is_vector = format->name.ends_with("VEC");
  const Json& sizes = json.at("shape");
  if (sizes.size() != (is_vector ? 1U : 2U)) throw unsupported("shape", "a size for each dimension of the format");
  const std::optional<Symmetry> symmetry = symmetry_in(json.value("structure", "general"));
  if (!symmetry) throw unsupported("structure", "symmetric, Hermitian and skew-symmetric triangles");
  const std::string value_type = json.at("data_types").at("values");
  const bool is_iso = value_type.starts_with("iso[");
  if (is_iso && format->layout == Layout::dense) throw unsupported("data_types", "iso values in sparse formats");

  return {format->layout,
          format->major,
          is_vector,
          checked_shape(name, size_in(sizes.at(0)), is_vector ? 1 : size_in(sizes.at(1))),
          size_in(json.at("number_of_stored_values")),
          value_type.find("complex") == std::string::npos ? Field::real : Field::complex,
          *symmetry,
          is_iso,
          json.value("fill", false)};
}

class Arrays {
 public:
  Arrays(const hdf5::Node& group, const Descriptor& descriptor) : group_(group), descriptor_(descriptor) {}

  /// An array of no elements may be left out of the file.
  [[nodiscard]] SharedArray optional(const char* name) const {
    return descriptor_.entries == 0 && !group_.has(name) ? constant_array(group_.name(), 0, 0.0) : open(name);
  }

  [[nodiscard]] SharedArray for_each_entry(const char* name) const {
    SharedArray array = optional(name);
    array->require_size(descriptor_.entries, "as the binsparse attribute says");
    return array;
  }

  [[nodiscard]] SharedArray values() const {
    if (!descriptor_.is_iso) return for_each_entry("values");
    if (descriptor_.entries == 0) return constant_array(group_.name(), 0, 0.0);
    const Complex<double> value = single("values");
    const std::string name = group_.at("values").name();
    const bool is_real = descriptor_.field == Field::real && value.im == 0;
    return is_real ? constant_array(name, descriptor_.entries, value.re)
                   : constant_array(name, descriptor_.entries, value);
  }

  [[nodiscard]] Complex<double> single(const char* name) const {
    const SharedArray array = open(name);
    array->require_size(1, "as the binsparse attribute says");
    return array->at<Complex<double>>(0);
  }

 private:
  [[nodiscard]] SharedArray open(const std::string& name) const {
    SharedArray array = name == "values" ? hdf5::unpacked_array(group_.at(name)) : group_.at(name).array();
    // Binsparse has the parts alternate in a real dataset, but h5py would save a compound.
    const bool holds_parts = (name == "values" || name == "fill_value") && descriptor_.field == Field::complex &&
                             array->field() == Field::real;
    return holds_parts ? complex_array(std::move(array)) : array;
  }

  const hdf5::Node& group_;
  const Descriptor& descriptor_;
};

std::unique_ptr<MatrixSource> open_stored(const hdf5::Node& group, const Descriptor& descriptor, Role role) {
  const Arrays arrays(group, descriptor);
  const auto& [layout, major, is_vector, shape, entries, field, symmetry, is_iso, has_fill] = descriptor;
  if (const Complex<double> fill = has_fill ? arrays.single("fill_value") : 0; fill != 0) {
    throw bad_input("{}: its fill value is {}; dspmv reads matrices whose other entries are zero", group.name(),
                    fill.im == 0 ? fmt::to_string(fill.re) : fmt::to_string(fill));
  }
  if (layout == Layout::dense) return dense_matrix(arrays.values(), shape, major, role);

  SharedArray minor = is_vector ? nullptr : arrays.for_each_entry("indices_1");
  if (layout == Layout::coordinates) {
    SharedArray lines = arrays.for_each_entry("indices_0");
    if (major == Major::columns) std::swap(lines, minor);
    return coordinate_matrix(group.name(), shape, lines, minor, arrays.values());
  }
  return compressed_matrix(group.name(), shape,
                           {major, group.at("pointers_to_1").array(), minor, arrays.values(),
                            layout == Layout::doubly_compressed ? arrays.optional("indices_0") : nullptr});
}

}  // namespace

Descriptor parse_descriptor(const std::string& json, const std::string& name) {
  // Copying and printing JSON recurse, so a deep nest would overflow the stack.
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth < 32; };
  try {
    const Json whole = Json::parse(json, is_shallow);
    return interpret(whole.value("binsparse", whole), name);  // drafts of the format lack the outer key
  } catch (const Json::exception& error) {
    throw bad_input("{}: the binsparse attribute is damaged: {}", name, printable(error.what()));
  }
}

std::unique_ptr<MatrixSource> open_matrix(const hdf5::Node& group, Role role) {
  const Descriptor descriptor = parse_descriptor(group.text_attribute("binsparse").value_or(""), group.name());
  return mirrored(open_stored(group, descriptor, role), descriptor.symmetry, "the Binsparse structure");
}

}  // namespace dspmv::binsparse
