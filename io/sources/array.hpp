#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/types.hpp"

namespace dspmv {

/// A list of numbers in a file, of whatever type. Reading is rank-local, and converts. Several threads may read
/// at once, unless it is a stream.
class Array {
 public:
  struct Description {
    std::string name;  ///< For messages, as FILE:/dataset.
    Count size = 0;
    bool holds_integers = false;
    bool is_stream = false;                                      ///< Must be read from start to end.
    int significant_bits = std::numeric_limits<double>::digits;  ///< Of real numbers.
    Count chunk = 1;                                             ///< The elements that are compressed together.
    Field field = Field::real;
  };

  explicit Array(Description description) : description_(std::move(description)) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  virtual ~Array() = default;

  [[nodiscard]] const std::string& name() const { return description_.name; }
  [[nodiscard]] Count size() const { return description_.size; }
  [[nodiscard]] bool holds_integers() const { return description_.holds_integers; }
  [[nodiscard]] bool is_stream() const { return description_.is_stream; }
  [[nodiscard]] Count chunk() const { return description_.chunk; }
  [[nodiscard]] Field field() const { return description_.field; }

  /// Whether its type is known to have no number that single precision would round.
  [[nodiscard]] virtual bool fits_floats() const { return false; }

  /// Reading an imaginary part other than zero into a real T fails.
  template <Scalar T>
  void read(Count first, std::span<T> out) const;

  /// The elements in their own field, so with two numbers for each if they are complex.
  void read_parts(Count first, std::span<double> out) const {
    if (!out.empty()) read_reals(first, out);
  }

  /// Real numbers must be whole, and small enough for their type to tell them from their neighbours.
  void read(Count first, std::span<Index> out) const;

  /// The same in 32 bits. A number that does not fit becomes -1.
  virtual void read_narrow(Count first, std::span<LocalIndex> out) const;

  template <typename T>
  [[nodiscard]] T at(Count i) const {
    T element{};
    read(i, std::span(&element, 1));
    return element;
  }

  /// Fails unless there are `expected` elements. `reason` ends the sentence "it needs so many, ...".
  void require_size(Count expected, std::string_view reason) const;

 protected:
  /// What `read_floats` does by default.
  void round_reals(Count first, std::span<float> out) const;

 private:
  /// As `read_reals`, whose numbers it rounds.
  virtual void read_floats(Count first, std::span<float> out) const { round_reals(first, out); }

  /// As `read_parts`.
  virtual void read_reals(Count first, std::span<double> out) const = 0;

  /// Only for an array that holds integers.
  virtual void read_integers(Count /*first*/, std::span<Index> /*out*/) const {}

  Description description_;
};

using SharedArray = std::shared_ptr<const Array>;

/// One value that stands for all elements.
template <WideScalar V>
SharedArray constant_array(std::string name, Count size, V value);

/// The complex numbers whose real and imaginary parts alternate in `parts`.
SharedArray complex_array(SharedArray parts);

/// For a complex value that is read as a real one.
Error not_real(const std::string& name, Complex<double> value);

/// A value from the source or array `name` as another type, which must have room for any imaginary part.
template <Scalar To, WideScalar From>
To convert_value(const std::string& name, From value) {
  if constexpr (is_complex<To>) {
    return static_cast<To>(value);
  } else {
    if (imaginary_part(value) != 0) throw not_real(name, value);
    return static_cast<To>(real_part(value));
  }
}

/// The rows and columns that an array of two elements gives.
Shape shape_in(const Array& sizes);

/// Fails unless both sizes are ones that a matrix can have.
Shape checked_shape(const std::string& name, Index rows, Index cols);

/// Takes the elements of an array one by one.
template <typename T>
class Cursor {
 public:
  Cursor(const Array& array, Range elements) : array_(array), unread_(elements) {}

  /// There must be one.
  T next() {
    if (at_ == buffer_.size()) refill();
    return buffer_[at_++];
  }

 private:
  void refill() {
    buffer_.resize(std::min(Count{1} << 17U, unread_.size()));
    array_.read(unread_.begin, std::span(buffer_));
    unread_.begin += std::ssize(buffer_);
    at_ = 0;
  }

  const Array& array_;
  Range unread_;
  std::vector<T> buffer_;
  std::size_t at_ = 0;
};

}  // namespace dspmv
