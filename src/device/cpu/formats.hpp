#pragma once

#include <memory>

#include "core/simd.hpp"
#include "core/threads.hpp"
#include "device/local_matrix.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::cpu {

/// Spreads a product over the threads: calls `work` for ranges of `parts`, which are rows or slices and take these
/// `multiplications` in all. A task is long enough to repay the waking of a thread.
inline void parallel_product(Count parts, Count multiplications, const std::function<void(Range)>& work) {
  constexpr Count task_multiplications = Count{1} << 17U;
  const Count tasks = 1 + (multiplications / task_multiplications);
  parallel_ranges(parts, work, 1 + (parts / tasks));
}

/// So few rows that their sums and entries stay in the cache.
inline constexpr Count group_size = 256;

/// Goes through the rows in groups. Calls `multiply(operands, group)` for each Pack of a block in turn, so that the
/// group's entries come from memory once.
template <Scalar T>
void multiply_in_groups(Block<const T> x, Block<T> y, Epilogue<T> epilogue, Count entries, const auto& multiply) {
  with_pack_size(x.width, [&](auto size) {
    parallel_product(y.rows, entries * x.width, [&](Range rows) {
      for (Count first = rows.begin; first < rows.end; first += group_size) {
        const Range group{first, std::min(first + group_size, rows.end)};
        Operands<T, size()> operands(x, y, epilogue);
        for (int pack = 0; pack < operands.packs; ++pack, operands.select(1)) multiply(operands, group);
      }
    });
  });
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Device& device, const DeviceCsr<T>& a, Count width);

template <Scalar T>
sell::Plan<T> plan_sell(Device& device, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Device& device, const DeviceCsr<T>& a, sell::Plan<T> plan, Simd simd);

}  // namespace dspmv::cpu
