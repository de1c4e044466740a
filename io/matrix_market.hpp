#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "io/row_writer.hpp"
#include "io/source.hpp"

namespace dspmv::matrix_market {

bool has_banner(std::string_view head);

/// Collective. The coordinate form: real, integer or pattern; general, symmetric or skew.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file);

/// Collective. The general coordinate form, row by row, in digits that read back to the same bits.
std::unique_ptr<RowWriter> create_matrix(const Comm& comm, const std::string& path, const RowShare& share);

/// Collective. This rank's stretch of an array with one row or one column.
std::vector<double> read_vector(const Comm& comm, const InputFile& file);

/// Collective. Writes the ranks' stretches as one column, in digits that read back to the same bits.
template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, std::span<const T> stretch);

}  // namespace dspmv::matrix_market
