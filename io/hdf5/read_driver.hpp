#pragma once

// HDF5 serves one thread at a time, so the threads read its chunks themselves. Before 1.14 its only way to tell where a
// chunk lies goes through all the chunks before it. This driver sees the place when HDF5 is about to read there.

#include <functional>

#include "io/hdf5/library.hpp"

namespace dspmv::hdf5 {

/// The properties with which a rank opens a file for reading by itself. It takes no lock on the file.
Id reading_access();

/// Where in such a file the raw data lie that `read` asks for. They are not read.
Range locate_raw_data(const std::function<void()>& read);

}  // namespace dspmv::hdf5
