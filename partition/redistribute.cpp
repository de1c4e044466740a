#include "partition/redistribute.hpp"

#include "core/random.hpp"

namespace dspmv {
namespace {

/// Stable. Returns how many entries each rank owns.
template <WideScalar V>
std::vector<Count> group_by_owner(Coo<V>& entries, const Partition& owners) {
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
template <WideScalar V>
void send_to_owners(const Comm& comm, Coo<V>& entries, const Partition& owners) {
  if (comm.size() == 1) return;
  const std::vector<Count> counts = collectively(comm, [&] { return group_by_owner(entries, owners); });
  comm.exchange_in_place(entries.rows, counts);
  comm.exchange_in_place(entries.columns, counts);
  comm.exchange_in_place(entries.values, counts);
}

/// Collective.
template <WideScalar V>
DistributedRows<V> assemble_on(const Comm& comm, const Partition& owners, Coo<V> entries, Index cols, Repeats repeats) {
  send_to_owners(comm, entries, owners);
  const Range rows = owners.range(comm.rank());
  return {owners, collectively(comm, [&] { return assemble_coo(std::move(entries), rows, cols, repeats); })};
}

/// Collective.
template <WideScalar V>
Coo<V> mirrored_entries(const Comm& comm, const DistributedRows<V>& a) {
  return collectively(comm, [&] {
    Coo<V> mirrored{a.local.columns, {}, a.local.values};
    reserve_large(mirrored.columns, a.local.entries());
    for_each_entry(comm, a, [&](const Entry<V>& entry) { mirrored.columns.push_back(entry.row); });
    return mirrored;
  });
}

}  // namespace

template <WideScalar V>
GlobalCsr<V> repartition_rows(const Comm& comm, GlobalCsr<V> mine, const Partition& to) {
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

template <WideScalar V>
DistributedRows<V> distribute(const Comm& comm, Coo<V> entries, Shape shape, Repeats repeats, Balance balance) {
  const Partition rough = rough_owners(comm, entries.rows, shape.rows, balance);
  DistributedRows<V> a = assemble_on(comm, rough, std::move(entries), shape.cols, repeats);
  if (balance == Balance::rows || comm.size() == 1) return a;

  // Only now are repeats merged and rows counted, so only now can the cuts be exact.
  const Partition exact = Partition::by_entries(comm, a.local.starts);
  return {exact, repartition_rows(comm, std::move(a.local), exact)};
}

template <WideScalar V>
DistributedRows<V> send_rows(const Comm& comm, GlobalCsr<V> rows, std::span<const Index> numbers,
                             const Partition& owners) {
  Coo<V> entries{{}, std::move(rows.columns), std::move(rows.values)};
  collectively(comm, [&] {
    reserve_large(entries.rows, rows.entries());
    for (Index row = 0; row < rows.rows(); ++row) entries.rows.resize(rows.starts[row + 1], numbers[row]);
  });
  return assemble_on(comm, owners, std::move(entries), rows.cols, Repeats::keep_first);
}

template <WideScalar V>
DistributedRows<V> transpose(const Comm& comm, const DistributedRows<V>& a, Balance balance) {
  return distribute(comm, mirrored_entries(comm, a), a.shape().transposed(), Repeats::sum, balance);
}

template <WideScalar V>
DistributedRows<V> transpose_under(const Comm& comm, const DistributedRows<V>& a, const Partition& owners) {
  return assemble_on(comm, owners, mirrored_entries(comm, a), a.shape().rows, Repeats::sum);
}

DSPMV_INSTANTIATE_WIDE(repartition_rows);
DSPMV_INSTANTIATE_WIDE(distribute);
DSPMV_INSTANTIATE_WIDE(send_rows);
DSPMV_INSTANTIATE_WIDE(transpose);
DSPMV_INSTANTIATE_WIDE(transpose_under);

}  // namespace dspmv
