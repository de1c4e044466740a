#pragma once

// The two hash tables behind the table of values that all slices may share.

#include "core/hash_key.hpp"
#include "device/atomics.hpp"
#include "device/sell/layout.hpp"

namespace dspmv::sell {

/// `slots` is a power of two.
template <Scalar T>
DSPMV_ON_DEVICE Count slot_of(T value, int probe, Count slots) {
  return static_cast<Count>((splitmix(hash_key(static_cast<Wide<T>>(value))) + probe) & (slots - 1));
}

inline constexpr int no_use = -1;

/// Holds the first entry that has each value.
template <Scalar T>
struct FirstUses {
  const T* values;
  View<Count> slots;  ///< After them comes one more, which is no_use unless they have overflowed.
};

template <Scalar T>
DSPMV_ON_DEVICE bool has_overflowed(FirstUses<T> uses) {
  return load_atomically(uses.slots.data + uses.slots.size) != no_use;
}

template <Scalar T>
DSPMV_ON_DEVICE void note_use(FirstUses<T> uses, Count entry) {
  constexpr int most_probes = 64;  // which a table that is a quarter full does not come near
  const T value = uses.values[entry];
  for (int probe = 0; probe < most_probes; ++probe) {
    Count* slot = uses.slots.data + slot_of(value, probe, uses.slots.size);
    Count known = load_atomically(slot);
    while (known == no_use || (known > entry && have_same_bits(uses.values[known], value))) {
      const Count found = compare_and_swap(slot, known, entry);
      known = found == known ? entry : found;
    }
    if (have_same_bits(uses.values[known], value)) return;
  }
  compare_and_swap(uses.slots.data + uses.slots.size, no_use, 0);
}

/// Finds values in the table.
template <Scalar T>
struct CommonCodes {
  View<const T> table;  ///< Empty if there is none.
  View<const WideCode> by_slot;
};

/// Of a value that is there.
template <Scalar T>
DSPMV_ON_DEVICE int common_code_of(CommonCodes<T> common, T value) {
  for (int probe = 0;; ++probe) {
    const int code = common.by_slot.data[slot_of(value, probe, common.by_slot.size)];
    if (have_same_bits(common.table.data[code], value)) return code;
  }
}

}  // namespace dspmv::sell
