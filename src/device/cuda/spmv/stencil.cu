// Matrices whose entries are all among a few terms, each a value on one diagonal, as a stencil with constant
// coefficients gives them. A row stores a bit for each term, and the terms travel as the kernel's arguments.
//
// A product moves 1 or 4 bytes per row, x and y.

#include <algorithm>
#include <limits>

#include "core/bits.hpp"
#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

constexpr int most_terms = 32;

// A thread takes one Pack of so many rows, and issues the loads of a batch of terms for them before it uses any.
constexpr int per_thread = 2;
constexpr int batch = 4;
constexpr int share = per_thread * default_block;

/// In the order of their diagonals, which is that of a row's entries.
template <Scalar T>
struct Terms {
  int count = 0;
  LocalIndex diagonals[most_terms] = {};  ///< The column less the row.
  T values[most_terms] = {};

  /// Values are told apart by their bits, which keeps -0 from turning into 0.
  [[nodiscard]] DSPMV_PORTABLE bool is(int term, Count diagonal, T value) const {
    return diagonals[term] == diagonal && have_same_bits(values[term], value);
  }

  /// Returns whether there was room for it.
  bool add(LocalIndex diagonal, T value) {
    for (int term = 0; term < count; ++term) {
      if (is(term, diagonal, value)) return true;
    }
    if (count == most_terms) return false;
    int place = count++;
    for (; place > 0 && diagonals[place - 1] > diagonal; --place) {
      diagonals[place] = diagonals[place - 1];
      values[place] = values[place - 1];
    }
    diagonals[place] = diagonal;
    values[place] = value;
    return true;
  }

  /// A bit for the term of each of the row's entries, up to the first that has none.
  [[nodiscard]] __device__ unsigned mask_of(CsrView<T> a, Count row) const {
    unsigned mask = 0;
    const Count end = a.starts[row + 1];
    int term = 0;
#pragma unroll 4
    for (Count k = a.starts[row]; k < min(end, a.starts[row] + most_terms); ++k) {
      const Count diagonal = a.columns[k] - row;
      const T value = a.values[k];
      while (term < count && !is(term, diagonal, value)) ++term;
      if (term < count) mask |= 1U << term++;
    }
    return mask;
  }
};

/// Returns whether there was room for them.
template <Scalar T>
bool add_entries(Device& device, const DeviceCsr<T>& a, Count row, Terms<T>& terms) {
  const Range entries = a.entries_of(device, {row, row + 1});
  if (entries.size() > most_terms) return false;
  const std::vector<LocalIndex> columns = download(device, a.columns.view().slice(entries));
  const std::vector<T> values = download(device, a.values.view().slice(entries));
  for (Count j = 0; j < entries.size(); ++j) {
    if (!terms.add(static_cast<LocalIndex>(columns[j] - row), values[j])) return false;
  }
  return std::ranges::is_sorted(columns);
}

/// The first of a sample of the rows that the terms do not cover.
template <Scalar T>
std::optional<Count> uncovered_sample(const Executor& executor, CsrView<T> a, const Terms<T>& terms) {
  constexpr Count samples = 1024;
  constexpr Count large_prime = 2'654'435'761;  // so that the sample has no period in common with a grid
  const auto row_of = [=] DSPMV_PORTABLE(Count i) { return (i + 1) * large_prime % a.rows; };
  const std::optional<Count> found = executor.find_first(
      samples, [=] __device__(Count i) { return count_ones(terms.mask_of(a, row_of(i))) < row_length(a, row_of(i)); });
  return found ? std::optional(row_of(*found)) : std::nullopt;
}

/// The first of all rows that they do not cover. If there is none, `masks` has those of all rows.
template <Scalar T, typename Mask>
std::optional<Count> uncovered_row(const Executor& executor, CsrView<T> a, const Terms<T>& terms, Mask* masks) {
  Buffer<long long> found(executor.device(), std::vector<long long>{a.rows});
  executor.each_row(a, [=, first = found.data()] __device__(Count row) {
    if (row > *first) return;
    const unsigned mask = terms.mask_of(a, row);
    masks[row] = static_cast<Mask>(mask);
    if (count_ones(mask) < row_length(a, row) && row < load_from_l2(first)) atomicMin(first, row);
  });
  const Count first = download_one(executor.device(), found.data());
  return first < a.rows ? std::optional(first) : std::nullopt;
}

/// Adds the entries of each row that `uncovered()` finds to the terms. Returns whether there was room for them.
template <Scalar T>
bool cover_rows(Device& device, const DeviceCsr<T>& a, Terms<T>& terms, const auto& uncovered) {
  while (const std::optional<Count> row = uncovered()) {
    if (!add_entries(device, a, *row, terms)) return false;
  }
  return true;
}

