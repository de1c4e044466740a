#pragma once

#include <memory>

#include "device/local_product.hpp"

namespace dspmv::cpu {

template <Scalar T>
Workspace product_workspace(LocalIndex cols);

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Device& device, CsrView<T> a, const DeviceCsr<T>& b);

}  // namespace dspmv::cpu
