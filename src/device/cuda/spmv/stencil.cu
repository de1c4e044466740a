// Matrices whose entries are all among a few terms, each a value on one diagonal, as a stencil with constant
// coefficients gives them. A row stores a bit for each term, and the terms travel as the kernel's arguments.
//
// A product moves 1 or 4 bytes per row, x and y.

#include <algorithm>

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

/// Each round adds the entries of a row that the terms so far do not cover. A sample of the rows goes first, and it
/// rules out most matrices. `masks` gets those of all rows.
template <Scalar T>
std::optional<Terms<T>> find_terms(const Executor& executor, const DeviceCsr<T>& csr, unsigned* masks) {
  const CsrView<T> a = csr.view();
  Terms<T> terms;
  for (const bool is_sample : {true, false}) {
    constexpr Count samples = 1024;
    constexpr Count large_prime = 2'654'435'761;  // so that the sample has no period in common with a grid
    const auto row_of = [=] DSPMV_PORTABLE(Count i) { return is_sample ? (i + 1) * large_prime % a.rows : i; };
    while (const std::optional<Count> uncovered =
               executor.find_first(is_sample ? samples : a.rows, [=] __device__(Count i) {
                 const Count row = row_of(i);
                 masks[row] = terms.mask_of(a, row);
                 return count_ones(masks[row]) < a.length(row);
               })) {
      if (!add_entries(executor.device(), csr, row_of(*uncovered), terms)) return std::nullopt;
    }
  }
  return terms;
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

Buffer<std::uint8_t> narrowed(const Executor& executor, const Buffer<unsigned>& masks) {
  Buffer<std::uint8_t> bytes(executor.device(), masks.size());
  executor.each(masks.size(), [from = masks.data(), to = bytes.data()] __device__(Count row) {
    to[row] = static_cast<std::uint8_t>(from[row]);
  });
  return bytes;
}

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_stencil(Queue queue, const DeviceCsr<T>& a) {
  constexpr Count least_entries = 250'000;  // below which any format takes no longer than its launch
  if (a.entries() < least_entries || a.entries() > most_terms * Count{a.rows}) return nullptr;
  if ((size_of<unsigned> + 1) * a.rows > queue.device.room()) return nullptr;
  const Executor executor(queue);
  Buffer<unsigned> masks(queue.device, a.rows);
  const std::optional<Terms<T>> terms = find_terms(executor, a, masks.data());
  if (!terms) return nullptr;
  if (terms->count > 8) return std::make_unique<StencilMatrix<T, unsigned>>(queue, *terms, std::move(masks));
  return std::make_unique<StencilMatrix<T, std::uint8_t>>(queue, *terms, narrowed(executor, masks));
}

DSPMV_INSTANTIATE(make_stencil);

}  // namespace dspmv::cuda