/// The last term is the first to reach each part of x, so the block would wait for memory once more at its end.
template <Scalar T, int size>
__device__ void prefetch_share(const Terms<T>& terms, const Operands<T, size>& operands, Count first, Count x_end,
                               Count y_end) {
  const Count front = first + Count{terms.diagonals[terms.count - 1]} * operands.packs;
  if (front >= 0) prefetch(operands.x + front, min(Count{share}, x_end - front));
  if (operands.epilogue.beta != 0) prefetch(operands.y + first, min(Count{share}, y_end - first));
}

/// Places count the Packs of X and Y, whose rows are so many of them wide.
template <Scalar T, int size, bool is_block, typename Mask>
__global__ void __launch_bounds__(default_block)
    multiply_stencil_kernel(const __grid_constant__ Terms<T> terms, View<const Mask> masks, Operands<T, size> operands,
                            Count cols) {
  using Value = Pack<T, size>;
  if constexpr (!is_block) operands.packs = 1;  // so that the compiler knows it
  await_earlier_kernels();
  const Count first = Count{blockIdx.x} * share + threadIdx.x;
  const Count end = masks.size * operands.packs;
  if (threadIdx.x == 0) prefetch_share(terms, operands, first, cols * operands.packs, end);
  const auto place = [&](int i) { return first + i * default_block; };
  unsigned mine[per_thread];
#pragma unroll
  for (int i = 0; i < per_thread; ++i) mine[i] = place(i) < end ? load_once(masks.data + place(i) / operands.packs) : 0;

  Value sums[per_thread] = {};
#pragma unroll
  for (int from = 0; from < 8 * size_of<Mask>; from += batch) {
    if (from >= terms.count) break;
    Value factors[batch][per_thread];  // a zero stands for an absent term, since the terms' values are finite
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const Value* x = operands.x + first + Count{terms.diagonals[from + k]} * operands.packs;
#pragma unroll
      for (int i = 0; i < per_thread; ++i) {
        factors[k][i] = (mine[i] >> (from + k) & 1) != 0 ? load_shared(x[i * default_block]) : Value{};
      }
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
#pragma unroll
      for (int i = 0; i < per_thread; ++i) sums[i] += terms.values[from + k] * factors[k][i];
    }
  }

  operands.packs = 1;  // as if each Pack were a row
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    if (place(i) < end) operands.store(place(i), sums[i]);
  }
}

template <Scalar T, typename Mask>
class StencilMatrix final : public LocalMatrix<T> {
 public:
  StencilMatrix(Queue queue, const Terms<T>& terms, Buffer<Mask> masks)
      : queue_(queue), terms_(terms), masks_(std::move(masks)) {}

  [[nodiscard]] std::string_view format() const override { return "stencil"; }
  [[nodiscard]] Count bytes() const override { return masks_.bytes(); }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    with_operands<in_widest_load<T>>(x, y, epilogue, [&]<int size>(Operands<T, size> operands, auto is_block) {
      launch(queue_, early(grid_of(ceil_div(masks_.size() * operands.packs, share), default_block)),
             multiply_stencil_kernel<T, size, is_block(), Mask>, terms_, std::as_const(masks_).view(), operands,
             x.rows);
    });
  }

 private:
  Queue queue_;
  Terms<T> terms_;
  Buffer<Mask> masks_;
};

template <typename Mask, Scalar T>
bool has_bits_for(const Terms<T>& terms) {
  return terms.count <= std::numeric_limits<Mask>::digits;
}

/// Null unless a Mask has a bit for each of the terms that all rows need.
template <typename Mask, Scalar T>
std::unique_ptr<LocalMatrix<T>> make_masked(Queue queue, const DeviceCsr<T>& a, Terms<T>& terms) {
  if (!has_bits_for<Mask>(terms) || size_of<Mask> * a.rows > queue.device.room()) return nullptr;
  Buffer<Mask> masks(queue.device, a.rows);
  const auto uncovered = [&] { return uncovered_row(Executor(queue), a.view(), terms, masks.data()); };
  if (!cover_rows(queue.device, a, terms, uncovered) || !has_bits_for<Mask>(terms)) return nullptr;
  return std::make_unique<StencilMatrix<T, Mask>>(queue, terms, std::move(masks));
}

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_stencil(Queue queue, const DeviceCsr<T>& a) {
  constexpr Count least_entries = 250'000;  // below which any format takes no longer than its launch
  if (a.entries() < least_entries || a.entries() > most_terms * Count{a.rows}) return nullptr;
  Terms<T> terms;
  const auto uncovered = [&] { return uncovered_sample(Executor(queue), a.view(), terms); };
  if (!cover_rows(queue.device, a, terms, uncovered)) return nullptr;  // as with most matrices
  std::unique_ptr<LocalMatrix<T>> narrow = make_masked<std::uint8_t>(queue, a, terms);
  return has_bits_for<std::uint8_t>(terms) ? std::move(narrow) : make_masked<unsigned>(queue, a, terms);
}

DSPMV_INSTANTIATE(make_stencil);

}  // namespace dspmv::cuda
