#pragma once

#include <span>

#include "io/output/checkpoint.hpp"

namespace dspmv {

/// Gives the numbers of a checkpoint of format 1, which go by position, the names that they have in format 2. Returns
/// nothing if they are too few or too many for the solver that the header names.
std::optional<CheckpointFields> name_format_1_fields(const CheckpointHeader& header, std::span<const double> numbers);

}  // namespace dspmv
