#pragma once

// What each of any number of GPUs would hold and exchange, counted while the rows stream past.

#include <array>
#include <unordered_map>
#include <vector>

#include "core/csr.hpp"
#include "partition/halo_plan.hpp"

namespace dspmv {

inline constexpr int gpus_in_a_node = 8;

struct PartCounts {
  Count rows = 0;
  Count columns = 0;
  Count entries = 0;
  Count boundary_rows = 0;
  Count boundary_entries = 0;
  Count neighbours = 0;  ///< From which it receives.
  Traffic received{};
  Traffic sent{};
};

/// It holds a bit for each ghost of one part.
class HaloCounter {
 public:
  /// This rank will see all the rows of the `parts`, in order.
  HaloCounter(Partition rows, Index cols, Range parts);

  template <WideScalar V>
  void add(Index first_row, const GlobalCsr<V>& rows) {
    add_pattern(first_row, rows.starts, rows.columns);
  }

  /// Collective. Of all parts.
  [[nodiscard]] std::vector<PartCounts> finish(const Comm& comm);

 private:
  static constexpr Count word_bits = 64;
  static constexpr Count page_words = 64;
  using Page = std::array<std::uint64_t, page_words>;

  void add_pattern(Index first_row, std::span<const Count> starts, std::span<const Index> columns);
  void close_part();

  Partition rows_;
  Partition columns_;
  Range parts_left_;
  PartCounts open_;
  std::unordered_map<Index, Page> ghosts_;
  std::vector<PartCounts> closed_;
  std::vector<Count> sent_;  ///< By each part, to this rank's.
  std::vector<Count> far_sent_;
};

}  // namespace dspmv
