#pragma once

// What a matrix looks like. Each rank goes through its own rows, and only small summaries travel.

#include <cmath>
#include <limits>
#include <unordered_set>
#include <vector>

#include "partition/redistribute.hpp"

namespace dspmv {

struct Symmetries {
  bool values = false;          ///< A = A^T exactly. Stored zeros do not count.
  bool skew = false;            ///< A = -A^T.
  bool hermitian = false;       ///< A = A^H, which for a real matrix is the same as `values`.
  bool skew_hermitian = false;  ///< A = -A^H.
  bool pattern = false;         ///< Stored zeros count.
};

struct RowLengths {
  Count shortest = 0;
  Count longest = 0;
  std::vector<Count> histogram;  ///< Bin b counts the rows whose length takes b bits, up to the last that has any.

  static Range lengths_in(Count bin) { return {(Count{1} << bin) / 2, Count{1} << bin}; }
};

/// How far the entries reach from the diagonal.
struct Bandwidth {
  Count lower = 0;
  Count upper = 0;
};

struct ValueSummary {
  double least = 0;  ///< Of complex values, the least magnitude, and likewise below.
  double greatest = 0;
  Count zeros = 0;
  Count distinct = 0;
  bool is_exact = true;  ///< Above 65,536, `distinct` is an estimate with a standard error of 0.6% at most.
};

/// Sums of hashes over A less those over its mirror image. Where they differ, the sum is 0 by a chance of 2^-64.
class SymmetryTally {
 public:
  template <WideScalar V>
  void add(Index first_row, const GlobalCsr<V>& rows);

  /// Collective.
  [[nodiscard]] Symmetries of_all(const Comm& comm, Shape shape) const;

 private:
  std::uint64_t values_ = 0;
  std::uint64_t skew_ = 0;
  std::uint64_t hermitian_ = 0;
  std::uint64_t skew_hermitian_ = 0;
  std::uint64_t pattern_ = 0;
};

/// The distinct values whose hashes begin with `level` zeros, which is one in 2^level of them.
class ValueSample {
 public:
  static constexpr Count most = Count{1} << 16U;

  [[nodiscard]] int level() const { return level_; }
  [[nodiscard]] const std::unordered_set<std::uint64_t>& hashes() const { return hashes_; }

  void add(std::uint64_t hash);
  void thin_to(int level);

 private:
  int level_ = 0;
  std::unordered_set<std::uint64_t> hashes_;
};

/// Takes in a rank's rows, a block at a time. The other members are collective, and describe those of all ranks.
class StructureTally {
 public:
  StructureTally(const Comm& comm, Shape shape) : comm_(comm), shape_(shape) {}

  template <WideScalar V>
  void add(Index first_row, const GlobalCsr<V>& rows);

  [[nodiscard]] Count entries() const { return comm_.sum(entries_); }
  [[nodiscard]] Symmetries symmetries() const { return symmetry_.of_all(comm_, shape_); }
  [[nodiscard]] RowLengths row_lengths() const;
  [[nodiscard]] Bandwidth bandwidth() const { return {comm_.max(bandwidth_.lower), comm_.max(bandwidth_.upper)}; }
  [[nodiscard]] ValueSummary values() const;

 private:
  Comm comm_;
  Shape shape_;
  Count entries_ = 0;
  SymmetryTally symmetry_;
  RowLengths lengths_{std::numeric_limits<Count>::max(), 0, std::vector<Count>(64)};
  Bandwidth bandwidth_;
  ValueSummary values_{.least = INFINITY, .greatest = -INFINITY};
  ValueSample sample_;
};

}  // namespace dspmv
