#pragma once

// The ways in which arrays hold a matrix, whatever the format of the file. Indices count from 0. Each source checks
// the sizes of its arrays when it is made, and their elements as it reads them.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "io/sources/array.hpp"
#include "io/sources/source.hpp"

namespace dspmv {

/// Whether a matrix is stored row by row or column by column. Those are its lines.
enum class Major : std::uint8_t { rows, columns };

struct CompressedArrays {
  Major major = Major::rows;
  SharedArray pointers;
  SharedArray indices;
  SharedArray values;
  SharedArray lines = nullptr;  ///< If only some lines have pointers, which ones.
};

/// For arrays that state none. Empty for a square matrix.
std::optional<Major> major_by_shape(Shape shape, Count pointers);

/// CSR, CSC, and their doubly compressed forms.
std::unique_ptr<MatrixSource> compressed_matrix(std::string name, Shape shape, CompressedArrays arrays);

/// Without `columns`, all entries lie in column 0.
std::unique_ptr<MatrixSource> coordinate_matrix(std::string name, Shape shape, SharedArray rows, SharedArray columns,
                                                SharedArray values);

/// Values in rows and columns that are read in tiles, as a chunked dataset is stored.
struct Grid {
  std::string name;
  Shape shape;
  Shape tile{1, 1};  ///< Reads cover whole multiples of this.
  bool is_stream = false;
  Field field = Field::real;

  /// Row by row. Unless `tile` is larger than one element, the values of a read are consecutive in that order.
  /// A complex value takes two numbers.
  std::function<void(Range rows, Range columns, std::span<double> out)> read;
};

/// With Major::columns, the grid holds the transpose. Zeros are stored only in a vector, which keeps their signs.
std::unique_ptr<MatrixSource> dense_matrix(Grid grid, Major major, Role role);
std::unique_ptr<MatrixSource> dense_matrix(const SharedArray& values, Shape shape, Major major, Role role);

/// The number of positions, unless that passes 2^62.
Count dense_size(const std::string& name, Shape shape);

}  // namespace dspmv
