// Rows whose columns are many for their span: a bit in shared memory marks each. An entry's place in its row is the
// number of bits before its own, so nothing is sorted, and sums take no more room than the row has entries.

#include <type_traits>

#include "core/bits.hpp"
#include "device/cuda/spgemm/walk.cuh"

namespace dspmv::cuda::spgemm {
namespace {

/// The columns of one window, in memory that is aligned to 16 bytes.
template <int size>
class Bitmap {
 public:
  using Crew = Team<size>;

  template <bool is_ranged>
  __device__ Bitmap(Walk<size, is_ranged>& walk, Span window, unsigned* bits)
      : bits_(bits), lowest_(window.lowest), words_(window.words()) {
    Crew::fill_bytes(bits, 4 * words_, 0);
    Crew::sync();
    walk.for_each_column(window, [&](LocalIndex column) { atomicOr(&bits[word_of(column)], bit_of(column)); });
  }

  [[nodiscard]] __device__ int count() const {
    int mine = 0;
    for (int word = Crew::rank(); word < words_; word += size) mine += __popc(bits_[word]);
    return Crew::total(mine);
  }

  /// Stores the number of columns before each word, and returns the number in all.
  template <typename Number>
  __device__ int number(Number* before) const {
    const int share = ((words_ + size - 1) / size) | 1;  // odd, against bank conflicts
    const int first = Crew::rank() * share;
    const int last = min(first + share, words_);
    int mine = 0;
    for (int word = first; word < last; ++word) mine += __popc(bits_[word]);
    Prefix columns = Crew::sum(mine);
    for (int word = first; word < last; ++word) {
      before[word] = static_cast<Number>(columns.below);
      columns.below += __popc(bits_[word]);
    }
    Crew::sync();
    return columns.total;
  }

  template <typename Number>
  [[nodiscard]] __device__ int place_of(LocalIndex column, const Number* before) const {
    return before[word_of(column)] + __popc(bits_[word_of(column)] & (bit_of(column) - 1));
  }

  /// Stores the columns of the words in [first, last).
  __device__ void list(int first, int last, const int* before, LocalIndex* columns) const {
    for (int word = first + Crew::rank(); word < last; word += size) {
      int place = before[word] - before[first];
      for (unsigned left = bits_[word]; left != 0; left &= left - 1) {
        columns[place++] = lowest_ + 32 * word + lowest_one(left);
      }
    }
  }

 private:
  [[nodiscard]] __device__ unsigned word_of(LocalIndex column) const {
    return static_cast<unsigned>(column - lowest_) / 32;
  }
  [[nodiscard]] __device__ unsigned bit_of(LocalIndex column) const {
    return 1U << (static_cast<unsigned>(column - lowest_) % 32);
  }

  unsigned* bits_;
  LocalIndex lowest_;
  int words_;
};

/// Covers a span with windows of at most `words`, in ascending order.
template <int words, typename Use>
__device__ void for_each_window(Span span, Use use) {
  constexpr Count width = Count{32} * words;
  static_assert(width <= Walk<warp_size, true>::longest_stretch);
  for (Count first = 0; first < span.width(); first += width) use(span.part(first, width));
}

/// In an ascending list that starts at or below `limit`.
template <typename Number>
__device__ int last_not_above(const Number* list, int size, int limit) {
  int low = 0;
  for (int step = 1 << (31 - __clz(size)); step > 0; step /= 2) {
    if (low + step < size && list[low + step] <= limit) low += step;
  }
  return low;
}

template <Scalar Sum>
__device__ void add_atomically(Sum& sum, Sum term) {
  if constexpr (is_complex<Sum>) {
    atomicAdd(&sum.re, term.re);
    atomicAdd(&sum.im, term.im);
  } else {
    atomicAdd(&sum, term);
  }
}

template <int tier>
struct Counting {
  static constexpr int words = bytes_in(tier) / bitmap_bytes_to_count;

  alignas(16) unsigned bits[words];
  Stage<threads_in(tier)> staging;
};

template <int tier, int size = threads_in(tier)>
__global__ void __launch_bounds__(Team<size>::block_size)
    count_kernel(const __grid_constant__ Task task, Count* lengths) {
  using Crew = Team<size>;
  if (Crew::index() >= task.size) return;
  auto& shared = Crew::template shared<Counting<tier>>();
  const LocalIndex row = task.row(Crew::index());
  if (lengths[row] == as_row_before) return;
  Walk<size, tier == ranged_tier> walk(task, row, shared.staging);
  int length = 0;
  for_each_window<Counting<tier>::words>(
      task.spans[row], [&](Span window) { length += Bitmap<size>(walk, window, shared.bits).count(); });
  if (Crew::rank() == 0) lengths[row] = length;
}

template <Scalar T, Scalar Sum, int tier>
struct Filling {
  static constexpr int size = threads_in(tier);
  static constexpr bool is_ranged = tier == ranged_tier;
  using Crew = Team<size>;
  using Number = std::conditional_t<is_ranged, int, std::uint16_t>;

