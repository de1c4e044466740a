#pragma once

#include <memory>

#include "io/hdf5/reader.hpp"
#include "io/sources/views.hpp"

namespace dspmv::binsparse {

enum class Layout : std::uint8_t { compressed, doubly_compressed, coordinates, dense };

/// What the attribute 'binsparse' says.
struct Descriptor {
  Layout layout = Layout::compressed;
  Major major = Major::rows;
  bool is_vector = false;
  Shape shape;
  Count entries = 0;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  bool is_iso = false;  ///< One value stands for all entries.
  bool has_fill = false;
};

/// Refuses whatever would change the meaning of the arrays in a way that we do not follow.
Descriptor parse_descriptor(const std::string& json, const std::string& name);

/// Binsparse 0.1: any of its matrix and vector formats.
std::unique_ptr<MatrixSource> open_matrix(const hdf5::Node& group, Role role);

}  // namespace dspmv::binsparse
