#pragma once

#include <string>

#include "jobs/manual/reference.hpp"

namespace dspmv {

/// The roff source with @VERSION@, @JOBS@ and @OPTIONS@ filled in.
std::string man_page(std::string source, const Reference& reference);

}  // namespace dspmv
