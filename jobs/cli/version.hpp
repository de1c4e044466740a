#pragma once

#include <string>

namespace dspmv {

std::string version();

/// With "-dirty" if tracked files differed from it, or "unknown".
std::string commit();

/// The answer to --version.
std::string describe_build();

}  // namespace dspmv
