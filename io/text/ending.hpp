#pragma once

#include "io/sources/bytes.hpp"

namespace dspmv {

/// A text that was cut within its last number still has all its lines. Many whole ones lack their last line feed
/// too, so it is refused only if the writer of the numbers before would not have spelled the last one so.
void require_whole_last_number(const Bytes& text);

}  // namespace dspmv
