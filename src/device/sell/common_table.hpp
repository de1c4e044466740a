#pragma once

// A lattice in a magnetic field has few distinct values, but each slice has too many of them for a table of its own.
// Then the codes of all slices refer to one table.

#include <algorithm>
#include <bit>
#include <vector>

#include "device/csr/device_csr.hpp"
#include "device/executor.hpp"
#include "device/sell/common_codes.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::sell {

/// Notes the first so many entries, and returns the slots.
template <Scalar T, typename Executor>
std::vector<Count> note_first_uses(Executor& executor, FirstUses<T> uses, Count entries) {
  using Lanes = Executor::Lanes;
  const Count stretch = std::min(entries, Count{8} * lanes);
  const auto note_stretch = DSPMV_STEP((uses, entries, stretch), (Count i), {
    if (has_overflowed(uses)) return;
    Lanes::each([&](int lane) {
      for (Count k = (i * stretch) + lane; k < (i + 1) * stretch && k < entries; k += lanes) note_use(uses, k);
    });
  });
  if (entries > 0) executor.each_slice(ceil_div(entries, stretch), note_stretch);
  return download(executor.device(), View<const Count>{uses.slots.data, uses.slots.size + 1});
}

/// Empty if the values are too many. They are in the order of their first use, so that neighbours share cache lines.
template <Scalar T, typename Executor>
CommonTable<T> find_common_table(Executor& executor, const DeviceCsr<T>& a) {
  Device& device = executor.device();
  const Count most = std::min(common_capacity<T>, a.entries() / 64);
  const auto size = static_cast<Count>(std::bit_ceil(static_cast<std::size_t>(4 * most)));
  Buffer<Count> slots(device, std::vector<Count>(size + 1, no_use));
  std::vector<Count> found;
  for (const Count entries : {2 * most, a.entries()}) {  // the first few rule out most matrices
    found = note_first_uses(executor, FirstUses<T>{a.values.data(), {slots.data(), size}}, entries);
    if (found.back() != no_use || std::ssize(found) - std::ranges::count(found, no_use) > most) return {};
  }

  std::vector<Count> firsts = found;
  std::erase(firsts, no_use);
  std::ranges::sort(firsts);
  std::vector<WideCode> codes(size);
  for (std::size_t slot = 0; slot < codes.size(); ++slot) {
    codes[slot] = static_cast<WideCode>(std::ranges::lower_bound(firsts, found[slot]) - firsts.begin());
  }
  CommonTable<T> table{{device, std::ssize(firsts) + (record_margin / size_of<T>)}, {device, codes}};
  table.values.truncate(std::ssize(firsts));
  const Buffer<Count> entries(device, firsts);
  gather_into(executor, a.values.data(), entries.view(), table.values.data());
  return table;
}

}  // namespace dspmv::sell
