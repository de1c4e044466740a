#pragma once

// The StepExecutor of a CPU.

#include <algorithm>
#include <numeric>

#include "core/numbering.hpp"
#include "core/threads.hpp"
#include "core/vectorized.hpp"
#include "device/executor.hpp"
#include "device/sell/lane_loop.hpp"

namespace dspmv::cpu {

class Executor {
 public:
  using Lanes = sell::LaneLoop;

  explicit Executor(Device& device) : device_(device) {}

  [[nodiscard]] Device& device() const { return device_; }

  static void each(Count size, const auto& step) {
    for (Count i = 0; i < size; ++i) work_of(step)(i);
  }

  static void each_apart(Count size, const auto& step) {
    constexpr Count task_rows = 8192;
    const auto some = [&](Range rows) {
      const auto work = step.work;  // a copy, which no store can change, so its captures stay in registers
      for (Count row = rows.begin; row < rows.end; ++row) work(row);
    };
    parallel_ranges(size, some, task_rows);
  }

  static void each_row(const auto& a, const auto& step) { each_apart(a.rows, step); }

  static void each_slice(Count size, const auto& step) {
    constexpr Count task_slices = 64;
    const auto some = [&](Range slices) {
      vectorized([&] { each(slices.size(), [&](Count i) { step.work(slices.begin + i); }); });
    };
    parallel_ranges(size, some, task_slices);
  }

  static void each_entry(const auto& a, Range entries, const auto& step) {
    Count row = std::upper_bound(a.starts, a.starts + a.rows, entries.begin) - a.starts - 1;
    for (Count k = entries.begin; k < entries.end; ++row) {
      for (const Count end = std::min(a.starts[row + 1], entries.end); k < end; ++k) step.work(row, k);
    }
  }

  static auto increment(auto& counter) { return counter++; }

  static std::optional<Count> find_first(Count size, const auto& test) {
    for (Count i = 0; i < size; ++i) {
      if (test.work(i)) return i;
    }
    return std::nullopt;
  }

  static std::vector<Index> distinct(Buffer<Index> indices) {
    return Numbering(std::span(indices.data(), indices.size())).members();
  }

  template <typename V>
  static void scan(View<V> elements) {
    std::exclusive_scan(elements.data, elements.data + elements.size, elements.data, V{});
  }

  [[nodiscard]] Buffer<LocalIndex> order_by(Buffer<unsigned> keys, int /*bits*/) const {
    Buffer<LocalIndex> order(device_, keys.size());
    const std::span places(order.data(), order.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, {}, [key = keys.data()](LocalIndex place) { return key[place]; });
    return order;
  }

 private:
  Device& device_;
};

}  // namespace dspmv::cpu
