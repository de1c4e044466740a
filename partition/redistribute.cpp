#include "partition/redistribute.hpp"

#include "core/random.hpp"

namespace dspmv {
namespace {

/// Stable. Returns how many entries each rank owns.
std::vector<Count> group_by_owner(Coo& entries, const Partition& owners) {
  if (!std::ranges::is_sorted(entries.rows)) {
    return lengths_of(entries.group_by_row([&](Index row) { return owners.owner(row); }, owners.ranks()));
  }
  std::vector<Count> starts{0};
  for (int rank = 0; rank < owners.ranks(); ++rank) {
    starts.push_back(std::ranges::lower_bound(entries.rows, owners.range(rank).end) - entries.rows.begin());
  }
  return lengths_of(starts);
}

/// Collective. Entries arrive in the order of their ranks, and then in their own.
void send_to_owners(const Comm& comm, Coo& entries, const Partition& owners) {
  if (comm.size() == 1) return;
  const std::vector<Count> counts = collectively(comm, [&] { return group_by_owner(entries, owners); });
  comm.exchange_in_place(entries.rows, counts);
  comm.exchange_in_place(entries.columns, counts);
  comm.exchange_in_place(entries.values, counts);
}

/// Collective.
DistributedRows assemble_on(const Comm& comm, const Partition& owners, Coo entries, Index cols, Repeats repeats) {
  send_to_owners(comm, entries, owners);
  const Range rows = owners.range(comm.rank());
  return {owners, collectively(comm, [&] { return assemble(std::move(entries), rows, cols, repeats); })};
}

/// Collective.
Coo mirrored_entries(const Comm& comm, const DistributedRows& a) {
  return collectively(comm, [&] {
    Coo mirrored{a.local.columns, {}, a.local.values};
    reserve_large(mirrored.columns, a.local.entries());
    for_each_entry(comm, a, [&](const Entry& entry) { mirrored.columns.push_back(entry.row); });
    return mirrored;
  });
}

}  // namespace

GlobalCsr repartition(const Comm& comm, GlobalCsr mine, const Partition& to) {
  const std::vector<Count> lengths = repartition(comm, collectively(comm, [&] { return lengths_of(mine.starts); }), to);
  mine.starts = collectively(comm, [&] { return starts_of(lengths); });
  const Partition entries = Partition::of_sizes(comm, mine.entries());
  mine.columns = repartition(comm, std::move(mine.columns), entries);
  mine.values = repartition(comm, std::move(mine.values), entries);
  return mine;
}

Partition rough_owners(const Comm& comm, std::span<const Index> rows, Index total, Balance balance) {
  if (balance == Balance::rows || comm.size() == 1) return Partition::even(total, comm.size());
  constexpr Count samples_per_rank = 1024;
  const Count stride = 1 + comm.sum(std::ssize(rows)) / (samples_per_rank * comm.size());
  Random random(comm.rank());  // a fixed step could keep time with a pattern in the file
  std::vector<Index> sample;
  for (Count k = 0; k + stride <= std::ssize(rows); k += stride) sample.push_back(rows[k + random.below(stride)]);
  sample = comm.concatenate(sample);
  if (sample.empty()) return Partition::even(total, comm.size());

  std::ranges::sort(sample);
  std::vector<Index> starts{0};
  for (int rank = 1; rank < comm.size(); ++rank) starts.push_back(sample[sample.size() * rank / comm.size()]);
  starts.push_back(total);
  return Partition(std::move(starts));
}

DistributedRows distribute(const Comm& comm, Coo entries, Shape shape, Repeats repeats, Balance balance) {
  const Partition rough = rough_owners(comm, entries.rows, shape.rows, balance);
  DistributedRows a = assemble_on(comm, rough, std::move(entries), shape.cols, repeats);
  if (balance == Balance::rows || comm.size() == 1) return a;

  // Only now are repeats merged and rows counted, so only now can the cuts be exact.
  const Partition exact = Partition::by_entries(comm, a.local.starts);
  return {exact, repartition(comm, std::move(a.local), exact)};
}

DistributedRows send_rows(const Comm& comm, GlobalCsr rows, std::span<const Index> numbers, const Partition& owners) {
  Coo entries{{}, std::move(rows.columns), std::move(rows.values)};
  collectively(comm, [&] {
    reserve_large(entries.rows, rows.entries());
    for (Index row = 0; row < rows.rows(); ++row) entries.rows.resize(rows.starts[row + 1], numbers[row]);
  });
  return assemble_on(comm, owners, std::move(entries), rows.cols, Repeats::keep_first);
}

DistributedRows transpose(const Comm& comm, const DistributedRows& a, Balance balance) {
  return distribute(comm, mirrored_entries(comm, a), a.shape().transposed(), Repeats::sum, balance);
}

DistributedRows transpose(const Comm& comm, const DistributedRows& a, const Partition& owners) {
  return assemble_on(comm, owners, mirrored_entries(comm, a), a.shape().rows, Repeats::sum);
}

}  // namespace dspmv
