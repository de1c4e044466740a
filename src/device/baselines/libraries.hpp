#pragma once

// What each library contributes. A build may lack cuSPARSE and ViennaCL.

#include "device/baselines/baselines.hpp"

namespace dspmv::baselines {

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_eigen(Device& device, DeviceCsr<T> a);

/// It keeps `a` as it is, whatever the orientation.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_cusparse(Device& device, DeviceCsr<T> a, Spmv baseline, Orientation orientation);

template <Scalar T>
Product<T> make_cusparse_product(Device& device, const DeviceCsr<T>& a, const DeviceCsr<T>& b);

template <RealScalar T>
std::unique_ptr<LocalMatrix<T>> make_viennacl(Device& device, const DeviceCsr<T>& a, Spmv baseline);

}  // namespace dspmv::baselines
