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
  }
  std::size_t part = sizeof(Stored);
  if constexpr (Scalar<Stored>) part = sizeof(Real<Stored>);
  for (std::size_t at = 0; at < bytes.size() && order == std::endian::big; at += part) {
    std::ranges::reverse(std::span(bytes).subspan(at, part));
  }
  return bytes;
}

template <Scalar Stored>
std::string binary_csr(const GlobalCsr<Wide<Stored>>& a) {
  const std::vector<Count> header{0, a.rows(), a.cols, a.entries(), 0};
  return bytes_of<std::int32_t>(header) + bytes_of<std::int32_t>(lengths_of(a.starts)) +
         bytes_of<std::int32_t>(a.columns) + bytes_of<Stored>(a.values);
}

template <Scalar Stored>
std::string binary_vector(const std::vector<Wide<Stored>>& x) {
  return bytes_of<std::int32_t>(std::vector<Count>{0, std::ssize(x)}) + bytes_of<Stored>(x);
}

/// In the given order.
template <WideScalar V = double>
std::string matrix_market_text(Shape shape, const std::vector<Entry<V>>& entries,
                               std::string_view symmetry = "general");

template <WideScalar V = double>
std::string as_text(const GlobalCsr<V>& a) {
  return matrix_market_text({a.rows(), a.cols}, entries_of(a));
}

/// `shape` is what stands between the brackets.
std::string npy(std::string_view type, std::string_view shape, const std::string& data, bool is_fortran = false);

/// Names and contents.
using Members = std::vector<std::pair<std::string, std::string>>;

/// By libarchive's names for formats and filters. The format "raw" compresses its one member.
std::string packed_up(const Members& members, const char* format, const char* filter = nullptr);

/// With the sizes ahead of the members, as NumPy writes them.
std::string stored_zip(const Members& members);

}  // namespace dspmv::test
