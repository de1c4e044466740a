// Rows with few products, most of which have a column to themselves: a warp sorts the products by their columns, and
// adds up the neighbours that share one. That takes no table, so more rows fit on a multiprocessor.

#include "device/cuda/spgemm/walk.cuh"

namespace dspmv::cuda::spgemm {
namespace {

using Crew = Team<warp_size>;

/// A key has a product's column, counted from the start of the span, and then its number. So the terms of an entry
/// keep the order of A's columns.
constexpr int number_bits = 8;
static_assert(most_sorted_products == 1 << number_bits && Count{widest_sorted_span} << number_bits == Count{1} << 32);

template <Scalar T>
struct Sorting {
  T products[most_sorted_products];
  int keys[most_sorted_products];
  Stage<warp_size> staging;
  T factors[warp_size];

  /// Returns their number.
  __device__ int gather(Walk<warp_size, false>& walk, Span span, const Fill<T>& fill) {
    int number = lane_index();
    walk.for_each_product(
        span, fill, factors, false, [](LocalIndex /*column*/) { return 0; },
        [&](int /*place*/, LocalIndex column, T product) {
          products[number] = product;
          keys[number] = (column - span.lowest - widest_sorted_span / 2) * most_sorted_products + number;
          number += warp_size;
        });
    return Crew::total(number / warp_size);
  }

  template <int items>
  __device__ void sort(int count) {
    int mine[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      mine[i] = i * warp_size + lane_index() < count ? keys[i * warp_size + lane_index()] : INT_MAX;
    }
    Crew::sort(mine, keys);
    Crew::sync();
#pragma unroll
    for (int i = 0; i < items; ++i) keys[lane_index() * items + i] = mine[i];
    Crew::sync();
  }

  __device__ void store(int count, Span span, LocalIndex* columns, T* values) const {
    const auto column_of = [&](int i) { return (keys[i] >> number_bits) + widest_sorted_span / 2 + span.lowest; };
    for (int first = 0, stored = 0; first < count; first += warp_size) {
      int i = first + lane_index();
      const LocalIndex column = column_of(i);
      const bool is_first = i < count && (i == 0 || column_of(i - 1) != column);
      const Prefix place = Crew::count(is_first);
      if (is_first) {
        T sum = 0;
        for (; i < count && column_of(i) == column; ++i) sum += products[keys[i] & (most_sorted_products - 1)];
        columns[stored + place.below] = column;
        values[stored + place.below] = sum;
      }
      stored += place.total;
    }
  }
};

template <Scalar T>
__global__ void __launch_bounds__(Crew::block_size, sizeof(T) > sizeof(double) ? 9 : 12)
    sort_kernel(const __grid_constant__ Task task, Fill<T> fill) {
  if (Crew::index() >= task.size) return;
  auto& shared = Crew::shared<Sorting<T>>();
  const LocalIndex row = task.row(Crew::index());
  const Span span = task.spans[row];
  const Count at = fill.starts[row];
  Walk<warp_size, false> walk(task, row, shared.staging);
  const int count = shared.gather(walk, span, fill);
  constexpr int items = most_sorted_products / warp_size;
  2 * count <= most_sorted_products ? shared.template sort<items / 2>(count) : shared.template sort<items>(count);
  shared.store(count, span, fill.columns + at, fill.values + at);
}

}  // namespace

template <Scalar T>
void fill_by_sort(Queue queue, Bin /*bin*/, const Task& task, const Fill<T>& fill) {
  launch_teams<warp_size, Sorting<T>>(queue, task.size, sort_kernel<T>, task, fill);
}

DSPMV_INSTANTIATE(fill_by_sort);

}  // namespace dspmv::cuda::spgemm
