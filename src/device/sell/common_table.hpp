#pragma once

// A lattice in a magnetic field has few distinct values, but each slice has too many of them for a table of its own.
// Then the codes of all slices refer to one table.

#include <algorithm>
#include <bit>
#include <vector>

#include "device/atomics.hpp"
#include "device/sell/encoder.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::sell {

/// A hash table with the first entry that has each value.
template <Scalar T>
struct FirstUses {
  static constexpr Count none = -1;

  const T* values;
  View<Count> slots;  ///< After them comes one more, which is `none` unless they have overflowed.

  [[nodiscard]] DSPMV_ON_DEVICE bool has_overflowed() const { return load_atomically(slots.data[slots.size]) != none; }

  DSPMV_ON_DEVICE void note(Count entry) const {
    constexpr int most_probes = 64;  // which a table that is a quarter full does not come near
    for (int probe = 0; probe < most_probes; ++probe) {
      Count& slot = slots.data[CommonCodes<T>::slot_of(values[entry], probe, slots.size)];
      Count known = load_atomically(slot);
      while (known == none || (known > entry && have_same_bits(values[known], values[entry]))) {
        const Count found = compare_and_swap(slot, known, entry);
        known = found == known ? entry : found;
      }
      if (have_same_bits(values[known], values[entry])) return;
    }
    compare_and_swap(slots.data[slots.size], none, 0);
  }
};

/// Notes the first so many entries, and returns the slots.
template <Scalar T, typename Executor>
std::vector<Count> note_first_uses(Executor& executor, FirstUses<T> uses, Count entries) {
  constexpr Count stretch = Count{8} * lanes;
  executor.each_slice(ceil_div(entries, stretch), [=] DSPMV_ON_DEVICE(Count i) {
    using Lanes = Executor::Lanes;
    if (uses.has_overflowed()) return;
    Lanes::each([&](int lane) {
      for (Count k = (i * stretch) + lane; k < (i + 1) * stretch && k < entries; k += lanes) uses.note(k);
    });
  });
  return download(executor.device(), View<const Count>{uses.slots.data, uses.slots.size + 1});
}

/// Empty if the values are too many. They are in the order of their first use, so that neighbours share cache lines.
template <Scalar T, typename Executor>
CommonTable<T> find_common_table(Executor& executor, const DeviceCsr<T>& a) {
  constexpr Count none = FirstUses<T>::none;
  Device& device = executor.device();
  const Count most = std::min(common_capacity<T>, a.entries() / 64);
  const auto size = static_cast<Count>(std::bit_ceil(static_cast<std::size_t>(4 * most)));
  Buffer<Count> slots(device, std::vector<Count>(size + 1, none));
  std::vector<Count> found;
  for (const Count entries : {2 * most, a.entries()}) {  // the first few rule out most matrices
    found = note_first_uses(executor, FirstUses<T>{a.values.data(), {slots.data(), size}}, entries);
    if (found.back() != none || std::ssize(found) - std::ranges::count(found, none) > most) return {};
  }

  std::vector<Count> firsts = found;
  std::erase(firsts, none);
  std::ranges::sort(firsts);
  std::vector<WideCode> codes(size);
  for (std::size_t slot = 0; slot < codes.size(); ++slot) {
    codes[slot] = static_cast<WideCode>(std::ranges::lower_bound(firsts, found[slot]) - firsts.begin());
  }
  CommonTable<T> table{{device, std::ssize(firsts) + (record_margin / size_of<T>)}, {device, codes}};
  table.values.truncate(std::ssize(firsts));
  const Buffer<Count> entries(device, firsts);
  executor.each(entries.size(),
                [from = a.values.data(), entry = entries.data(), to = table.values.data()] DSPMV_ON_DEVICE(Count code) {
                  to[code] = from[entry[code]];
                });
  return table;
}

}  // namespace dspmv::sell
