#pragma once

#include <string>

#include "jobs/manual/reference.hpp"

namespace dspmv {

/// The page with a fresh table after each line `<!-- table: NAME -->`. A name is `jobs`, a job's, or the title of a
/// group of options. Throws unless the page asks for every table once.
std::string with_fresh_tables(const std::string& page, const Reference& reference);

}  // namespace dspmv
