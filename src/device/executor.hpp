#pragma once

#include "device/buffer.hpp"

namespace dspmv {

/// Runs the steps of an algorithm that is written once for all back ends. Each back end has one:
///
///   each(n, f)                 f(i) for each i below n, in any order
///   each_slice(n, f)           the same, with all of Executor::Lanes in each call
///   each_entry(a, entries, f)  f(row, k) for each of these entries of a CsrView, in any order
///   increment(counter)         from within f; it returns the value before
///   find_first(n, test)        the least i below n that passes the test, if there is one
///   scan(view)                 replaces each element by the sum of those before it
///   order_by(keys, bits)       the places of the keys in ascending order, and of equal ones in theirs
///   distinct(indices)          each of them once, in ascending order and on the host
template <typename Executor>
concept StepExecutor = requires(const Executor& executor, View<Count> counts, Buffer<Index> indices) {
  typename Executor::Lanes;
  { executor.device() } -> std::same_as<Device&>;
  executor.scan(counts);
  executor.distinct(std::move(indices));
};

}  // namespace dspmv
