#pragma once

#include "core/phases.hpp"
#include "io/source.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Collective. Each rank reads only its share of the source, and ends up with its own rows.
DistributedRows load_rows(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock);

/// Collective. Rounds the values to T, refusing any that is too large for it. Returns how many became zero.
template <Scalar T>
Count round_values(const Comm& comm, const std::string& name, DistributedRows& a);

}  // namespace dspmv
