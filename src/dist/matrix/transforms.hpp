#pragma once

// Changes to the rows on the hosts. All of this is collective.

#include <string>

#include "core/transforms.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

DistributedRows symmetrized(const Comm& comm, DistributedRows a, Symmetrization how, Balance balance);

/// D - W, or D^-1/2 (D - W) D^-1/2. It ignores self-loops, and refuses negative weights in the matrix `name`.
DistributedRows laplacian_of(const Comm& comm, const DistributedRows& w, Laplacian kind, const std::string& name);

}  // namespace dspmv
