#include "partition/redistribute.hpp"

namespace dspmv {
namespace {

/// Collective. The rows are counted on their owners under `even`, so that no rank needs a counter for every row.
Partition balance_entries(const Comm& comm, std::span<const Entry> entries, const Partition& even) {
  struct Streak {
    Index row;
    Count entries;
  };
  std::vector<Streak> streaks;
  std::vector<Count> starts;
  const Range rows = even.range(comm.rank());
  collectively(comm, [&] {
    starts.resize(rows.size() + 1);
    for (const Entry& entry : entries) {
      if (streaks.empty() || streaks.back().row != entry.row) streaks.push_back({entry.row, 0});
      ++streaks.back().entries;
    }
  });
  for (const Streak& streak : send_to_owners(comm, std::move(streaks), even)) {
    starts[streak.row - rows.begin + 1] += streak.entries;
  }
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  return Partition::by_entries(comm, starts);
}

}  // namespace

GlobalCsr repartition(const Comm& comm, const GlobalCsr& mine, const Partition& to) {
  const std::vector<Count> lengths = repartition(comm, collectively(comm, [&] { return lengths_of(mine.starts); }), to);
  std::vector<Count> starts = collectively(comm, [&] { return starts_of(lengths); });
  const Partition entries = Partition::of_sizes(comm, starts.back());
  return {mine.cols, std::move(starts), repartition(comm, mine.columns, entries),
          repartition(comm, mine.values, entries)};
}

DistributedRows distribute(const Comm& comm, std::vector<Entry> entries, Shape shape, Repeats repeats,
                           Balance balance) {
  Partition partition = Partition::even(shape.rows, comm.size());
  if (balance == Balance::entries && comm.size() > 1) partition = balance_entries(comm, entries, partition);
  entries = send_to_owners(comm, std::move(entries), partition);
  const Range rows = partition.range(comm.rank());
  return {partition, collectively(comm, [&] { return assemble(entries, rows, shape.cols, repeats); })};
}

DistributedRows transpose(const Comm& comm, const DistributedRows& a, Balance balance) {
  std::vector<Entry> entries;
  collectively(comm, [&] {
    const GlobalCsr& rows = a.local;
    const Index first = a.partition.range(comm.rank()).begin;
    entries.reserve(rows.entries());
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Count k = rows.starts[row]; k < rows.starts[row + 1]; ++k) {
        entries.push_back({rows.columns[k], first + row, rows.values[k]});
      }
    }
  });
  return distribute(comm, std::move(entries), a.shape().transposed(), Repeats::sum, balance);
}

}  // namespace dspmv
