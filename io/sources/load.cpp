#include "io/sources/load.hpp"

#include "core/meter.hpp"
#include "io/sources/row_blocks.hpp"

namespace dspmv {
namespace {

/// Rank 0 reads a stream, and gives each rank in turn its share, which keeps the entries in the order of the file.
/// An empty batch ends a share.
template <WideScalar V>
Tally deal(const Comm& comm, const MatrixSource& source, double share, const EntryPieces::Visitor<V>& visit) {
  double dealt = 0;
  int taker = 0;
  Meter meter(share * comm.size());
  const auto next_taker = [&] {
    if (taker > 0) comm.send({}, taker);
    ++taker;
  };
  const auto give = [&](std::span<const Entry<V>> batch) {
    if (batch.empty()) return;
    meter.advance(std::ssize(batch));
    while (taker + 1 < comm.size() && dealt >= share * (taker + 1)) next_taker();
    taker == 0 ? visit(Task(), batch) : comm.send(std::as_bytes(batch), taker);
    dealt += static_cast<double>(batch.size());
  };
  Tally tally;
  const std::optional<Error> error = error_of([&] { tally = source.read_entries<V>({}, give); });
  while (taker < comm.size()) next_taker();
  if (error) throw Error(*error);
  return tally;
}

/// Goes on receiving after a failure, or the rank that reads would wait for ever.
template <WideScalar V>
Tally take_dealt(const Comm& comm, const EntryPieces::Visitor<V>& visit) {
  std::vector<Entry<V>> room(EntryBatcher<V>::batch_size);
  std::optional<Error> error;
  while (const Count bytes = comm.receive(std::as_writable_bytes(std::span(room)), 0)) {
    if (!error) error = error_of([&] { visit(Task(), std::span(room).first(bytes / size_of<Entry<V>>)); });
  }
  if (error) throw Error(*error);
  return {};
}

/// Collective.
template <WideScalar V>
Coo<V> load_entries(const Comm& comm, const MatrixSource& source) {
  Coo<V> entries;
  // Reserving touches nothing, and the shares of a text file may differ by much. But a stream's header cannot be held
  // against its size.
  if (!source.description().is_stream) {
    const double expected = expected_entries(comm, source) / comm.size();
    collectively(comm, [&] { entries.reserve(static_cast<Count>(1.3 * expected)); });
  }
  read_own_share<V>(comm, source, [&](const Task& task, std::span<const Entry<V>> piece) {
    task.in_order([&] { entries.append(piece); });
  });
  return entries;
}

}  // namespace

double expected_entries(const Comm& comm, const MatrixSource& source) {
  double entries = 0;
  on_root(comm, [&] { entries = source.estimate_entries(); });
  return comm.broadcast(entries);
}

Partition cut_rows(const Comm& comm, const RowSource& source, Balance balance, int parts) {
  if (balance == Balance::rows || parts == 1) return Partition::even(source.shape().rows, parts);
  const Range mine = comm.share().of(source.shape().rows);
  return collectively(comm, [&] { return RowBlocks(source, mine); }).cut(comm, parts);
}

template <WideScalar V>
void read_own_share(const Comm& comm, const MatrixSource& source, const EntryPieces::Visitor<V>& visit) {
  const bool is_dealt = source.description().is_stream && comm.size() > 1;
  const double dealt_share = is_dealt ? expected_entries(comm, source) / comm.size() : 0;
  const auto read = [&] {
    if (!is_dealt) return EntryPieces(source, comm.share()).read<V>(visit, 1);
    return comm.is_root() ? deal<V>(comm, source, dealt_share, visit) : take_dealt<V>(comm, visit);
  };
  const Tally whole = comm.sum(collectively(comm, read));
  collectively(comm, [&] { source.check(whole); });
}

template <WideScalar V>
DistributedRows<V> load_rows(const Comm& comm, const MatrixSource& source, Balance balance, PhaseClock& clock) {
  if (const RowSource* by_rows = source.by_rows()) {
    clock.enter(Phase::partition);
    const Partition partition = cut_rows(comm, *by_rows, balance, comm.size());
    clock.enter(Phase::read);
    return {partition,
            collectively(comm, [&] { return RowBlocks(*by_rows, partition.range(comm.rank())).read_all<V>(); })};
  }
  clock.enter(Phase::read);
  Coo<V> entries = load_entries<V>(comm, source);
  clock.enter(Phase::partition);
  return distribute(comm, std::move(entries), source.shape(), source.description().repeats, balance);
}

DSPMV_INSTANTIATE_WIDE(read_own_share);
DSPMV_INSTANTIATE_WIDE(load_rows);

}  // namespace dspmv
