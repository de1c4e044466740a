#include "io/hdf5/stored_numbers.hpp"

#include <array>
#include <memory>

#include <hdf5.h>

#include "core/text.hpp"

namespace dspmv::hdf5 {
namespace {

/// Any other pair, such as x and y or a magnitude and a phase, is no complex number.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> complex_member_names{
    {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}}};

std::string member_name(const Id& compound, unsigned member) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(compound.get(), member), H5free_memory);
  return name ? name.get() : "";
}

bool is_number(const Id& compound, unsigned member) {
  const H5T_class_t kind = H5Tget_member_class(compound.get(), member);
  return kind == H5T_FLOAT || kind == H5T_INTEGER;
}

}  // namespace

StoredNumbers::StoredNumbers(const Id& type) : part_(find_part(type)) {}

StoredNumbers StoredNumbers::of_dataset(const Id& dataset) {
  return StoredNumbers(Id(H5Dget_type(dataset.get())));
}

Id StoredNumbers::find_part(const Id& type) {
  const bool is_pair = H5Tget_class(type.get()) == H5T_COMPOUND && H5Tget_nmembers(type.get()) == 2 &&
                       is_number(type, 0) && is_number(type, 1);
  for (unsigned real = 0; real < 2 && is_pair; ++real) {
    const std::string first = member_name(type, real);
    const std::string second = member_name(type, 1 - real);
    const auto is_theirs = [&](const auto& names) {
      return names.first == lower_case(first) && names.second == lower_case(second);
    };
    if (std::ranges::none_of(complex_member_names, is_theirs)) continue;
    real_name_ = first;
    imaginary_name_ = second;
    return Id(H5Tget_member_type(type.get(), real));
  }
  return Id(H5Tcopy(type.get()));
}

bool StoredNumbers::exist() const {
  return has_integer_parts() || H5Tget_class(part_.get()) == H5T_FLOAT;
}

bool StoredNumbers::has_integer_parts() const {
  const H5T_class_t kind = H5Tget_class(part_.get());
  return kind == H5T_INTEGER || kind == H5T_ENUM;  // h5py writes Booleans as an enumeration
}

Id StoredNumbers::with_parts(hid_t part) const {
  if (field() == Field::real) return Id(H5Tcopy(part));
  const std::size_t bytes = H5Tget_size(part);
  Id pair(H5Tcreate(H5T_COMPOUND, 2 * bytes));
  H5Tinsert(pair.get(), real_name_.c_str(), 0, part);
  H5Tinsert(pair.get(), imaginary_name_.c_str(), bytes, part);
  return pair;
}

}  // namespace dspmv::hdf5
