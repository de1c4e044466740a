#pragma once

// The texts from which programs are compiled. cmake/EmbedSources.cmake puts them into the library.

#include <map>
#include <string_view>
#include <vector>

namespace dspmv::opencl {

/// The files of kernels/, by their names without the ending.
const std::map<std::string_view, std::string_view>& kernel_files();

/// The C++ headers that dialect.hpp speaks of, each after those that it needs.
const std::vector<std::string_view>& portable_headers();

}  // namespace dspmv::opencl
