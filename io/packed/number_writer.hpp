#pragma once

#include <bit>
#include <span>
#include <string>
#include <string_view>

#include "io/mpi_file.hpp"

namespace dspmv {

/// A file into which each rank packs numbers on its own. Each write returns the offset after it.
class NumberWriter {
 public:
  /// Collective. The file exists.
  NumberWriter(const Comm& comm, const std::string& path, std::endian order)
      : comm_(comm), file_(comm, path), order_(order) {}

  Count write_text(Count offset, std::string_view text);

  /// In 4 or 8 `bytes` each.
  Count write_integers(Count offset, std::span<const Index> integers, Count bytes);

  /// `values` are T or Wide<T>.
  template <Scalar T, Scalar Value>
    requires(scalar_field<T> == scalar_field<Value>)
  Count write_as(Count offset, std::span<const Value> values) {
    return write<Real<T>>(offset, parts_of(values));
  }

  /// Collective. Unlike the destructor, it reports a write that failed late.
  void close();

 private:
  template <typename Stored, typename Given>
  Count write(Count offset, std::span<const Given> numbers);

  Comm comm_;
  MpiFile file_;
  std::endian order_;
};

}  // namespace dspmv
