#pragma once

#include <memory>
#include <string_view>

#include "io/sources/input_file.hpp"
#include "io/sources/source.hpp"

namespace dspmv::matrix_market {

bool has_banner(std::string_view head);

/// As the banner gives it.
Field field_of(const InputFile& file);

/// Collective. Any form.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role);

/// Collective. Text with a number on each line, which is the body of an array without its header.
std::unique_ptr<MatrixSource> open_column(const Comm& comm, const InputFile& file, Role role);

inline constexpr std::string_view column_comment_marks = "%#";

/// How a result's comments spell its Remarks.
inline constexpr std::string_view unconverged_comment = "% dspmv: not converged";
inline constexpr std::string_view gene_rows_comment = "% dspmv: genes by cells";
inline constexpr std::string_view gene_columns_comment = "% dspmv: cells by genes";

}  // namespace dspmv::matrix_market
