#include "io/hdf5/packing.hpp"

#include <array>
#include <cmath>

#include "core/text.hpp"
#include "io/text/lines.hpp"

namespace dspmv::hdf5 {
namespace {

constexpr std::array mark_attributes{"_FillValue", "missing_value"};
constexpr std::array range_attributes{"valid_range", "valid_min", "valid_max"};

/// Some programs write numbers as text, such as "0, 100". None if the attribute is absent, or is other text.
std::vector<double> numbers_in(const Node& dataset, const char* attribute) {
  if (!dataset.has_attribute(attribute)) return {};
  std::vector<double> numbers;
  if (std::optional<std::string> text = dataset.attributes().at(attribute)) {
    std::ranges::replace_if(*text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
    Words words(*text);
    for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
      const std::optional<double> number = parse_real(word);
      if (!number) return {};
      numbers.push_back(*number);
    }
    return numbers;
  }
  const SharedArray array = dataset.numeric_attribute(attribute);
  numbers.resize(array->size());
  array->read(0, std::span(numbers));
  return numbers;
}

double number_in(const Node& dataset, const char* attribute, double otherwise) {
  if (!dataset.has_attribute(attribute)) return otherwise;
  const std::vector<double> numbers = numbers_in(dataset, attribute);
  if (numbers.size() != 1) throw bad_input("{}, attribute {}: must be one number", dataset.name(), attribute);
  return numbers.front();
}

std::pair<double, double> valid_range_of(const Node& dataset) {
  const auto bound = [&](const char* attribute, double otherwise) {
    return numbers_in(dataset, attribute).empty() ? otherwise : number_in(dataset, attribute, otherwise);
  };
  const std::vector<double> range = numbers_in(dataset, "valid_range");
  if (range.empty()) return {bound("valid_min", -INFINITY), bound("valid_max", INFINITY)};
  if (range.size() != 2) throw bad_input("{}, attribute valid_range: must be two numbers", dataset.name());
  return {range[0], range[1]};
}

/// What netCDF leaves in elements that were never written.
double netcdf_fill(const Storage& storage) {
  if (!storage.holds_integers) return 0x1.ep122;
  return storage.is_signed ? 1 - std::ldexp(1, storage.bits - 1) : std::ldexp(1, storage.bits) - 1;
}

/// The conventions do not say what these would mean for the two parts of a complex number.
void refuse_packing_attributes(const Node& dataset) {
  for (const auto& [name, text] : dataset.attributes()) {
    if (!is_applied(dataset, name)) continue;
    throw bad_input(
        "{}: is complex and has the attribute {}, which dspmv applies only to real numbers; save the values that it "
        "stands for",
        dataset.name(), name);
  }
}

class Packing {
 public:
  Packing(const Node& dataset, Field field, bool is_named)
      : storage_(dataset.storage()),
        parts_(field == Field::real ? 1 : 2),
        scale_(number_in(dataset, "scale_factor", 1)),
        offset_(number_in(dataset, "add_offset", 0)) {
    if (field == Field::complex) refuse_packing_attributes(dataset);
    const std::string is_unsigned = lower_case(dataset.text_attribute("_Unsigned").value_or(""));
    wraps_ = storage_.holds_integers && is_unsigned == (storage_.is_signed ? "true" : "false");
    for (const char* attribute : mark_attributes) {
      for (const double mark : numbers_in(dataset, attribute)) {
        marks_.emplace_back(meant(mark), fmt::format("the dataset's {}", attribute));
      }
    }
    add_fill_values(dataset, is_named);

    // CF gives the range in the type that is stored, and some programs in the one that is unpacked.
    std::tie(least_, most_) = valid_range_of(dataset);
    range_may_be_unpacked_ =
        storage_.holds_integers && std::ranges::any_of(range_attributes, [&](const char* name) {
          return !numbers_in(dataset, name).empty() &&
                 !(dataset.has_numeric_attribute(name) && dataset.numeric_attribute(name)->holds_integers());
        });
  }

  [[nodiscard]] bool is_idle() const {
    return scale_ == 1 && offset_ == 0 && !wraps_ && marks_.empty() && std::isinf(least_) && std::isinf(most_);
  }

