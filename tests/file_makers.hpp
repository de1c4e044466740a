#pragma once

// Writes input files without any of the code that reads them.

#include <string>
#include <vector>

#include "tests/support.hpp"

namespace dspmv::test {

template <typename Stored, typename Numbers>
std::string bytes_of(const Numbers& numbers) {
  std::string bytes;
  for (const auto number : numbers) {
    const auto stored = static_cast<Stored>(number);
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof(Stored));
  }
  return bytes;
}

template <Scalar Stored>
std::string binary_csr(const GlobalCsr& a) {
  std::vector<Count> words{0, a.rows(), a.cols, a.entries(), 0};
  for (Index row = 0; row < a.rows(); ++row) words.push_back(a.starts[row + 1] - a.starts[row]);
  return bytes_of<std::int32_t>(words) + bytes_of<std::int32_t>(a.columns) + bytes_of<Stored>(a.values);
}

template <Scalar Stored>
std::string binary_vector(const std::vector<double>& x) {
  return bytes_of<std::int32_t>(std::vector<Count>{0, std::ssize(x)}) + bytes_of<Stored>(x);
}

/// In the given order.
std::string matrix_market_text(Shape shape, const std::vector<Entry>& entries);

/// Collective. `changes` is JSON that is merged into the descriptor. Returns the path.
std::string write_binsparse(const std::string& path, const GlobalCsr& a, const std::string& changes = "{}",
                            const std::string& group = "/");

}  // namespace dspmv::test
