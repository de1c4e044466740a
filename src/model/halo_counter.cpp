#include "model/halo_counter.hpp"

#include <bit>
#include <map>

#include "partition/distribution.hpp"

namespace dspmv {

HaloCounter::HaloCounter(Partition rows, Index cols, Range parts)
    : rows_(std::move(rows)),
      columns_(column_partition(rows_, cols)),
      parts_left_(parts),
      sent_(rows_.ranks()),
      far_sent_(rows_.ranks()) {}

void HaloCounter::add_pattern(Index first_row, std::span<const Count> starts, std::span<const Index> columns) {
  for (Index row = 0; row + 1 < std::ssize(starts); ++row) {
    while (first_row + row >= rows_.range(static_cast<int>(parts_left_.begin)).end) close_part();
    const Range owned = columns_.range(static_cast<int>(parts_left_.begin));
    Count foreign = 0;
    for (Count k = starts[row]; k < starts[row + 1]; ++k) {
      if (owned.contains(columns[k])) continue;
      const Index word = columns[k] / word_bits;
      ghosts_[word / page_words][word % page_words] |= std::uint64_t{1}
                                                       << static_cast<unsigned>(columns[k] % word_bits);
      ++foreign;
    }
    open_.entries += starts[row + 1] - starts[row];
    open_.boundary_entries += foreign;
    open_.boundary_rows += foreign > 0 ? 1 : 0;
  }
}

void HaloCounter::close_part() {
  const auto part = static_cast<int>(parts_left_.begin++);
  std::map<int, Count> by_owner;
  for (const auto& [page, words] : std::exchange(ghosts_, {})) {
    for (Count word = 0; word < page_words; ++word) {
      for (std::uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
        ++by_owner[columns_.owner((((page * page_words) + word) * word_bits) + std::countr_zero(bits))];
      }
    }
  }
  for (const auto& [owner, values] : by_owner) {
    const Count far = owner / gpus_in_a_node == part / gpus_in_a_node ? 0 : values;
    open_.received = open_.received + Traffic{values, far};
    sent_[owner] += values;
    far_sent_[owner] += far;
  }
  open_.rows = rows_.range(part).size();
  open_.columns = columns_.range(part).size();
  open_.neighbours = std::ssize(by_owner);
  closed_.push_back(std::exchange(open_, {}));
}

std::vector<PartCounts> HaloCounter::finish(const Comm& comm) {
  collectively(comm, [&] {
    while (parts_left_.size() > 0) close_part();
  });
  std::vector<PartCounts> parts = comm.concatenate(closed_);
  const std::vector<Count> sent = comm.sum_each(sent_);
  const std::vector<Count> far_sent = comm.sum_each(far_sent_);
  for (std::size_t part = 0; part < parts.size(); ++part) parts[part].sent = {sent[part], far_sent[part]};
  return parts;
}

}  // namespace dspmv
