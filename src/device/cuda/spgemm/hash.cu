// Rows whose columns are few for their span: a hash table in shared memory gathers them, and they are sorted.

#include "device/cuda/spgemm/walk.cuh"

namespace dspmv::cuda::spgemm {
namespace {

/// Linear probing, in twice as many slots as it may have columns.
template <int capacity>
class alignas(16) ColumnSet {
 public:
  static constexpr int slots = 2 * capacity;

  struct Insertion {
    int slot;
    bool is_new;
  };

  template <typename Crew>
  __device__ void clear() {
    Crew::fill_bytes(columns_, sizeof(columns_), 0xff);  // no_column
    if (Crew::rank() == 0) tickets_ = 0;
  }

  __device__ Insertion insert(LocalIndex column) {
    for (int slot = home_of(column);; slot = (slot + 1) & (slots - 1)) {
      const LocalIndex found = atomicCAS(&columns_[slot], no_column, column);
      if (found == no_column || found == column) return {slot, found == no_column};
    }
  }

  /// Of a column that is there.
  [[nodiscard]] __device__ int slot_of(LocalIndex column) const {
    int slot = home_of(column);
    while (columns_[slot] != column) slot = (slot + 1) & (slots - 1);
    return slot;
  }

  /// Numbers the new columns. A thread that draws `capacity` or more inserts no further, so slots never run out.
  __device__ int draw_ticket() { return atomicAdd(&tickets_, 1); }
  [[nodiscard]] __device__ int tickets() const { return tickets_; }

 private:
  /// Fibonacci hashing, which spreads the runs and strides of a stencil evenly.
  __device__ static int home_of(LocalIndex column) {
    return static_cast<int>(static_cast<unsigned>(column) * 0x9e3779b1U / (UINT_MAX / slots + 1));
  }

  LocalIndex columns_[slots];
  int tickets_;
};

/// Covers a span with windows, in ascending order, starting with one that suits `expected` evenly spread columns.
/// gather(window) returns how many it met; if that is more than `capacity`, half the window is tried instead.
template <int capacity, bool is_ranged, typename Gather>
__device__ void for_each_window(Span span, Count expected, Gather gather) {
  if constexpr (is_ranged) {
    Count width = span.width() / (expected / (capacity * 7 / 8) + 1);
    for (Count first = 0; first < span.width();) {
      const Span window = span.part(first, width);
      const int found = gather(window);
      if (found > capacity) {
        width = window.width() / 2;
      } else {
        first += width;
        if (found < capacity / 3) width *= 2;
      }
    }
  } else {
    gather(span);
  }
}

template <int tier>
struct Counting {
  static constexpr int capacity = bytes_in(tier) / hash_bytes_to_count;

  ColumnSet<capacity> set;
  Stage<threads_in(tier)> staging;
};

template <int tier, int size = threads_in(tier)>
__global__ void __launch_bounds__(Team<size>::block_size)
    count_kernel(const __grid_constant__ Task task, Count* lengths) {
  using Crew = Team<size>;
  constexpr int capacity = Counting<tier>::capacity;
  constexpr bool is_ranged = tier == ranged_tier;
  if (Crew::index() >= task.size) return;
  auto& shared = Crew::template shared<Counting<tier>>();
  const LocalIndex row = task.row(Crew::index());
  if (lengths[row] == as_row_before) return;
  Walk<size, is_ranged> walk(task, row, shared.staging);

  int length = 0;
  for_each_window<capacity, is_ranged>(task.spans[row], 1, [&](Span window) {
    shared.set.template clear<Crew>();
    Crew::sync();
    int mine = 0;
    bool is_full = false;
    walk.for_each_column(window, [&](LocalIndex column) {
      if (is_full || !shared.set.insert(column).is_new) return;
      ++mine;
      if constexpr (is_ranged) is_full = shared.set.draw_ticket() >= capacity;
    });
    const int found = Crew::total(mine);
    if (found <= capacity) length += found;
    return found;
  });
  if (Crew::rank() == 0) lengths[row] = length;
}

template <Scalar T, Scalar Sum, int tier>
struct Filling {
  static constexpr int size = threads_in(tier);
  static constexpr int capacity = table_capacity<Sum>(tier);
  using Crew = Team<size>;

