#pragma once

#include <memory>

#include "device/local_matrix.hpp"
#include "device/sell.hpp"

namespace dspmv::cpu {

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Device& device, const DeviceCsr<T>& a, Count width);

template <Scalar T>
sell::Plan<T> plan_sell(Device& device, const DeviceCsr<T>& a);

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Device& device, const DeviceCsr<T>& a, sell::Plan<T> plan);

}  // namespace dspmv::cpu
