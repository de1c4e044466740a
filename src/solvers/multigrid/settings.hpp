#pragma once

#include <optional>

#include "dist/vector/vector.hpp"

namespace dspmv {

inline constexpr int most_near_null_vectors = 16;
inline constexpr int largest_block_size = 16;

/// What multigrid is told of a matrix, besides its entries.
template <Scalar T>
struct MultigridSettings {
  bool is_hermitian = false;

  /// The unknowns of a node, which are neighbours in the file. It divides the rows, and is detected if it is absent.
  std::optional<int> block_size{};

  /// A block of vectors that the matrix nearly annihilates. By default each unknown of a node has a constant one.
  const Vector<T>* near_null = nullptr;

  /// Whether to keep the aggregates, which `set_values` needs.
  bool takes_new_values = false;

  /// For a Hermitian matrix with a positive diagonal. The cycle is then positive definite even if the matrix is not.
  bool must_be_definite = false;
};

struct LevelSummary {
  Index rows = 0;
  Count entries = 0;
  int ranks = 0;  ///< That hold any of its rows.
};

}  // namespace dspmv
