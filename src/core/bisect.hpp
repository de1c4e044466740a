#pragma once

#include <type_traits>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

/// The first i in [0, size) for which `is_before(i)` fails, or else `size`. It is std::partition_point for kernels.
template <typename IsBefore>
DSPMV_ON_DEVICE Count bisect(Count size, const IsBefore& is_before) {
  Count low = 0;
  for (Count high = size; low < high;) {
    const Count middle = low + ((high - low) / 2);
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Calls `use` with `value`, which lies in [low, high), as a compile-time constant.
template <int low, int high, typename Use>
DSPMV_ON_DEVICE void with_constant(int value, const Use& use) {
  if constexpr (constexpr int middle = (low + high) / 2; middle == low) {
    use(std::integral_constant<int, low>{});
  } else if (value < middle) {
    with_constant<low, middle>(value, use);
  } else {
    with_constant<middle, high>(value, use);
  }
}

}  // namespace dspmv
