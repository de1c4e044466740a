#pragma once

#include <functional>
#include <string>
#include <vector>

#include "partition/layout.hpp"

namespace dspmv {

/// Refuses a path at which no file can be made. It leaves nothing behind.
void require_writable(const std::string& path);

/// Refuses a path whose extension cannot hold a vector.
void require_vector_extension(const std::string& path);

/// Collective. `write(draft)` is collective too, and makes the file under another name. It takes the name `path` only
/// when it is complete, so a failure leaves an earlier file as it was.
void replace_file(const Comm& comm, const std::string& path, const std::function<void(const std::string&)>& write);

/// Collective. By extension: the dataset `name` with `provenance` in HDF5, or a Matrix Market array.
template <Scalar T>
void write_vector(const std::string& path, const std::string& name, const Layout& layout, const std::vector<T>& local,
                  const std::string& provenance);

}  // namespace dspmv
