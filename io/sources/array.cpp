#include "io/sources/array.hpp"

#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/vectorized.hpp"

namespace dspmv {
namespace {

constexpr Index largest_size = Index{1} << 62U;  // leaves room for sums

class ConstantArray final : public Array {
 public:
  ConstantArray(std::string name, Count size, double value) : Array({std::move(name), size}), value_(value) {}

 private:
  void read_reals(Count /*first*/, std::span<double> out) const override { std::ranges::fill(out, value_); }
  void read_integers(Count /*first*/, std::span<Index> out) const override {
    std::ranges::fill(out, static_cast<Index>(value_));
  }

  double value_;
};

}  // namespace

void Array::read(Count first, std::span<double> out) const {
  if (!out.empty()) read_reals(first, out);
}

void Array::read(Count first, std::span<Index> out) const {
  if (out.empty()) return;
  if (description_.holds_integers) {
    read_integers(first, out);
    return;
  }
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

void Array::read_floats(Count first, std::span<float> out) const {
  std::vector<double> wide(out.size());
  read(first, std::span(wide));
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

SharedArray constant_array(std::string name, Count size, double value) {
  return std::make_shared<ConstantArray>(std::move(name), size, value);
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