  ColumnSet<capacity> set;
  alignas(16) Sum sums[ColumnSet<capacity>::slots];
  LocalIndex list[capacity];  ///< The columns, by ticket.
  Stage<size> staging;
  T factors[size];

  /// Returns how many columns it met. Past `capacity`, the sums are incomplete.
  template <bool is_ranged>
  __device__ int gather(Walk<size, is_ranged>& walk, Span window, const Fill<T>& fill) {
    set.template clear<Crew>();
    Crew::fill_bytes(sums, sizeof(sums), 0);
    Crew::sync();
    bool is_full = false;
    const auto locate = [&](LocalIndex column) {
      if (is_full) return -1;
      const auto [slot, is_new] = set.insert(column);
      if (!is_new) return slot;
      const int ticket = set.draw_ticket();
      is_full = is_ranged && ticket >= capacity;
      if (!is_full) list[ticket] = column;
      return slot;
    };
    walk.for_each_product(window, fill, factors, true, locate, [&](int slot, LocalIndex /*column*/, T product) {
      if (!is_ranged || slot >= 0) sums[slot] += product;
    });
    return set.tickets();
  }

  /// Sorts the bare columns and then looks up their sums, which keeps the keys to 32 bits in any range.
  __device__ void store(int count, LocalIndex* columns, T* values) {
    constexpr int items = capacity / size;
    LocalIndex keys[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      keys[i] = i * size + Crew::rank() < count ? list[i * size + Crew::rank()] : past_all_columns;
    }
    Crew::sort(keys, list);
    Crew::sync();
#pragma unroll
    for (int i = 0; i < items; ++i) list[Crew::rank() * items + i] = keys[i];
    Crew::sync();
    for (int i = Crew::rank(); i < count; i += size) {
      columns[i] = list[i];
      values[i] = static_cast<T>(sums[set.slot_of(list[i])]);
    }
  }
};

template <Scalar T, Scalar Sum, int tier, int size = threads_in(tier)>
__global__ void __launch_bounds__(Team<size>::block_size) fill_kernel(const __grid_constant__ Task task, Fill<T> fill) {
  using Crew = Team<size>;
  constexpr int capacity = Filling<T, Sum, tier>::capacity;
  constexpr bool is_ranged = tier == ranged_tier;
  if (Crew::index() >= task.size) return;
  auto& shared = Crew::template shared<Filling<T, Sum, tier>>();
  const LocalIndex row = task.row(Crew::index());
  Walk<size, is_ranged> walk(task, row, shared.staging);

  Count at = fill.starts[row];
  for_each_window<capacity, is_ranged>(task.spans[row], fill.starts[row + 1] - at, [&](Span window) {
    const int found = shared.gather(walk, window, fill);
    if (found > 0 && found <= capacity) {
      shared.store(found, fill.columns + at, fill.values + at);
      at += found;
    }
    Crew::sync();
    return found;
  });
}

}  // namespace

void count_by_hash(Queue queue, Bin bin, const Task& task, Count* lengths) {
  with_tier(bin.tier(), [&]<int known>() {
    launch_teams<threads_in(known), Counting<known>>(queue, task.size, count_kernel<known>, task, lengths);
  });
}

template <Scalar T>
void fill_by_hash(Queue queue, Bin bin, const Task& task, const Fill<T>& fill) {
  const auto launch_with = [&]<Scalar Sum>(Sum /*type*/) {
    with_tier(bin.tier(), [&]<int known>() {
      launch_teams<threads_in(known), Filling<T, Sum, known>>(queue, task.size, fill_kernel<T, Sum, known>, task, fill);
    });
  };
  bin.method() == Method::wide_hash ? launch_with(Accumulator<T>()) : launch_with(T());
}

DSPMV_INSTANTIATE(fill_by_hash);

}  // namespace dspmv::cuda::spgemm
