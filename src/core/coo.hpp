#pragma once

#include <span>
#include <vector>

#include "core/csr.hpp"
#include "core/host_memory.hpp"
#include "core/threads.hpp"

namespace dspmv {

/// Entries in any order. The arrays are apart so that they can move one at a time, and become CSR without a copy.
template <WideScalar V>
class Coo {
 public:
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<V> values;

  [[nodiscard]] Count size() const { return std::ssize(rows); }
  void reserve(Count entries);
  void append(std::span<const Entry<V>> entries);

  /// Overwrites the entries from `first` on.
  void place(Count first, std::span<const Entry<V>> entries);

  /// A stable sort into `count` groups, of which `group_of(row)` gives the number. Returns where each starts.
  template <std::invocable<Index> GroupOf>
  std::vector<Count> group_by_row(const GroupOf& group_of, int count) {
    std::vector<int> groups = large_vector<int>(size());
    parallel_ranges(size(), [&](Range part) {
      for (Count k = part.begin; k < part.end; ++k) groups[k] = group_of(rows[k]);
    });
    return group(groups, count);
  }

 private:
  std::vector<Count> group(std::span<const int> groups, int count);
};

/// The canonical CSR form of `entries`, which all lie in `rows`.
template <WideScalar V>
GlobalCsr<V> assemble_coo(Coo<V> entries, Range rows, Index cols, Repeats repeats);

}  // namespace dspmv
