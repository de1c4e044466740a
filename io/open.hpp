#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/comm.hpp"
#include "io/source.hpp"

namespace dspmv {

/// Collective, as is the source's destructor. `name` is FILE, FILE:/group or gen:KIND:SIZE.
std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const std::string& name, std::uint64_t seed);

/// The path that the name of a matrix or vector reads from, if it is one.
std::string file_behind(const std::string& name);

}  // namespace dspmv
