#pragma once

#include <vector>

#include "core/host_memory.hpp"

namespace dspmv {

/// Vectors of one length on the host.
template <Scalar T>
using HostColumns = std::vector<std::vector<T>>;

/// Some of their rows, one after another.
template <Scalar To, Scalar T>
std::vector<To> interleaved(const HostColumns<T>& columns, Range rows) {
  std::vector<To> elements;
  reserve_large(elements, rows.size() * std::ssize(columns));
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (const std::vector<T>& column : columns) elements.push_back(column[row]);
  }
  return elements;
}

}  // namespace dspmv
