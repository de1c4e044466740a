#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "io/output/row_writer.hpp"
#include "io/sources/input_file.hpp"
#include "io/sources/source.hpp"

namespace dspmv::matrix_market {

bool has_banner(std::string_view head);

/// Collective. Any real, integer or pattern form.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role);

/// Collective. Text with a number on each line, which is the body of an array without its header.
std::unique_ptr<MatrixSource> open_column(const Comm& comm, const InputFile& file, Role role);

inline constexpr std::string_view column_comment_marks = "%#";

/// How a result's comments spell its Remarks.
inline constexpr std::string_view unconverged_comment = "% dspmv: not converged";
inline constexpr std::string_view gene_rows_comment = "% dspmv: genes by cells";
inline constexpr std::string_view gene_columns_comment = "% dspmv: cells by genes";

/// Collective. The general coordinate form, row by row, in digits that read back to the same bits.
std::unique_ptr<RowWriter> create_matrix(const Comm& comm, const std::string& path, const RowShare& share,
                                         Remarks remarks);

/// Collective. Writes the ranks' stretches of some columns as an array, in digits that read back to the same bits.
template <Scalar T>
void write_array(const Comm& comm, const std::string& path, const std::vector<std::span<const T>>& stretches,
                 Remarks remarks);

}  // namespace dspmv::matrix_market
