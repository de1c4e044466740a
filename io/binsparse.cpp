#include "io/binsparse.hpp"

#include <limits>

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "io/hdf5.hpp"

namespace dspmv::binsparse {
namespace {

using Json = nlohmann::json;

struct Descriptor {
  Shape shape;
  Count entries = 0;
  bool is_iso = false;  ///< One value stands for all entries.
};

Count size_in(const Json& number, const std::string& name) {
  if (number.is_number_unsigned() && number.get<std::uint64_t>() < std::numeric_limits<Count>::max()) return number;
  throw bad_input("{}: the binsparse attribute has {} for a size", name, excerpt(number.dump()));
}

/// Refuses whatever would change the meaning of the arrays.
Descriptor interpret(const Json& json, const std::string& name) {
  const auto require = [&](bool holds, const char* key, std::string_view supported) {
    if (holds) return;
    throw bad_input("{}: its Binsparse {} is {}; dspmv reads {}", name, key, excerpt(json.at(key).dump()), supported);
  };
  const std::string value_type = json.at("data_types").at("values");
  require(json.at("version").get<std::string>().starts_with("0."), "version", "0.1");
  require(json.at("format") == "CSR", "format", "CSR");
  require(json.at("shape").size() == 2, "shape", "matrices");
  require(json.value("structure", "general") == "general", "structure", "matrices that are stored whole");
  require(!json.value("fill", false), "fill", "matrices whose other entries are zero");
  if (value_type.find("complex") != std::string::npos) {
    throw bad_input("{}: the values are complex, and dspmv computes with real numbers only", name);
  }
  return {{size_in(json.at("shape").at(0), name), size_in(json.at("shape").at(1), name)},
          size_in(json.at("number_of_stored_values"), name),
          value_type.starts_with("iso[")};
}

Descriptor read_descriptor(const hdf5::File& data, const std::string& group, const std::string& name) {
  if (!data.has(group)) throw bad_input("{}: there is no such group", name);
  const std::optional<std::string> text = data.text_attribute(group, "binsparse");
  if (!text) {
    throw bad_input(
        "{}: has no 'binsparse' attribute. In HDF5, dspmv reads Binsparse CSR; name its group as FILE:/group", name);
  }
  try {
    const Json json = Json::parse(*text);
    return interpret(json.value("binsparse", json), name);  // drafts of the format lack the outer key
  } catch (const Json::exception& error) {
    throw bad_input("{}: the binsparse attribute is damaged: {}", name, error.what());
  }
}

/// An array of no elements may be left out of the file, and gives null.
std::unique_ptr<hdf5::Dataset> open_array(const hdf5::File& data, const std::string& path, Count size, bool is_index) {
  if (size == 0) return nullptr;
  hdf5::Dataset dataset = data.dataset(path);
  if (dataset.size() != size) {
    throw bad_input("{}: has {} elements, but the binsparse attribute calls for {}", dataset.name(), dataset.size(),
                    size);
  }
  if (is_index && !dataset.holds_integers()) throw bad_input("{}: must hold integers", dataset.name());
  return std::make_unique<hdf5::Dataset>(std::move(dataset));
}

class BinsparseSource final : public RowSource {
 public:
  BinsparseSource(const std::string& name, std::shared_ptr<hdf5::File> data, const std::string& prefix,
                  const Descriptor& descriptor)
      : RowSource({name, descriptor.shape, static_cast<double>(descriptor.entries)}),
        descriptor_(descriptor),
        data_(std::move(data)),
        pointers_(open_array(*data_, prefix + "pointers_to_1", shape().rows + 1, true)),
        columns_(open_array(*data_, prefix + "indices_1", descriptor.entries, true)),
        values_(open_array(*data_, prefix + "values",
                           descriptor.is_iso ? std::min<Count>(1, descriptor.entries) : descriptor.entries, false)) {}

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const override {
    std::vector<Count> starts(rows.size() + 1);
    pointers_->read(rows.begin, std::span(starts));
    for (Index i = rows.begin; i <= rows.end; ++i) {
      const Count start = starts[i - rows.begin];
      const Count previous = i == rows.begin ? 0 : starts[i - rows.begin - 1];
      const Count least = i == shape().rows ? descriptor_.entries : previous;
      if (start < least || start > (i == 0 ? 0 : descriptor_.entries)) {
        throw bad_input("{}: element {} is {}, but row pointers must rise from 0 to the {} entries, and never fall",
                        pointers_->name(), i, start, descriptor_.entries);
      }
    }
    return starts;
  }

 private:
  void read_stored(Range /*rows*/, GlobalCsr& block) const override {
    if (block.columns.empty()) return;
    columns_->read(block.starts.front(), std::span(block.columns));
    if (descriptor_.is_iso) {
      values_->read(0, std::span(block.values).first(1));
      std::ranges::fill(block.values, double{block.values.front()});
    } else {
      values_->read(block.starts.front(), std::span(block.values));
    }
  }

  Descriptor descriptor_;
  std::shared_ptr<hdf5::File> data_;
  std::unique_ptr<hdf5::Dataset> pointers_;
  std::unique_ptr<hdf5::Dataset> columns_;
  std::unique_ptr<hdf5::Dataset> values_;
};

}  // namespace

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file) {
  // Shared with the source, so that a rank whose source fails does not close the file ahead of the others.
  const auto data = std::make_shared<hdf5::File>(comm, file.path);
  return collectively(comm, [&] {
    const std::string group = file.object.empty() ? "/" : file.object;
    const Descriptor descriptor = read_descriptor(*data, group, file.name());
    return std::make_unique<BinsparseSource>(file.name(), data, group.ends_with('/') ? group : group + "/", descriptor);
  });
}

}  // namespace dspmv::binsparse
