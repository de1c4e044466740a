#pragma once

#include "io/hdf5/library.hpp"
#include "io/sources/array.hpp"

namespace dspmv::hdf5 {

/// The elements of a dataset, or the parts of complex ones, which several threads can read and decompress at once. If
/// it has a `chunk`, all of them have been written, and they come one whole chunk after another. Null for a type,
/// layout or filter that only HDF5 itself can read. The dataset must stay open.
SharedArray direct_array(const Id& dataset, const std::string& name, Shape shape, std::optional<Shape> chunk);

}  // namespace dspmv::hdf5
