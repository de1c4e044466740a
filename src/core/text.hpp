#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/types.hpp"

namespace dspmv {

/// 1234567 as "1,234,567".
std::string with_commas(Count n);

/// 1.5e9 as "1.50 GB".
std::string byte_size(double bytes);

/// The start of someone's text, in quotes, with all but printable ASCII escaped.
std::string excerpt(std::string_view text);

/// Empty unless all of `text` is one integer that fits.
std::optional<Count> parse_integer(std::string_view text);

/// Empty unless all of `text` is one number. Takes a plus sign and Fortran's D exponent; overflow gives infinity.
std::optional<double> parse_real(std::string_view text);

/// Bytes, from a positive number with an optional K, M, G or T, in powers of 1024 as SLURM has them. B or iB may
/// follow.
std::optional<Count> parse_size(std::string_view text);

}  // namespace dspmv
