#pragma once

#include <memory>

#include "core/simd.hpp"
#include "device/local_matrix.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::cpu {

/// Goes through the rows in groups. Calls `multiply(operands, group)` for each Pack of a block in turn, so that the
/// group's entries come from memory once.
template <Scalar T>
void multiply_in_groups(Block<const T> x, Block<T> y, Epilogue<T> epilogue, Count group_size, const auto& multiply) {
  with_pack_size(x.width, [&](auto size) {
    for (Count first = 0; first < y.rows; first += group_size) {
      const Range group{first, std::min(first + group_size, y.rows)};
      Operands<T, size()> operands(x, y, epilogue);
      for (int pack = 0; pack < operands.packs; ++pack, operands.select(1)) multiply(operands, group);
    }
  });
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Device& device, const DeviceCsr<T>& a, Count width);

template <Scalar T>
sell::Plan plan_sell(Device& device, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Device& device, const DeviceCsr<T>& a, sell::Plan plan, Simd simd);

}  // namespace dspmv::cpu
