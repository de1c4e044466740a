#include "io/sources/load.hpp"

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

/// Reserving touches nothing, and the shares of a text file may differ by much.
Tally read_share(const MatrixSource& source, Share share, double expected, Coo& entries) {
  entries.reserve(static_cast<Count>(1.3 * expected));
  return source.read_entries(share, [&](std::span<const Entry> batch) { entries.append(batch); });
}

/// Rank 0 reads a stream, and gives each rank in turn its share, which keeps the entries in the order of the file.
/// An empty batch ends a share. Nothing is reserved, since a stream's header cannot be held against its size.
Tally deal(const Comm& comm, const MatrixSource& source, double share, Coo& entries) {
  double dealt = 0;
  int taker = 0;
  const auto next_taker = [&] {
    if (taker > 0) comm.send({}, taker);
    ++taker;
  };
  const auto give = [&](std::span<const Entry> batch) {
    if (batch.empty()) return;
    while (taker + 1 < comm.size() && dealt >= share * (taker + 1)) next_taker();
    taker == 0 ? entries.append(batch) : comm.send(std::as_bytes(batch), taker);
    dealt += static_cast<double>(batch.size());
  };
  Tally tally;
  const std::optional<Error> error = error_of([&] { tally = source.read_entries({}, give); });
  while (taker < comm.size()) next_taker();
  if (error) throw Error(*error);
  return tally;
}

/// Goes on receiving after a failure, or the rank that reads would wait for ever.
Tally take_dealt(const Comm& comm, Coo& entries) {
  std::vector<Entry> room(EntryBatcher::batch_size);
  std::optional<Error> error;
  while (const Count bytes = comm.receive(std::as_writable_bytes(std::span(room)), 0)) {
    if (!error) error = error_of([&] { entries.append(std::span(room).first(bytes / size_of<Entry>)); });
  }
  if (error) throw Error(*error);
  return {};
}

DistributedRows load_by_entries(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock) {
  clock.enter(Phase::read);
  const double expected = expected_entries(comm, source) / comm.size();
  Coo entries;
  const Tally mine = collectively(comm, [&] {
    if (!source.description().is_stream) return read_share(source, comm.share(), expected, entries);
    return comm.is_root() ? deal(comm, source, expected, entries) : take_dealt(comm, entries);
  });
  const Tally whole = comm.sum(mine);
  collectively(comm, [&] { source.check(whole); });
  clock.enter(Phase::partition);
  return distribute(comm, std::move(entries), source.shape(), source.description().repeats, balance);
}

}  // namespace

double expected_entries(const Comm& comm, const MatrixSource& source) {
  double entries = 0;
  on_root(comm, [&] { entries = source.estimate_entries(); });
  return comm.broadcast(entries);
}

DistributedRows load_rows(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock) {
  const auto* by_rows = dynamic_cast<const RowSource*>(&source);
  return by_rows != nullptr ? load_by_rows(comm, *by_rows, balance, clock)
                            : load_by_entries(comm, source, balance, clock);
}

}  // namespace dspmv
