#pragma once

// In a power-law graph a few scattered columns hold most entries. Side by side, their part of x fits in fast memory.

#include <climits>

#include "core/bisect.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::sell {

/// Empty unless it pays for the copy of x that each product then makes. planner.hpp says what an Executor does.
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
  executor.each(entries, [=] DSPMV_ON_DEVICE(Count k) { Executor::increment(uses[columns[k]]); });

  // Ordinary columns keep their order, and with it what locality they have.
  const auto ordinary = static_cast<int>(2 * entries / a.cols);
  Buffer<unsigned> keys(device, a.cols);
  executor.each(a.cols, [=, key = keys.data()] DSPMV_ON_DEVICE(Count column) {
    const int count = uses[column];
    key[column] = INT_MAX - (count == 0 || count > ordinary ? count : 1);
  });
  Buffer<LocalIndex> order = executor.order_by(std::move(keys), 31);
  const LocalIndex* old_columns = order.data();

  Buffer<Count> figures(device, 2);
  Count* figure = figures.data();
  Buffer<Count> sums(device, hot_columns + 1);
  Count* before = sums.data();
  executor.each(sums.size(),
                [=] DSPMV_ON_DEVICE(Count i) { before[i] = i < cached_anyway ? 0 : uses[old_columns[i]]; });
  executor.scan(sums.view());
  executor.each(1, [=, cols = a.cols] DSPMV_ON_DEVICE(Count) {
    figure[0] = before[hot_columns];
    figure[1] = bisect(cols, [&](Count i) { return uses[old_columns[i]] > 0; });
  });
  if (5 * download_one(device, figure) < entries) return {};

  Renumbering result{{device, download_one(device, figure + 1)}, {device, entries}};
  device.copy(result.old_columns.data(), old_columns, result.old_columns.bytes());
  LocalIndex* new_columns = uses;
  executor.each(a.cols, [=] DSPMV_ON_DEVICE(Count i) { new_columns[old_columns[i]] = static_cast<LocalIndex>(i); });
  executor.each(entries,
                [=, out = result.entry_columns.data()] DSPMV_ON_DEVICE(Count k) { out[k] = new_columns[columns[k]]; });
  return result;
}

}  // namespace dspmv::sell