  /// In place. `position` names the element of an index, for the message about one that is missing.
  void unpack(std::span<double> numbers, const auto& position) const {
    const double least = meant(least_);
    const double most = meant(most_);
    for (Count i = 0; i < std::ssize(numbers); ++i) {
      const double stored = meant(numbers[i]);
      for (const auto& [mark, origin] : marks_) {
        if (stored == mark) throw bad_input("{} is missing: {} is {}", position(i / parts_), numbers[i], origin);
      }
      const double value = stored * scale_ + offset_;
      const bool is_outside = stored < least || stored > most;
      if (range_may_be_unpacked_ && is_outside != is_outside_as_float32(value)) {
        throw bad_input(
            "{} may be missing: it is stored as {} and means {}, and the range from {} to {} holds only one of them; "
            "give valid_range, valid_min and valid_max the type of the stored integers, or delete them",
            position(i / parts_), stored, value, least_, most_);
      }
      if (is_outside) {
        throw bad_input("{} is missing: {} lies outside its valid_range, valid_min or valid_max", position(i / parts_),
                        stored);
      }
      numbers[i] = value;
    }
  }

 private:
  /// Which is the precision of most scales and ranges.
  [[nodiscard]] bool is_outside_as_float32(double value) const {
    const auto rounded = static_cast<float>(value);
    return rounded < static_cast<float>(least_) || rounded > static_cast<float>(most_);
  }

  /// A stored number, or an attribute that is compared with those.
  [[nodiscard]] double meant(double number) const {
    if (!storage_.holds_integers) return storage_.bits == 32 ? static_cast<float>(number) : number;
    if (!wraps_ || std::isinf(number)) return number;
    const double span = std::ldexp(1, storage_.bits);
    if (storage_.is_signed) return number < 0 ? number + span : number;
    return number >= span / 2 ? number - span : number;
  }

  void add_fill_values(const Node& dataset, bool is_named) {
    const bool is_netcdf = dataset.at("/").has_attribute("_NCProperties") ||
                           (dataset.has_attribute("DIMENSION_LIST") && storage_.fill == netcdf_fill(storage_));
    if (is_netcdf && storage_.bits > 8 && !dataset.has_attribute("_FillValue")) {  // bytes have no value to spare
      marks_.emplace_back(meant(netcdf_fill(storage_)), "netCDF's default fill value");
    }
    if (storage_.has_unwritten_chunks && (storage_.fill != 0 || is_netcdf || offset_ != 0)) {
      marks_.emplace_back(meant(storage_.fill), "the fill value of chunks that were never written");
    }
    if (storage_.fill != 0 && !is_named) {
      marks_.emplace_back(
          meant(storage_.fill),
          fmt::format("the dataset's HDF5 fill value; if it is data, name the dataset, as in {}", dataset.name()));
    }
  }

  Storage storage_;
  int parts_;  ///< Of each element.
  double scale_;
  double offset_;
  bool wraps_ = false;                                 ///< The integers are unsigned in a signed type, or the reverse.
  std::vector<std::pair<double, std::string>> marks_;  ///< Numbers that stand for a missing one, and why.
  double least_ = 0;
  double most_ = 0;
  bool range_may_be_unpacked_ = false;
};

class UnpackedArray final : public Array {
 public:
  UnpackedArray(SharedArray stored, Packing packing)
      : Array({.name = stored->name(), .size = stored->size(), .field = stored->field()}),
        stored_(std::move(stored)),
        packing_(std::move(packing)) {}

 private:
  void read_reals(Count first, std::span<double> out) const override {
    stored_->read_parts(first, out);
    packing_.unpack(out, [&](Count i) { return fmt::format("{}: element {} (counted from 0)", name(), first + i); });
  }

  SharedArray stored_;
  Packing packing_;
};

}  // namespace

bool is_applied(const Node& dataset, const std::string& attribute) {
  if (attribute == "scale_factor" || attribute == "add_offset" || attribute == "_Unsigned") return true;
  const bool is_known =
      std::ranges::count(mark_attributes, attribute) + std::ranges::count(range_attributes, attribute) > 0;
  return is_known && !numbers_in(dataset, attribute.c_str()).empty();
}

Grid unpacked_grid(const Node& dataset, bool is_named) {
  Grid grid = dataset.grid();
  const Packing packing(dataset, grid.field, is_named);
  if (packing.is_idle()) return grid;
  grid.read = [stored = grid, packing](Range rows, Range columns, std::span<double> out) {
    stored.read(rows, columns, out);
    packing.unpack(out, [&](Count i) {
      return fmt::format("{}: the value in row {}, column {} (counted from 0)", stored.name,
                         rows.begin + i / columns.size(), columns.begin + i % columns.size());
    });
  };
  return grid;
}

SharedArray unpacked_array(const Node& dataset) {
  SharedArray array = dataset.array();
  Packing packing(dataset, array->field(), true);
  if (packing.is_idle()) return array;
  return std::make_shared<UnpackedArray>(std::move(array), std::move(packing));
}

}  // namespace dspmv::hdf5
