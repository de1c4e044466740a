#include "io/packed/values.hpp"

#include "io/packed/misreadings.hpp"

namespace dspmv {
namespace {

constexpr Count complex128_bytes = size_of<Complex<double>>;

}  // namespace

Count bytes_stated_by(StoredType stored) {
  if (stored == StoredType::inferred) return 0;
  if (stored == StoredType::c128) return complex128_bytes;
  return stored == StoredType::f32 ? size_of<float> : size_of<double>;
}

SharedArray open_values(const SharedBytes& file, const PackedValues& values, StoredType stored) {
  const bool are_complex =
      values.bytes == complex128_bytes || (stored == StoredType::c64 && values.bytes == size_of<Complex<float>>);
  const NumberType::Kind kind = are_complex ? NumberType::Kind::complex : NumberType::Kind::real;
  return packed_array(file, values.offset, values.count, {kind, values.bytes, values.order});
}

void require_plausible(const Bytes& file, const PackedValues& values, StoredType stored) {
  const std::string_view remedy = stored == StoredType::inferred ? "give" : "convert this file to .h5 with";
  if (values.bytes == size_of<float> && are_halves_of_float64({file, values})) {
    throw bad_input(
        "{}: has the size for float32 values, but they look like float64 ones, so it seems to have been cut short at "
        "half of them; if they are float32, {} --stored f32",
        file.name(), remedy);
  }
  if (values.bytes == size_of<double> && are_complex64({file, values})) {
    throw bad_input(
        "{0}: has the size for float64 values, but they look like pairs of float32, so they seem to be complex; if "
        "they are complex64, {1} --stored c64, and if they are float64, {1} --stored f64",
        file.name(), remedy);
  }
  if (values.bytes == complex128_bytes && may_be_float128({file, values})) {
    throw bad_input(
        "{}: has the size for complex128 values, but they could be real ones of quadruple precision, which dspmv does "
        "not read; if they are complex128, {} --stored c128",
        file.name(), remedy);
  }
}

std::string caveat_on(const PackedValues& values, StoredType stored) {
  if (stored == StoredType::inferred || values.fit(stored)) return "";
  return fmt::format("--stored does not fit its size, so it is read as {}{}",
                     values.bytes == complex128_bytes ? 'c' : 'f', 8 * values.bytes);
}

}  // namespace dspmv
