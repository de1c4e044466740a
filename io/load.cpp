#include "io/load.hpp"

#include <cmath>

namespace dspmv {
namespace {

/// Row lengths come first, so that every entry is read by the rank that keeps it.
DistributedRows load_by_rows(const Comm& comm, const RowSource& source, Balance balance, PhaseClock& clock) {
  clock.enter(Phase::partition);
  Partition partition = Partition::even(source.shape().rows, comm.size());
  if (balance == Balance::entries && comm.size() > 1) {
    const auto starts = collectively(comm, [&] { return source.row_starts(partition.range(comm.rank())); });
    partition = Partition::by_entries(comm, starts);
  }
  clock.enter(Phase::read);
  return {partition, collectively(comm, [&] { return source.read_rows(partition.range(comm.rank())); })};
}

DistributedRows load_by_entries(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock) {
  clock.enter(Phase::read);
  std::vector<Entry> entries;
  const Tally mine = collectively(comm, [&] {
    entries.reserve(static_cast<Count>(1.05 * source.description().entries / comm.size()));
    return source.read_entries(
        comm.share(), [&](std::span<const Entry> batch) { entries.insert(entries.end(), batch.begin(), batch.end()); });
  });
  const Tally whole = comm.sum(mine);
  collectively(comm, [&] { source.check(whole); });
  clock.enter(Phase::partition);
  return distribute(comm, std::move(entries), source.shape(), source.description().repeats, balance);
}

}  // namespace

DistributedRows load_rows(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock) {
  const auto* by_rows = dynamic_cast<const RowSource*>(&source);
  return by_rows != nullptr ? load_by_rows(comm, *by_rows, balance, clock)
                            : load_by_entries(comm, source, balance, clock);
}

template <Scalar T>
Count round_values(const Comm& comm, const std::string& name, DistributedRows& a) {
  return comm.sum(collectively(comm, [&] {
    GlobalCsr& rows = a.local;
    Count vanished = 0;
    for (Count k = 0; k < rows.entries(); ++k) {
      const auto rounded = static_cast<T>(rows.values[k]);
      if (!std::isfinite(rounded)) {
        const Index row = std::ranges::upper_bound(rows.starts, k) - rows.starts.begin() - 1;
        throw bad_input("{}: the entries in row {}, column {} (counted from 0) come to {}, too large for {}; {}", name,
                        a.partition.range(comm.rank()).begin + row, rows.columns[k], rows.values[k], precision_name<T>,
                        overflow_advice<T>);
      }
      if (rounded == 0 && rows.values[k] != 0) ++vanished;
      rows.values[k] = rounded;
    }
    return vanished;
  }));
}

template Count round_values<float>(const Comm&, const std::string&, DistributedRows&);
template Count round_values<double>(const Comm&, const std::string&, DistributedRows&);

}  // namespace dspmv
