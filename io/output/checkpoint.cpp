#include "io/output/checkpoint.hpp"

#include <bit>

#include <nlohmann/json.hpp>

#include "core/random.hpp"
#include "io/output/checkpoint_format_1.hpp"

namespace dspmv {
namespace {

constexpr int format_version = 2;
constexpr const char* header_name = "checkpoint";
constexpr const char* numbers_name = "state";

/// Of the elements of a dataset from `first` on. Those of its stretches add up, however it is cut.
template <RealScalar R>
std::uint64_t checksum_of(Count first, std::span<const R> elements) {
  std::uint64_t sum = 0;
  for (const double element : elements) sum += Random(first++).at(std::bit_cast<std::uint64_t>(element)).bits();
  return sum;
}

std::optional<CheckpointFields> cut_into_fields(const nlohmann::json& places, const std::vector<double>& numbers) {
  CheckpointFields fields;
  for (const auto& [name, place] : places.items()) {
    const auto [begin, end] = place.get<std::pair<Count, Count>>();
    if (begin < 0 || end < begin || end > std::ssize(numbers)) return std::nullopt;
    fields[name].assign(numbers.begin() + begin, numbers.begin() + end);
  }
  return fields;
}

hdf5::Node open_root(const Comm& comm, const std::string& path) {
  on_root(comm, [&] {
    if (!hdf5::is_hdf5(path)) throw bad_input("{}: is damaged, or is no checkpoint: it is not an HDF5 file", path);
  });
  return collectively(comm, [&] { return hdf5::Node(path); });
}

}  // namespace

CheckpointWriter::CheckpointWriter(const Comm& comm, const std::string& path, const std::string& provenance)
    : comm_(comm), file_(comm, path, provenance, {.is_lasting = true}) {}

void CheckpointWriter::add_fields(const CheckpointFields& fields) {
  std::vector<double> numbers;
  for (const auto& [name, values] : fields) {
    places_[name] = {std::ssize(numbers), std::ssize(numbers) + std::ssize(values)};
    numbers.insert(numbers.end(), values.begin(), values.end());
  }
  file_.add_dataset<double>(numbers_name, comm_.broadcast(std::ssize(numbers)));
  on_root(comm_, [&] { file_.write<double>(numbers_name, 0, numbers); });
  checksums_[numbers_name] = comm_.broadcast(checksum_of<double>(0, numbers));
}

template <Scalar T>
void CheckpointWriter::add_vectors(const std::string& name, const Layout& layout, Count count,
                                   const std::function<std::vector<T>(Count)>& local) {
  file_.add_dataset<Real<T>>(name, count * layout.total() * parts_in<T>);
  std::uint64_t checksum = 0;
  for (Count i = 0; i < count; ++i) {
    const std::vector<T> stretch = layout.to_file_order(local(i), layout.partition());
    const Count first = ((i * layout.total()) + layout.owned().begin) * parts_in<T>;
    const auto parts = parts_of(std::span(stretch));
    collectively(comm_, [&] { file_.write(name, first, parts); });
    checksum += checksum_of(first, parts);
  }
  checksums_[name] = comm_.sum(checksum);
}

void CheckpointWriter::close(const CheckpointHeader& header) {
  const nlohmann::json json{{"format", format_version},
                            {"problem", header.problem},
                            {"iterations", header.iterations},
                            {"fields", places_},
                            {"checksums", checksums_}};
  file_.add_attribute(header_name, json.dump());
  file_.close();
}

CheckpointReader::CheckpointReader(const Comm& comm, const std::string& path)
    : comm_(comm), root_(open_root(comm, path)) {
  collectively(comm, [&] {
    const std::optional<std::string> description = root_.text_attribute(header_name);
    if (!description) {
      throw bad_input("{}: is damaged, or is no checkpoint: it lacks the attribute of one", root_.name());
    }
    try {
      read_state(*description);
    } catch (const nlohmann::json::exception&) {
      throw bad_input("{}: is damaged: its attribute '{}' does not describe a checkpoint", root_.name(), header_name);
    }
  });
}

void CheckpointReader::read_state(const std::string& description) {
  const nlohmann::json json = nlohmann::json::parse(description);
  const int format = json.at("format");
  if (format < 1 || format > format_version) {
    throw bad_input("{}: is a checkpoint of format {}, and this dspmv reads formats 1 to {}", root_.name(), format,
                    format_version);
  }
  json.at("problem").get_to(header_.problem);
  json.at("iterations").get_to(header_.iterations);
  json.at("checksums").get_to(checksums_);

  const SharedArray stored = root_.at(numbers_name).array();
  std::vector<double> numbers(stored->size());
  stored->read(0, std::span(numbers));
  require_checksum(numbers_name, checksum_of<double>(0, numbers));

  const auto fields =
      format == 1 ? name_format_1_fields(header_, numbers) : cut_into_fields(json.at("fields"), numbers);
  if (!fields) throw bad_input("{}: is damaged: the dataset '{}' does not hold its fields", root_.name(), numbers_name);
  fields_ = *fields;
}

void CheckpointReader::require_checksum(const std::string& name, std::uint64_t checksum) const {
  if (checksums_.contains(name) && checksums_.at(name) == checksum) return;
  throw bad_input("{}: is damaged: the dataset '{}' does not have its checksum", root_.name(), name);
}

template <Scalar T>
void CheckpointReader::read_vectors(const std::string& name, const Layout& layout, Count count,
                                    const std::function<void(Count, const std::vector<T>&)>& take) const {
  const SharedArray stored = collectively(comm_, [&] {
    SharedArray array = root_.at(name).array();
    array->require_size(count * layout.total() * parts_in<T>, "for the vectors of this state");
    return array;
  });
  std::uint64_t checksum = 0;
  for (Count i = 0; i < count; ++i) {
    const Count first = ((i * layout.total()) + layout.owned().begin) * parts_in<T>;
    const std::vector<T> stretch = collectively(comm_, [&] {
      std::vector<Wide<T>> wide(layout.local_size());
      stored->read(first, parts_of(std::span(wide)));
      return std::vector<T>(wide.begin(), wide.end());
    });
    checksum += checksum_of(first, parts_of(std::span(stretch)));
    take(i, layout.from_file_order(stretch));
  }
  checksum = comm_.sum(checksum);
  collectively(comm_, [&] { require_checksum(name, checksum); });
}

#define DSPMV_VECTORS_OF(T, unused)                                                         \
  template void CheckpointWriter::add_vectors(const std::string&, const Layout&, Count,     \
                                              const std::function<std::vector<T>(Count)>&); \
  template void CheckpointReader::read_vectors(const std::string&, const Layout&, Count,    \
                                               const std::function<void(Count, const std::vector<T>&)>&) const;
DSPMV_FOR_EACH_SCALAR(DSPMV_VECTORS_OF, )

}  // namespace dspmv
