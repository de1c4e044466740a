#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <functional>

#include "core/bits.hpp"
#include "device/sell/layout.hpp"

namespace dspmv::sell {

/// The Lanes of one thread of a CPU. lanes.hpp says what they do.
struct LaneLoop {
  static constexpr int cost_of_run = 32;
  static constexpr int cost_of_gather = 320;  // an element at a time, even by a vector instruction

  template <typename V>
  using Each = std::array<V, lanes>;

  template <typename V, int size>
  using Shared = std::array<V, size>;

  static void each(const auto& f) {
    for (int lane = 0; lane < lanes; ++lane) f(lane);
  }

  static int min(const auto& f) {
    return fold(INT_MAX, [](int a, int b) { return std::min(a, b); }, f);
  }
  static int max(const auto& f) {
    return fold(INT_MIN, [](int a, int b) { return std::max(a, b); }, f);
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

 private:
  template <typename V>
  static V fold(V result, const auto& combine, const auto& f) {
    each([&](int lane) { result = combine(result, f(lane)); });
    return result;
  }
};

}  // namespace dspmv::sell
