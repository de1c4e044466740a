#pragma once

// How a team goes through the products of one row of C.
//
// It stages as many entries of A as it has threads, lays their rows of B end to end, and takes that line in slabs of
// one product per thread. So the threads are all busy and their loads coalesce, however uneven the rows of B are.

#include <climits>

#include "device/cuda/spgemm/task.hpp"
#include "device/cuda/team.cuh"

namespace dspmv::cuda::spgemm {

/// Stands after every column.
inline constexpr LocalIndex past_all_columns = INT_MAX;

/// Never fused with an addition, so that all methods give the same bits.
__device__ inline float rounded_product(float a, float b) {
  return __fmul_rn(a, b);
}
__device__ inline double rounded_product(double a, double b) {
  return __dmul_rn(a, b);
}

/// Nor within, so that conj(a) a is real and A^H A is Hermitian to the last bit.
template <typename Part>
__device__ Complex<Part> rounded_product(Complex<Part> a, Complex<Part> b) {
  return {rounded_product(a.re, b.re) - rounded_product(a.im, b.im),
          rounded_product(a.re, b.im) + rounded_product(a.im, b.re)};
}

/// The staged entries of A whose rows of B have something in the window.
template <int size>
struct Stage {
  Count origins[size];  ///< Added to a product's number, it gives its place in B.
  int ends[size];       ///< The number after the entry's last product.
};

/// With `is_ranged`, only the products whose columns lie in a window are visited.
template <int size, bool is_ranged>
class Walk {
 public:
  /// No method can take this many columns in one window, so more of a row of B need not be seen.
  static constexpr int longest_stretch = 1 << 20;

  __device__ Walk(const Task& task, LocalIndex row, Stage<size>& stage)
      : task_(task), stage_(stage), begin_(task.a.starts[row]), end_(task.a.starts[row + 1]) {}

  /// Calls visit(column) at least once for each column, in no order. The team is in step afterwards.
  template <typename Visit>
  __device__ void for_each_column(Span window, Visit visit) {
    for (Count first = begin_; first < end_; first += size) {
      load_stage(first, window, task_.twins, [](int /*entry*/, Count /*at*/) {});
      for (int base = 0; base < products_; base += in_flight * size) {
        LocalIndex columns[in_flight];
#pragma unroll
        for (int slab = 0; slab < in_flight; ++slab) {
          const int number = base + slab * size + Crew::rank();
          const int entry = entry_of(number);
          columns[slab] = number < products_ ? task_.b.columns[stage_.origins[entry] + number] : no_column;
        }
#pragma unroll
        for (const LocalIndex column : columns) {
          if (column != no_column) visit(column);
        }
      }
      Crew::sync();
    }
  }

  /// Calls add(locate(column), column, product) for each product. If the entries of A take turns at `add`, sums have
  /// one order and need no atomics, since a row of B has no column twice. `factors` is shared, with `size` elements.
  template <Scalar T, typename Locate, typename Add>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): the loops are unrolled as one
  __device__ void for_each_product(Span window, const Fill<T>& fill, T* factors, bool takes_turns, Locate locate,
                                   Add add) {
    for (Count first = begin_; first < end_; first += size) {
      load_stage(first, window, nullptr, [&](int entry, Count at) { factors[entry] = fill.a_values[at]; });
      int turn = 0;
      for (int base = 0; base < products_; base += in_flight * size) {
        Term<T> terms[in_flight];
#pragma unroll
        for (int slab = 0; slab < in_flight; ++slab) terms[slab] = load_term(base + slab * size, fill.b_values);
#pragma unroll
        for (int slab = 0; slab < in_flight; ++slab) {
          if (base + slab * size >= products_) break;
          const Term<T>& term = terms[slab];
          const int place = term.entry < 0 ? 0 : locate(term.column);
          const T product = rounded_product(factors[max(term.entry, 0)], term.value);
          if (takes_turns) {
            take_turns(turn, min(base + (slab + 1) * size, products_), [&] {
              if (term.entry == turn) add(place, term.column, product);
            });
          } else if (term.entry >= 0) {
            add(place, term.column, product);
          }
        }
      }
      Crew::sync();
    }
  }

 private:
  using Crew = Team<size>;

