#pragma once

#include "device/csr/device_csr.hpp"

namespace dspmv {

/// The entries of each row keep their order. The host sorts them if the device lacks the room.
template <Scalar T>
DeviceCsr<T> to_csr(Device& device, DeviceCoo<T> a);

/// The plain transpose, whose rows come out sorted. It works in the arrays of `a` unless they are shared.
template <Scalar T>
DeviceCsr<T> transpose_block(Device& device, DeviceCsr<T> a);

/// The same for some rows alone.
template <Scalar T>
DeviceCsr<T> transpose_rows(Device& device, const DeviceCsr<T>& a, Range rows);

/// A real matrix stays as it is. It works in the values of `a` unless they are shared.
template <Scalar T>
DeviceCsr<T> conjugated(Device& device, DeviceCsr<T> a);

/// Sorts each row by column and merges repeats, in their order. Nothing may share the arrays of `a`.
template <Scalar T>
DeviceCsr<T> canonical(Device& device, DeviceCsr<T> a, Repeats repeats);

}  // namespace dspmv
