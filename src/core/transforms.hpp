#pragma once

#include <cstdint>

namespace dspmv {

enum class Symmetrization : std::uint8_t { none, average, mirror_lower, mirror_upper };
enum class Laplacian : std::uint8_t { none, plain, normalized };

/// What is done to a square matrix, in this order, before its eigenvalues are sought.
struct Transforms {
  Symmetrization symmetrization = Symmetrization::none;
  Laplacian laplacian = Laplacian::none;

  bool operator==(const Transforms&) const = default;
};

/// Whether entry (row, col) has a part in the changed matrix.
constexpr bool is_used(Symmetrization how, std::int64_t row, std::int64_t col) {
  return (how != Symmetrization::mirror_lower || row >= col) && (how != Symmetrization::mirror_upper || row <= col);
}

}  // namespace dspmv