  static constexpr int in_flight = 4;  // slabs whose loads are issued before the first is used

  template <Scalar T>
  struct Term {
    int entry;  ///< Negative past the last product.
    LocalIndex column;
    T value;
  };

  /// The first place in [begin, end) of B whose column is not below `column`.
  [[nodiscard]] __device__ Count lower_bound(Count begin, Count end, LocalIndex column) const {
    if (begin == end || task_.b.columns[begin] >= column) return begin;
    if (task_.b.columns[end - 1] < column) return end;
    while (begin < end) {
      const Count middle = begin + (end - begin) / 2;
      if (task_.b.columns[middle] < column) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

  /// Whether an entry of A adds no column to those of the entry before it.
  [[nodiscard]] __device__ bool repeats_columns(Count at, const unsigned* twins) const {
    const LocalIndex row = task_.a.columns[at];
    return at > begin_ && task_.a.columns[at - 1] == row - 1 && (twins[row / warp_size] >> row % warp_size & 1) != 0;
  }

  /// Calls keep(entry, place in A) for each entry that it stages. With `twins`, it leaves out those that repeat
  /// columns.
  template <typename Keep>
  __device__ void load_stage(Count first, Span window, const unsigned* twins, Keep keep) {
    const Count at = first + Crew::rank();
    Count begin = 0;
    Count end = 0;
    if (at < end_) {
      begin = task_.b.starts[task_.a.columns[at]];
      end = task_.b.starts[task_.a.columns[at] + 1];
      if (twins != nullptr && repeats_columns(at, twins)) end = begin;
    }
    if constexpr (is_ranged) {
      begin = lower_bound(begin, end, window.lowest);
      end = lower_bound(begin, min(end, begin + longest_stretch), window.highest + 1);
    }
    const auto length = static_cast<int>(end - begin);
    const Prefix entries = Crew::count(length > 0);
    const Prefix products = Crew::sum(length);
    if (length > 0) {
      stage_.origins[entries.below] = begin - products.below;
      stage_.ends[entries.below] = products.below + length;
      keep(entries.below, at);
    }
    if (Crew::rank() >= entries.total) stage_.ends[Crew::rank()] = INT_MAX;
    Crew::sync();
    products_ = products.total;
    cursor_ = Crew::is_warp ? stage_.ends[Crew::rank()] : 0;
  }

  /// Which staged entry a product belongs to. The team asks for one slab at a time, in ascending order.
  __device__ int entry_of(int number) {
    if constexpr (Crew::is_warp) {
      // Each lane sets the bit at which its own entry ends.
      const int end = cursor_ - (number - lane_index());
      const unsigned ends = __reduce_or_sync(whole_warp, end > 0 && end <= warp_size ? 1U << (end - 1) : 0U);
      return __popc(__ballot_sync(whole_warp, static_cast<int>(end <= 0))) + __popc(ends & lanes_below());
    } else {
      if (number < products_ && stage_.ends[cursor_] <= number) {
        cursor_ = 0;
#pragma unroll
        for (int step = size / 2; step > 0; step /= 2) cursor_ += stage_.ends[cursor_ + step - 1] <= number ? step : 0;
      }
      return cursor_;
    }
  }

  template <Scalar T>
  __device__ Term<T> load_term(int slab_begin, const T* b_values) {
    const int number = slab_begin + Crew::rank();
    const int entry = entry_of(number);
    if (number >= products_) return {-1, no_column, 0};
    const Count at = stage_.origins[entry] + number;
    return {entry, task_.b.columns[at], b_values[at]};
  }

  /// Calls act() with `turn` at each entry that has products in the slab. The last one may keep its turn.
  template <typename Act>
  __device__ void take_turns(int& turn, int slab_end, Act act) const {
    for (int end = 0; end < slab_end;) {
      end = stage_.ends[turn];
      act();
      if (end > slab_end) return;
      Crew::sync();
      ++turn;
    }
  }

  const Task& task_;
  Stage<size>& stage_;
  Count begin_;
  Count end_;
  int products_ = 0;  ///< In the stage.
  int cursor_ = 0;    ///< In a warp, where this lane's entry ends; in a block, the last entry that was found.
};

}  // namespace dspmv::cuda::spgemm
