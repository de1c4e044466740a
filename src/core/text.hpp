#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// 1234567 as "1,234,567".
std::string with_commas(Count n);

/// As "1 sweep" or "1,234 sweeps".
std::string count_of(Count n, std::string_view noun);

/// As "1 entry" or "1,234 entries".
std::string count_entries(Count n);

/// 1.5e9 as "1.50 GB".
std::string byte_size(double bytes);

/// 0.0123 as "12.3 ms", and 12.3 as "12.3 s".
std::string duration(double seconds);

/// The start of someone's text, in quotes, with all but printable ASCII escaped.
std::string excerpt(std::string_view text);

/// Someone's text with its control characters escaped, so that it cannot steer a terminal.
std::string printable(std::string_view text);

/// The first of some names from a file, printable and with commas between them.
std::string listing(const std::vector<std::string>& names);

std::string lower_case(std::string_view text);

/// Empty unless all of `text` is one integer that fits.
std::optional<Count> parse_integer(std::string_view text);

/// Empty unless all of `text` is one number. Takes a plus sign and Fortran's D exponent; overflow gives infinity.
std::optional<double> parse_real(std::string_view text);

/// The same for a number such as 2, 1+2i, -0.5i or -i, where j may stand for i.
std::optional<Complex<double>> parse_complex(std::string_view text);

/// Bytes, from a positive number with an optional K, M, G or T, in powers of 1024 as SLURM has them. B or iB may
/// follow.
std::optional<Count> parse_size(std::string_view text);

}  // namespace dspmv
