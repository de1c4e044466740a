#pragma once

// What the driver hands to the kernels of each method.

#include "device/cuda/runtime.hpp"
#include "device/cuda/spgemm/bins.hpp"
#include "device/local_product.hpp"

namespace dspmv::cuda::spgemm {

/// Where a matrix has entries. Counting needs no more, so one set of kernels serves all scalar types.
struct Pattern {
  const Count* starts;
  const LocalIndex* columns;
};

/// Stands for the length of a row of C that needs no counting.
inline constexpr Count as_row_before = -1;

/// The rows of one bin.
struct Task {
  Pattern a;
  Pattern b;
  const unsigned* twins;   ///< Null, or a bit for each row of B that has the columns of the one before.
  const Span* spans;       ///< Of every row of C that is neither empty nor merged.
  const LocalIndex* list;  ///< Null if the bin has all rows.
  LocalIndex size;

  [[nodiscard]] DSPMV_PORTABLE LocalIndex row(Count i) const {
    return list != nullptr ? list[i] : static_cast<LocalIndex>(i);
  }
};

/// What filling needs besides.
template <Scalar T>
struct Fill {
  const T* a_values;
  const T* b_values;
  const Count* starts;
  LocalIndex* columns;
  T* values;
  SumOrder order;
};

// Each queues a kernel that stores the lengths of the task's rows, or their columns and values.

void count_by_hash(Queue queue, Bin bin, const Task& task, Count* lengths);
void count_by_bitmap(Queue queue, Bin bin, const Task& task, Count* lengths);

template <Scalar T>
void fill_by_merge(Queue queue, Bin bin, const Task& task, const Fill<T>& fill);
template <Scalar T>
void fill_by_hash(Queue queue, Bin bin, const Task& task, const Fill<T>& fill);
template <Scalar T>
void fill_by_bitmap(Queue queue, Bin bin, const Task& task, const Fill<T>& fill);
template <Scalar T>
void fill_by_sort(Queue queue, Bin bin, const Task& task, const Fill<T>& fill);

/// Calls use.operator()<tier>(), which turns a tier that is known at run time into a constant.
template <int last = tiers - 1, typename Use>
void with_tier(int tier, const Use& use) {
  if constexpr (last >= 0) tier == last ? use.template operator()<last>() : with_tier<last - 1>(tier, use);
}

}  // namespace dspmv::cuda::spgemm
