#pragma once

// Writes input files without any of the code that reads them.

#include <bit>
#include <string>
#include <vector>

#include "tests/support/support.hpp"

namespace dspmv::test {

template <typename Stored, typename Numbers>
std::string bytes_of(const Numbers& numbers, std::endian order = std::endian::little) {
  std::string bytes;
  for (const auto number : numbers) {
    const auto stored = static_cast<Stored>(number);
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof(Stored));
    if (order == std::endian::big) std::reverse(bytes.end() - sizeof(Stored), bytes.end());
  }
  return bytes;
}

template <Scalar Stored>
std::string binary_csr(const GlobalCsr& a) {
  const std::vector<Count> header{0, a.rows(), a.cols, a.entries(), 0};
  return bytes_of<std::int32_t>(header) + bytes_of<std::int32_t>(lengths_of(a.starts)) +
         bytes_of<std::int32_t>(a.columns) + bytes_of<Stored>(a.values);
}

template <Scalar Stored>
std::string binary_vector(const std::vector<double>& x) {
  return bytes_of<std::int32_t>(std::vector<Count>{0, std::ssize(x)}) + bytes_of<Stored>(x);
}

/// In the given order.
std::string matrix_market_text(Shape shape, const std::vector<Entry>& entries);

inline std::string as_text(const GlobalCsr& a) {
  return matrix_market_text({a.rows(), a.cols}, entries_of(a));
}

/// `shape` is what stands between the brackets.
std::string npy(std::string_view type, std::string_view shape, const std::string& data, bool is_fortran = false);

/// Names and contents.
using Members = std::vector<std::pair<std::string, std::string>>;

/// By libarchive's names for formats and filters. The format "raw" compresses its one member.
std::string packed_up(const Members& members, const char* format, const char* filter = nullptr);

/// With the sizes ahead of the members, as NumPy writes them, and an empty directory.
std::string stored_zip(const Members& members);

}  // namespace dspmv::test
