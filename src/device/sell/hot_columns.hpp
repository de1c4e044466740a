#pragma once

// In a power-law graph a few scattered columns hold most entries. Side by side, their part of x fits in fast memory.

#include <climits>

#include "device/csr/device_csr.hpp"
#include "device/executor.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::sell {

/// Empty unless it pays for the copy of x that each product then makes.
template <Scalar T, typename Executor>
Renumbering put_hot_columns_first(Executor& executor, const DeviceCsr<T>& a) {
  constexpr Count cached_anyway = 256;  // so few stay in a cache wherever they lie
  constexpr Count hot_columns = 16384;
  Device& device = executor.device();
  const Count entries = a.entries();
  const bool has_room = 2 * a.bytes() <= device.room();
  if (a.cols < 8 * hot_columns || entries < 4 * Count{a.cols} || !has_room) return {};

  Buffer<int> counts(device, a.cols);
  int* uses = counts.data();
  const LocalIndex* columns = a.columns.data();
  device.clear(uses, counts.bytes());
  executor.each(entries, DSPMV_STEP((columns, uses), (Count k), { Executor::increment(uses[columns[k]]); }));

  // Ordinary columns keep their order, and with it what locality they have.
  const auto ordinary = static_cast<int>(2 * entries / a.cols);
  Buffer<unsigned> keys(device, a.cols);
  unsigned* key = keys.data();
  const auto rank_by_use = DSPMV_STEP((uses, ordinary, key), (Count column), {
    const int count = uses[column];
    key[column] = INT_MAX - (count == 0 || count > ordinary ? count : 1);
  });
  executor.each(a.cols, rank_by_use);
  Buffer<LocalIndex> order = executor.order_by(std::move(keys), 31);
  const LocalIndex* old_columns = order.data();

  Buffer<Count> sums(device, hot_columns - cached_anyway + 1);
  Count* before = sums.data();
  const LocalIndex* hot = old_columns + cached_anyway;
  executor.each(sums.size(), DSPMV_STEP((uses, hot, before), (Count i), { before[i] = uses[hot[i]]; }));
  if (5 * total_after_scan(executor, sums) < entries) return {};

  const Count cols = a.cols;
  const auto count_used = DSPMV_STEP((cols, uses, old_columns, before), (Count only), {
    before[only] = bisect(cols, [&](Count i) { return uses[old_columns[i]] > 0; });
  });
  executor.each(1, count_used);
  Renumbering result{{device, download_one(device, before)}, {device, entries}};
  device.copy(result.old_columns.data(), old_columns, result.old_columns.bytes());
  LocalIndex* new_columns = uses;
  const auto invert =
      DSPMV_STEP((old_columns, new_columns), (Count i), { new_columns[old_columns[i]] = static_cast<LocalIndex>(i); });
  executor.each(cols, invert);
  gather_into(executor, new_columns, a.columns.view(), result.entry_columns.data());
  return result;
}

}  // namespace dspmv::sell
