#pragma once

// The StepExecutor of a CPU.

#include <algorithm>
#include <array>
#include <climits>
#include <functional>
#include <numeric>

#include "core/bits.hpp"
#include "core/numbering.hpp"
#include "core/threads.hpp"
#include "core/vectorized.hpp"
#include "device/executor.hpp"
#include "device/sell/layout.hpp"

namespace dspmv::cpu {

struct LaneLoop {
  static constexpr int cost_of_run = 32;
  static constexpr int cost_of_gather = 320;  // an element at a time, even by a vector instruction

  template <typename V>
  using Each = std::array<V, sell::lanes>;

  static void each(const auto& f) {
    for (int lane = 0; lane < sell::lanes; ++lane) f(lane);
  }

  static int min(const auto& f) {
    return fold(INT_MAX, [](int a, int b) { return std::min(a, b); }, f);
  }
  static int sum(const auto& f) { return fold(0, std::plus{}, f); }
  static unsigned bit_or(const auto& f) { return fold(0U, std::bit_or{}, f); }
  static unsigned ballot(const auto& f) {
    return bit_or([&](int lane) { return unsigned{f(lane)} << lane; });
  }

  static void once(const auto& f) { f(); }

  template <typename V>
  static V from(const Each<V>& each, int lane) {
    return each[lane];
  }

  template <Scalar T>
  static unsigned distinct(const Each<T>& each, unsigned mask) {
    unsigned kept = 0;
    while (mask != 0) {
      const int first = lowest_one(mask);
      kept |= 1U << first;
      mask &= ballot([&](int lane) { return !have_same_bits(each[lane], each[first]); });
    }
    return kept;
  }

  static void synchronize() {}

  template <typename V>
  static V& scratch() {
    thread_local V memory;
    return memory;
  }

 private:
  template <typename V>
  static V fold(V result, const auto& combine, const auto& f) {
    each([&](int lane) { result = combine(result, f(lane)); });
    return result;
  }
};

class Executor {
 public:
  using Lanes = LaneLoop;

  explicit Executor(Device& device) : device_(device) {}

  [[nodiscard]] Device& device() const { return device_; }

  static void each(Count size, const auto& work) {
    for (Count i = 0; i < size; ++i) work(i);
  }

  static void each_slice(Count size, const auto& work) {
    constexpr Count task_slices = 64;
    const auto some = [&](Range slices) {
      vectorized([&] { each(slices.size(), [&](Count i) { work(slices.begin + i); }); });
    };
    parallel_ranges(size, some, task_slices);
  }

  static void each_entry(const auto& a, Range entries, const auto& work) {
    Count row = std::upper_bound(a.starts, a.starts + a.rows, entries.begin) - a.starts - 1;
    for (Count k = entries.begin; k < entries.end; ++row) {
      for (const Count end = std::min(a.starts[row + 1], entries.end); k < end; ++k) work(row, k);
    }
  }

  static auto increment(auto& counter) { return counter++; }

  static std::optional<Count> find_first(Count size, const auto& test) {
    for (Count i = 0; i < size; ++i) {
      if (test(i)) return i;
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
