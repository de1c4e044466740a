// From coordinates to CSR, by a stable sort of the entries by row.

#include <bit>

#include "device/cuda/executor.cuh"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
namespace {

/// It has no padding, which the sort would move too.
template <typename Word>
struct Moved {
  std::uint32_t word[size_of<Word> / size_of<std::uint32_t>];
  LocalIndex column;
};

template <typename Word>
__global__ void pair_kernel(const LocalIndex* columns, const Word* words, View<Moved<Word>> moved) {
  const Count k = thread_index();
  if (k >= moved.size) return;
  const Word word = words[k];
  Moved<Word> pair{{}, columns[k]};
  memcpy(pair.word, &word, sizeof(Word));
  moved.data[k] = pair;
}

template <typename Word>
__global__ void unpack_kernel(View<const Moved<Word>> moved, LocalIndex* columns, Word* words) {
  const Count k = thread_index();
  if (k >= moved.size) return;
  const Moved<Word> pair = moved.data[k];
  Word word = 0;
  memcpy(&word, pair.word, sizeof(Word));
  columns[k] = pair.column;
  words[k] = word;
}

__global__ void number_kernel(View<Count> places) {
  if (const Count k = thread_index(); k < places.size) places.data[k] = k;
}

/// Each entry carries an item along, as a bare word, so that two sorts serve all types. The columns and the items leave
/// their memory to the sort meanwhile.
template <typename Item, Scalar T>
void sort_by_row(Queue queue, DeviceCoo<T>& a, Buffer<Item>& items) {
  using Word = std::conditional_t<sizeof(Item) == sizeof(Count), Count, std::uint32_t>;
  Buffer<Moved<Word>> moved(queue.device, a.rows.size());
  launch(queue, moved.size(), pair_kernel<Word>, a.columns.data(), reinterpret_cast<Word*>(items.data()), moved.view());
  a.columns = {};
  items = {};
  Executor(queue).sort_pairs(a.rows, moved, {0, std::bit_width(static_cast<unsigned>(a.shape.rows))});
  a.columns = {queue.device, moved.size()};
  items = {queue.device, moved.size()};
  launch(queue, moved.size(), unpack_kernel<Word>, std::as_const(moved).view(), a.columns.data(),
         reinterpret_cast<Word*>(items.data()));
}

}  // namespace

template <Scalar T>
DeviceCsr<T> compress(Queue queue, DeviceCoo<T> a) {
  const Count entries = a.values.size();
  if constexpr (sizeof(T) <= sizeof(Count)) {
    sort_by_row(queue, a, a.values);
  } else {
    // So wide a value moves only once, after the sort has found its place.
    Buffer<Count> places(queue.device, entries);
    launch(queue, entries, number_kernel, places.view());
    sort_by_row(queue, a, places);
    permute(Executor(queue), a.values, places);
  }

  Buffer<Count> starts = starts_of_runs(Executor(queue), std::as_const(a.rows).view(), a.shape.rows);
  return {static_cast<LocalIndex>(a.shape.cols), std::move(starts), std::move(a.columns), std::move(a.values)};
}

DSPMV_INSTANTIATE(compress);

}  // namespace dspmv::cuda
