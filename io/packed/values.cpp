#include "io/packed/values.hpp"

#include "io/packed/misreadings.hpp"
#include "io/sources/source.hpp"

namespace dspmv {

Count bytes_stated_by(StoredType stored, const std::string& name) {
  if (stored == StoredType::c64 || stored == StoredType::c128) throw complex_values(name);
  if (stored == StoredType::inferred) return 0;
  return stored == StoredType::f32 ? size_of<float> : size_of<double>;
}

SharedArray real_values(const SharedBytes& file, const PackedValues& values) {
  if (values.type.bytes > size_of<double>) {
    throw bad_input(
        "{}: its values have 16 bytes, so they are complex or of quadruple precision; dspmv computes with real numbers "
        "of 4 or 8",
        file->name());
  }
  return packed_array(file, values.offset, values.count, values.type);
}

void require_plausible(const Bytes& file, const PackedValues& values, Count stated_bytes) {
  const auto advice = [&](int bits) {
    return fmt::format("if they are float{0}, {1} --stored f{0}", bits,
                       stated_bytes == 0 ? "give" : "convert this file to .h5 with");
  };
  if (values.type.bytes == size_of<float> && are_halves_of_float64({file, values})) {
    throw bad_input(
        "{}: has the size for float32 values, but they look like float64 ones, so it seems to have been cut short at "
        "half of them; {}",
        file.name(), advice(32));
  }
  if (values.type.bytes == size_of<double> && are_complex64({file, values})) {
    throw bad_input(
        "{}: has the size for float64 values, but they look like pairs of float32, so they seem to be complex, and "
        "dspmv computes with real numbers only; {}",
        file.name(), advice(64));
  }
}

std::string caveat_on(const PackedValues& values, Count stated_bytes) {
  if (stated_bytes == 0 || values.fit(stated_bytes)) return "";
  return fmt::format("--stored does not fit its size, so it is read as f{}", 8 * values.type.bytes);
}

}  // namespace dspmv
