#pragma once

#include <tuple>

#include "core/bisect.hpp"
#include "device/buffer.hpp"

namespace dspmv {

/// Runs the steps of an algorithm that is written once for all back ends. Each back end has one, and f is a DSPMV_STEP:
///
///   each(n, f)                 f(i) for each i below n, in any order
///   each_apart(n, f)           the same for an f that increments nothing, so that a CPU's threads can share the calls
///   each_row(a, f)             each_apart for the rows of a CsrView, if f goes through the entries of each
///   each_slice(n, f)           each, with all of Executor::Lanes in each call
///   each_entry(a, entries, f)  f(row, k) for each of these entries of a CsrView, in any order
///   increment(counter)         from within f; it returns the value before
///   find_first(n, f)           the least i below n for which f(i) holds, if there is one
///   scan(view)                 replaces each element by the sum of those before it
///   order_by(keys, bits)       the places of the keys in ascending order, and of equal ones in theirs
///   distinct(indices)          each of them once, in ascending order and on the host
template <typename Executor>
concept StepExecutor = requires(const Executor& executor, View<Count> counts, Buffer<Index> indices) {
  { executor.device() } -> std::same_as<Device&>;
  executor.scan(counts);
  executor.distinct(std::move(indices));
};

/// A lambda for the back ends that run C++, and its parts for one that compiles at run time.
template <typename Work, typename... Captures>
struct PortableStep {
  Work work;
  std::tuple<Captures...> captures;
  const char* text;  ///< (captures)(parameters){body}
};

template <typename Work, typename... Captures>
PortableStep(Work, std::tuple<Captures...>, const char*) -> PortableStep<Work, Captures...>;

#define DSPMV_LIST(...) __VA_ARGS__

/// DSPMV_STEP((x, y), (Count i), { y[i] = x[i]; }) is the lambda [x, y](Count i) { y[i] = x[i]; }. Its body keeps to
/// the part of C++ that opencl/dialect.hpp describes.
#define DSPMV_STEP(captures, parameters, ...)                                               \
  PortableStep {                                                                            \
    [DSPMV_LIST captures] DSPMV_ON_DEVICE parameters __VA_ARGS__, std::make_tuple captures, \
        #captures #parameters #__VA_ARGS__                                                  \
  }

/// A back end's own code may also give its executor a plain lambda.
template <typename Work>
const Work& work_of(const Work& work) {
  return work;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the call that got it
}

template <typename Work, typename... Captures>
const Work& work_of(const PortableStep<Work, Captures...>& step) {
  return step.work;
}

/// to[k] = from[places[k]]
template <StepExecutor Executor, typename Item, typename Place>
void gather_into(const Executor& executor, const Item* from, View<const Place> places, Item* to) {
  executor.each(places.size, DSPMV_STEP((from, places, to), (Count k), { to[k] = from[places.data[k]]; }));
}

/// items[k] becomes items[order[k]].
template <typename Item, typename Place>
void permute(const StepExecutor auto& executor, Buffer<Item>& items, const Buffer<Place>& order) {
  Buffer<Item> permuted(executor.device(), order.size());
  gather_into(executor, items.data(), order.view(), permuted.data());
  items = std::move(permuted);
}

/// For each number up to `end`, that one too, the place at which it begins among the sorted ones.
template <StepExecutor Executor, typename Number>
Buffer<Count> starts_of_runs(const Executor& executor, View<const Number> sorted, Count end) {
  Buffer<Count> starts(executor.device(), end + 1);
  Count* start = starts.data();
  const auto find_start = DSPMV_STEP((sorted, start), (Count number), {
    start[number] = bisect(sorted.size, [&](Count k) { return sorted.data[k] < number; });
  });
  executor.each(starts.size(), find_start);
  return starts;
}

/// Turns counts into starts, and returns the last. The last count has no bearing on it.
template <typename Number>
Number total_after_scan(const StepExecutor auto& executor, Buffer<Number>& counts) {
  executor.scan(counts.view());
  return download_one(executor.device(), counts.data() + counts.size() - 1);
}

}  // namespace dspmv
