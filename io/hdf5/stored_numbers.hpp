#pragma once

// HDF5 1.10 has no complex type. Programs use a compound of two numbers, which h5py calls r and i, and MATLAB real and
// imag.

#include <cstdint>
#include <string>

#include "io/hdf5/library.hpp"

namespace dspmv::hdf5 {

/// What the type of a dataset or an attribute holds. The library must be locked while this is used.
class StoredNumbers {
 public:
  explicit StoredNumbers(const Id& type);

  static StoredNumbers of_dataset(const Id& dataset);

  /// Whether it holds numbers at all.
  [[nodiscard]] bool exist() const;

  [[nodiscard]] Field field() const { return real_name_.empty() ? Field::real : Field::complex; }
  [[nodiscard]] int parts() const { return field() == Field::real ? 1 : 2; }

  /// The type of a real number, or of the real part of a complex one.
  [[nodiscard]] const Id& part() const { return part_; }
  [[nodiscard]] bool has_integer_parts() const;

  /// The type of such numbers whose parts have the type `part`, and follow one another with the real one first.
  [[nodiscard]] Id with_parts(std::int64_t part) const;

 private:
  /// Notes the names of the members of a complex type.
  Id find_part(const Id& type);

  std::string real_name_;
  std::string imaginary_name_;
  Id part_;
};

}  // namespace dspmv::hdf5
