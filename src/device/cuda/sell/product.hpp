#pragma once

#include "device/cuda/runtime.hpp"
#include "device/sell/matrix.hpp"

namespace dspmv::cuda {

/// For the product with one vector. Wider values need more registers, and more of L1 while they are on their way.
struct Tuning {
  int entries;          ///< That a lane has on their way,
  int resident_blocks;  ///< with so many blocks on a multiprocessor.
  int group_entries;    ///< The same in a group,
  int group_threads;    ///< which has so many threads,
  int group_slots;      ///< takes so many slots of slices,
  int held_kilobytes;   ///< and holds so much of x.
};

template <Scalar T>
inline constexpr Tuning tuning_for = by_type<T>(Tuning{8, 12, 8, 1024, 6144, 160}, Tuning{8, 9, 8, 1024, 6144, 160},
                                                Tuning{8, 9, 7, 1024, 6144, 160}, Tuning{4, 9, 6, 768, 2560, 96});

/// The slices of one thread block, and the stretch of x that it holds in shared memory.
struct Group {
  int first_slice;
  LocalIndex first_column;
  int columns;
};

struct Groups {
  Buffer<Group> list{};          ///< With one more for the end.
  Buffer<sell::Slice> slices{};  ///< Each group's from the longest down, so that its warps finish together.
  int held_bytes = 0;            ///< The most of x that one holds.
};

/// Groups of equal work. Empty unless they would pay: gathers that touch few cache lines
/// are as fast without them.
template <Scalar T>
Groups make_groups(Queue queue, const sell::Arrays<T>& a, const sell::Totals& totals, Count cols);

/// Queues the product of all slices. A single vector goes by `groups`, if there are any.
template <Scalar T>
void multiply_slices(Queue queue, const sell::Arrays<T>& a, const Groups& groups, const sell::Product<T>& product);

template <Scalar T>
void add_pieces(Queue queue, View<const sell::LongRow> long_rows, const sell::Product<T>& product);

}  // namespace dspmv::cuda
