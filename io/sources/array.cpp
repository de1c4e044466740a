#include "io/sources/array.hpp"

#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/vectorized.hpp"

namespace dspmv {
namespace {

constexpr Index largest_size = Index{1} << 62U;  // leaves room for sums

template <WideScalar V>
class ConstantArray final : public Array {
 public:
  ConstantArray(std::string name, Count size, V value)
      : Array({.name = std::move(name), .size = size, .field = scalar_field<V>}), value_(value) {}

 private:
  void read_reals(Count /*first*/, std::span<double> out) const override {
    const std::span parts = parts_of(std::span(&value_, 1));
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = parts[i % parts_in<V>];
  }

  V value_;
};

class ComplexArray final : public Array {
 public:
  explicit ComplexArray(SharedArray parts)
      : Array({.name = parts->name(),
               .size = parts->size() / 2,
               .is_stream = parts->is_stream(),
               .chunk = ceil_div(parts->chunk(), Count{2}),
               .field = Field::complex}),
        parts_(std::move(parts)) {}

  [[nodiscard]] bool fits_floats() const override { return parts_->fits_floats(); }

 private:
  void read_reals(Count first, std::span<double> out) const override { parts_->read(2 * first, out); }
  void read_floats(Count first, std::span<float> out) const override { parts_->read(2 * first, out); }

  SharedArray parts_;
};

/// It goes through double precision, so that no imaginary part is rounded to zero on the way.
template <Scalar T>
void read_into_other_field(const Array& array, Count first, std::span<T> out) {  // NOLINT(misc-no-recursion)
  using Stored = std::conditional_t<is_complex<T>, double, Complex<double>>;
  constexpr Count longest = Count{1} << 15U;
  thread_local std::vector<Stored> buffer;
  for (Count at = 0; at < std::ssize(out); at += longest) {
    buffer.resize(std::min(longest, std::ssize(out) - at));
    array.read(first + at, std::span(buffer));
    std::ranges::transform(buffer, out.begin() + at,
                           [&](Stored value) { return convert_value<T>(array.name(), value); });
  }
}

}  // namespace

template <Scalar T>
void Array::read(Count first, std::span<T> out) const {  // NOLINT(misc-no-recursion): then in its own field
  if (out.empty()) return;
  if (field() != scalar_field<T>) {
    read_into_other_field(*this, first, out);
  } else if constexpr (is_single_precision<T>) {
    read_floats(first, parts_of(out));
  } else {
    read_reals(first, parts_of(out));
  }
}

#define DSPMV_READ_FOR(T, unused) template void Array::read(Count, std::span<T>) const;
DSPMV_FOR_EACH_SCALAR(DSPMV_READ_FOR, )

void Array::read(Count first, std::span<Index> out) const {
  if (out.empty()) return;
  if (description_.holds_integers) {
    read_integers(first, out);
    return;
  }
  if (field() == Field::complex) throw bad_input("{}: must hold integers, but is complex", name());
  std::vector<double> reals(out.size());
  read_reals(first, reals);
  const double first_inexact = std::min(std::ldexp(1, description_.significant_bits), 0x1p53);
  for (Count i = 0; i < std::ssize(out); ++i) {
    if (reals[i] != std::trunc(reals[i])) {
      throw bad_input("{}: must hold integers, but element {} is {}", name(), first + i, reals[i]);
    }
    if (std::abs(reals[i]) >= first_inexact) {
      throw bad_input("{}: element {} is {}, which its floating-point type may have rounded; save it as an integer",
                      name(), first + i, reals[i]);
    }
    out[i] = static_cast<Index>(reals[i]);
  }
}

void Array::round_reals(Count first, std::span<float> out) const {
  std::vector<double> wide(out.size());
  read_reals(first, wide);
  std::ranges::transform(wide, out.begin(), [](double number) { return static_cast<float>(number); });
}

void Array::read_narrow(Count first, std::span<LocalIndex> out) const {
  thread_local std::vector<Index> wide;
  wide.resize(out.size());
  read(first, std::span(wide));
  vectorized([&] {
    std::ranges::transform(wide, out.begin(),
                           [](Index i) { return std::in_range<LocalIndex>(i) ? static_cast<LocalIndex>(i) : -1; });
  });
}

void Array::require_size(Count expected, std::string_view reason) const {
  if (size() != expected) throw bad_input("{}: has {} elements, but needs {}, {}", name(), size(), expected, reason);
}

template <WideScalar V>
SharedArray constant_array(std::string name, Count size, V value) {
  return std::make_shared<ConstantArray<V>>(std::move(name), size, value);
}

DSPMV_INSTANTIATE_WIDE(constant_array);

SharedArray complex_array(SharedArray parts) {
  if (parts->size() % 2 == 0) return std::make_shared<ComplexArray>(std::move(parts));
  throw bad_input("{}: has {} elements, but needs two for each complex number", parts->name(), parts->size());
}

Error not_real(const std::string& name, Complex<double> value) {
  return bad_input("{}: holds the complex value {}, where a real one is needed", name, value);
}

Shape shape_in(const Array& sizes) {
  sizes.require_size(2, "the rows and columns of a matrix");
  const auto rows = sizes.at<Index>(0);
  return checked_shape(sizes.name(), rows, sizes.at<Index>(1));
}

Shape checked_shape(const std::string& name, Index rows, Index cols) {
  if (std::min(rows, cols) >= 0 && std::max(rows, cols) <= largest_size) return {rows, cols};
  throw bad_input("{}: no matrix can be {} x {}", name, rows, cols);
}

}  // namespace dspmv