  /// Each window divides it between its bits, sums, columns and numbering. Aligning them takes up to 16 bytes more.
  alignas(16) unsigned arena[(arena_bytes<Sum>(tier) + 16) / 4];
  Stage<size> staging;
  T factors[size];

  /// Stores the window's entries from `at` on, and moves that on.
  __device__ void form(Walk<size, is_ranged>& walk, Span window, const Fill<T>& fill, Count& at) {
    const int words = window.words();
    const int room = (arena_bytes<Sum>(tier) - words * (4 + int{sizeof(Number)})) / int{entry_bytes<Sum>};
    auto* sums = reinterpret_cast<Sum*>(arena + (words + 3) / 4 * 4);
    auto* columns = reinterpret_cast<LocalIndex*>(sums + room);
    auto* before = reinterpret_cast<Number*>(columns + room);

    const Bitmap<size> bitmap(walk, window, arena);
    const int found = bitmap.number(before);
    // Below the last tier there is room for all the sums. In it, they are formed a piece at a time.
    for (int word = 0, done = 0; done < found;) {
      const int end_word = is_ranged && found - done > room ? last_not_above(before, words, done + room) : words;
      const int length = (end_word < words ? before[end_word] : found) - done;
      for (int i = Crew::rank(); i < length; i += size) sums[i] = 0;
      if constexpr (is_ranged) bitmap.list(word, end_word, before, columns);
      // Only in the last tier do turns cost time: each piece takes one for every entry of A.
      const bool takes_turns = !is_ranged || fill.order == SumOrder::fixed;
      walk.for_each_product(
          window.part(Count{32} * word, Count{32} * (end_word - word)), fill, factors, takes_turns,
          [&](LocalIndex column) { return bitmap.place_of(column, before) - done; },
          [&](int place, LocalIndex column, T product) {
            if constexpr (!is_ranged) columns[place] = column;
            if (takes_turns) {
              sums[place] += product;
            } else {
              add_atomically(sums[place], Sum{product});
            }
          });
      for (int i = Crew::rank(); i < length; i += size) {
        fill.columns[at + i] = columns[i];
        fill.values[at + i] = static_cast<T>(sums[i]);
      }
      at += length;
      if constexpr (!is_ranged) break;
      done += length;
      word = end_word;
      Crew::sync();
    }
  }
};

template <Scalar T, Scalar Sum, int tier, int size = threads_in(tier)>
__global__ void __launch_bounds__(Team<size>::block_size) fill_kernel(const __grid_constant__ Task task, Fill<T> fill) {
  using Crew = Team<size>;
  if (Crew::index() >= task.size) return;
  auto& shared = Crew::template shared<Filling<T, Sum, tier>>();
  const LocalIndex row = task.row(Crew::index());
  Walk<size, tier == ranged_tier> walk(task, row, shared.staging);
  Count at = fill.starts[row];
  if constexpr (tier == ranged_tier) {
    // Bits and numbering take at most half of the arena.
    for_each_window<arena_bytes<Sum>(tier) / 16>(task.spans[row], [&](Span window) {
      shared.form(walk, window, fill, at);
      Crew::sync();
    });
  } else {
    shared.form(walk, task.spans[row], fill, at);
  }
}

}  // namespace

void count_by_bitmap(Queue queue, Bin bin, const Task& task, Count* lengths) {
  with_tier(bin.tier(), [&]<int known>() {
    launch_teams<threads_in(known), Counting<known>>(queue, task.size, count_kernel<known>, task, lengths);
  });
}

template <Scalar T>
void fill_by_bitmap(Queue queue, Bin bin, const Task& task, const Fill<T>& fill) {
  const auto launch_with = [&]<Scalar Sum>(Sum /*type*/) {
    with_tier(bin.tier(), [&]<int known>() {
      launch_teams<threads_in(known), Filling<T, Sum, known>>(queue, task.size, fill_kernel<T, Sum, known>, task, fill);
    });
  };
  bin.method() == Method::wide_bitmap ? launch_with(Accumulator<T>()) : launch_with(T());
}

DSPMV_INSTANTIATE(fill_by_bitmap);

}  // namespace dspmv::cuda::spgemm
