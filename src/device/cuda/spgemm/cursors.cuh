#pragma once

// How one thread merges a few rows of B, with a cursor into each in its registers. Columns come out in order.

#include "device/cuda/spgemm/walk.cuh"

namespace dspmv::cuda::spgemm {

template <int ways>
class Cursors {
 public:
  /// Over the entries [begin, end) of A.
  __device__ Cursors(Pattern a, Pattern b, Count begin, Count end) : columns_(b.columns) {
#pragma unroll
    for (int way = 0; way < ways; ++way) {
      const bool is_used = begin + way < end;
      const Count* starts = b.starts + (is_used ? a.columns[begin + way] : 0);
      at_[way] = is_used ? static_cast<MergePlace>(starts[0]) : 0;
      end_[way] = is_used ? static_cast<MergePlace>(starts[1]) : 0;
    }
#pragma unroll
    for (int way = 0; way < ways; ++way) heads_[way] = head(way);
  }

  [[nodiscard]] __device__ bool has_any(int way) const { return at_[way] < end_[way]; }

  [[nodiscard]] __device__ LocalIndex lowest() const {
    LocalIndex column = heads_[0];
#pragma unroll
    for (int way = 1; way < ways; ++way) column = min(column, heads_[way]);
    return column;
  }

  /// Moves on each cursor that is at `column`, after take(way, place in B).
  template <typename Take>
  __device__ void pass(LocalIndex column, Take take) {
#pragma unroll
    for (int way = 0; way < ways; ++way) {
      const bool is_there = heads_[way] == column;
      if (is_there) take(way, at_[way]);
      at_[way] += is_there ? 1 : 0;
      if (is_there) heads_[way] = head(way);
    }
  }

  /// Passes all columns, and returns their number.
  __device__ int count() {
    int length = 0;
    for (LocalIndex column = lowest(); column != past_all_columns; column = lowest(), ++length) {
      pass(column, [](int /*way*/, MergePlace /*at*/) {});
    }
    return length;
  }

 private:
  [[nodiscard]] __device__ LocalIndex head(int way) const {
    return has_any(way) ? __ldg(columns_ + at_[way]) : past_all_columns;
  }

  const LocalIndex* columns_;
  MergePlace at_[ways];
  MergePlace end_[ways];
  LocalIndex heads_[ways];
};

}  // namespace dspmv::cuda::spgemm
