#pragma once

// What a matrix looks like. Each rank goes through its own rows, and only small summaries travel.

#include <vector>

#include "partition/redistribute.hpp"

namespace dspmv {

struct Symmetries {
  bool values = false;   ///< A = A^T exactly. Stored zeros do not count.
  bool skew = false;     ///< A = -A^T.
  bool pattern = false;  ///< Stored zeros count.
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
  double least = 0;
  double greatest = 0;
  Count zeros = 0;
  Count distinct = 0;
  bool is_exact = true;  ///< Above 65,536, `distinct` is an estimate with a standard error of 0.6% at most.
};

/// Collective, as are the others. By sums of hashes over A and over A^T, which agree by a chance of 2^-64 otherwise.
Symmetries symmetries_of(const Comm& comm, const DistributedRows& a);
RowLengths row_lengths_of(const Comm& comm, const DistributedRows& a);
Bandwidth bandwidth_of(const Comm& comm, const DistributedRows& a);
ValueSummary summarize_values(const Comm& comm, const DistributedRows& a);

}  // namespace dspmv
