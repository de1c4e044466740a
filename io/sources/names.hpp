#pragma once

// What the names of arrays and attributes say. A list of `words` has a blank on each side of each.

#include <string>
#include <string_view>
#include <vector>

#include "io/sources/source.hpp"

namespace dspmv {

/// In lower case. The name may be in snake_case or CamelCase.
std::vector<std::string> words_of(std::string_view name);

bool is_among(const std::string& word, std::string_view words);

/// Whether one of `words` is a word of the name, or two in a row, as nodata is of no_data.
bool mentions(std::string_view name, std::string_view words);

/// Refuses a real sparse matrix if this array, which lies among its own, is named as its imaginary parts would be.
void refuse_separate_parts(const MatrixSource& matrix, const std::string& array_path);

}  // namespace dspmv
