#pragma once

// How the kernels of the sliced layout read memory.

#include "device/cuda/launch.cuh"
#include "device/sell/reader.hpp"

namespace dspmv::cuda {

/// For a sell::Reader.
struct Caches {
  __device__ static auto once(const auto* address) { return load_once(address); }
  __device__ static auto shared(const auto* address) { return load_shared(*address); }
};

/// A Slice on its way from memory, in one register: each of four lanes has a word.
class PendingSlice {
 public:
  __device__ explicit PendingSlice(const sell::Slice* slice)
      : word_(__ldg(reinterpret_cast<const int*>(slice) + lane_index() % words)) {}

  [[nodiscard]] __device__ sell::Slice get() const {
    int all[words];
#pragma unroll
    for (int k = 0; k < words; ++k) all[k] = __shfl_sync(whole_warp, word_, k);
    sell::Slice slice;
    memcpy(&slice, all, sizeof(slice));
    return slice;
  }

 private:
  static constexpr int words = sizeof(sell::Slice) / sizeof(int);

  int word_;
};

/// X in global memory.
template <typename Value>
struct FarSource {
  const Value* x;
  int packs;

  template <int count>
  __device__ void gather(const LocalIndex (&columns)[count], Value (&factors)[count]) const {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      factors[k] = columns[k] != no_column ? load_shared(x[Count{columns[k]} * packs]) : Value{};
    }
  }
};

/// A vector, of which one stretch is in shared memory.
template <typename Value>
struct HeldSource {
  const Value* x;
  const Value* held;
  LocalIndex first;
  unsigned size;

  template <int count>
  __device__ void gather(const LocalIndex (&columns)[count], Value (&factors)[count]) const {
    const auto place = [&](int k) { return static_cast<unsigned>(columns[k] - first); };
    // In two rounds, or each load from shared memory would wait for the one from afar before it.
#pragma unroll
    for (int k = 0; k < count; ++k) factors[k] = place(k) < size ? held[place(k)] : Value{};
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (place(k) >= size && columns[k] != no_column) factors[k] = load_shared(x[columns[k]]);
    }
  }
};

}  // namespace dspmv::cuda
