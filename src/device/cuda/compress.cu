// From coordinates to CSR, by a stable sort of the entries by row.

#include <bit>

#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

template <typename Word>
struct Moved {
  Word word;
  LocalIndex column;
};

template <typename Word>
__global__ void pair_kernel(const LocalIndex* columns, const Word* words, View<Moved<Word>> moved) {
  if (const Count k = thread_index(); k < moved.size) moved.data[k] = {words[k], columns[k]};
}

template <typename Word>
__global__ void unpack_kernel(View<const Moved<Word>> moved, LocalIndex* columns, Word* words) {
  const Count k = thread_index();
  if (k >= moved.size) return;
  columns[k] = moved.data[k].column;
  words[k] = moved.data[k].word;
}

__global__ void number_kernel(View<Count> places) {
  if (const Count k = thread_index(); k < places.size) places.data[k] = k;
}

/// Each entry carries a word along, whatever that means, so that two sorts serve all types.
template <typename Word, Scalar T>
void sort_by_row(Queue queue, DeviceCoo<T>& a, Word* words) {
  Buffer<Moved<Word>> moved(queue.device, a.rows.size());
  launch(queue, moved.size(), pair_kernel<Word>, a.columns.data(), words, moved.view());
  Executor(queue).sort_pairs(a.rows, moved, {0, std::bit_width(static_cast<unsigned>(a.shape.rows))});
  launch(queue, moved.size(), unpack_kernel<Word>, std::as_const(moved).view(), a.columns.data(), words);
}

}  // namespace

template <Scalar T>
DeviceCsr<T> compress(Queue queue, DeviceCoo<T> a) {
  const Count entries = a.values.size();
  if constexpr (sizeof(T) <= sizeof(Count)) {
    using Word = std::conditional_t<sizeof(T) == sizeof(Count), Count, std::uint32_t>;
    sort_by_row(queue, a, reinterpret_cast<Word*>(a.values.data()));
  } else {
    // So wide a value moves only once, after the sort has found its place.
    Buffer<Count> places(queue.device, entries);
    launch(queue, entries, number_kernel, places.view());
    sort_by_row(queue, a, places.data());
    permute(Executor(queue), a.values, places);
  }

  Buffer<Count> starts = starts_of_runs(Executor(queue), std::as_const(a.rows).view(), a.shape.rows);
  return {static_cast<LocalIndex>(a.shape.cols), std::move(starts), std::move(a.columns), std::move(a.values)};
}

DSPMV_INSTANTIATE(compress);

}  // namespace dspmv::cuda
