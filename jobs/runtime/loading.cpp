#include "jobs/runtime/loading.hpp"

#include "core/meter.hpp"
#include "device/csr/transpose.hpp"
#include "dist/matrix/entry_upload.hpp"
#include "io/sources/load.hpp"
#include "io/sources/row_blocks.hpp"
#include "jobs/runtime/inputs.hpp"
#include "jobs/runtime/rounding.hpp"
#include "partition/graph/graph.hpp"

namespace dspmv {
namespace {

/// The hosts read while the GPUs start, unless the lack of one would end the run.
void prepare_to_hold(const Run& run, const MatrixSource& source, Field field) {
  const bool needs_device = run.options.devices().is_demanding();
  if (run.comm().max(needs_device ? 1 : 0) > 0) run.context();
  require_room_to_read(run, source, field);
}

/// Collective. Until the GPU has started there is nowhere to put a matrix, so a spare thread `read`s it into the cache
/// of the file system. More threads would slow that start.
const Context& read_ahead_of_devices(const Run& run, std::function<void()> read) {
  std::optional<Background> reading;
  if (run.options.backend != Backend::cpu) reading.emplace(std::move(read));
  return run.context();
}

/// Those of a file that the devices can take as they are. A device sorts rows at a cost that goes with their width.
template <Scalar T>
std::optional<EntryArrays> arrays_to_copy(const Context& context, const RowSource& source) {
  const std::optional<EntryArrays> arrays = source.entry_arrays();
  if (!arrays || !context.device->can_spill()) return std::nullopt;
  const bool is_exact = !is_single_precision<T> || arrays->values->fits_floats();
  const Index most_columns = std::clamp(arrays->columns->size(), Index{1} << 20U, most_local_indices);
  return is_exact && source.shape().cols <= most_columns ? arrays : std::nullopt;
}

/// The threads read the file straight into pinned memory. The devices test the entries, sort them and merge repeats.
template <Scalar T>
DistributedCsr<T> copy_arrays(const Run& run, const RowBlocks& blocks, EntryArrays arrays, RowUpload<T> upload,
                              Rounding<T>& rounding) {
  using Single = std::conditional_t<is_complex<T>, Complex<float>, float>;
  const Comm& comm = run.comm();
  const auto send = [&](Index first_row, Count first_entry, std::span<const Count> starts) {
    const Count origin = starts.front();
    const Range entries = Range{origin, starts.back()}.shifted(first_entry - origin);
    const auto columns = [&](Count k, std::span<LocalIndex> out) { arrays.columns->read_narrow(origin + k, out); };
    const auto values = [&]<Scalar Staged>(Count k, std::span<Staged> out) { arrays.values->read(origin + k, out); };
    upload.add_starts(starts, first_row, first_entry);
    if (arrays.values->fits_floats()) {
      upload.template add_entries<Single>(entries, columns, values);
    } else if constexpr (!is_single_precision<T>) {
      upload.template add_entries<T>(entries, columns, values);
    }
  };
  const auto refuse = [&, first_row = upload.rows().owned().begin] {  // the host has the words for the fault
    blocks.read<Wide<T>>(
        [&](const Task& /*task*/, Index place, GlobalCsr<Wide<T>>& rows) { rounding.round(first_row + place, rows); },
        0);
    throw changed_file(blocks.source().name());
  };
  collectively(comm, [&] {
    blocks.read_starts(send);
    if (!upload.has_valid_entries()) refuse();
  });
  run.clock.enter(Phase::upload);
  DistributedCsr<T> a = std::move(upload).finish(blocks.entries());
  collectively(comm, [&] {
    a.local = canonical(a.device(), std::move(a.local), blocks.source().description().repeats);
    if (a.local.entries() < blocks.entries() && a.kernels().find_non_finite(a.local.values.view())) refuse();
    rounding.take_exact(a);
  });
  return a;
}

/// Each thread reads a block while the device takes in the one before it.
template <Scalar T>
DistributedCsr<T> stream_rows(const Run& run, const RowSource& source, Lifetime lifetime, Rounding<T>& rounding) {
  const Comm& comm = run.comm();
  run.clock.enter(Phase::partition);
  const Layout rows(comm, cut_rows(comm, source, run.options.balance(), comm.size()));
  run.clock.enter(Phase::read);
  const RowBlocks blocks = collectively(comm, [&] { return RowBlocks(source, rows.owned()); });
  const Context& context = read_ahead_of_devices(run, [&] { blocks.read_ahead(); });
  RowUpload<T> upload(context, rows, {comm, column_partition(rows.partition(), source.shape().cols)}, blocks.entries(),
                      lifetime);
  if (const std::optional<EntryArrays> arrays = arrays_to_copy<T>(context, source)) {
    return copy_arrays(run, blocks, *arrays, std::move(upload), rounding);
  }
  Count entries = 0;
  const auto send = [&](const Task& task, Index first_row, GlobalCsr<Wide<T>>& block) {
    rounding.round(rows.owned().begin + first_row, block);
    Count first_entry = 0;
    task.in_order([&] { first_entry = std::exchange(entries, entries + block.entries()); });
    upload.add(block, {0, block.rows()}, first_row, first_entry);
  };
  collectively(comm, [&] { blocks.read<Wide<T>>(send, 1); });
  run.clock.enter(Phase::upload);
  return std::move(upload).finish(entries);
}

/// Each piece goes straight to the reader's device. The result is empty where the hosts have to sort.
template <WideScalar V>
std::optional<DistributedCsr<V>> stream_entries(const Run& run, const MatrixSource& source) {
  const Comm& comm = run.comm();
  const MatrixSource::Description& about = source.description();
  run.clock.enter(Phase::read);
  const Context& context = read_ahead_of_devices(run, [&] {
    if (about.is_stream) return;
    Meter meter(about.entries / comm.size());
    const auto count = [&](std::span<const Entry<V>> batch) { meter.advance(std::ssize(batch)); };
    std::ignore = source.read_entries<V>(comm.share(), count);
  });
  // A device that has no memory of its own sorts on one core of the host, and the threads here are faster.
  if (!context.device->can_spill()) return std::nullopt;
  const double entries = std::min(about.entries, 1.3 * expected_entries(comm, source));  // zeros are dropped
  if (!EntryUpload<V>::has_room(context, about.shape, entries)) return std::nullopt;
  EntryUpload<V> upload(context, about.shape, static_cast<Count>(entries));
  read_own_share<V>(comm, source, [&](const Task& task, std::span<const Entry<V>> piece) { upload.add(task, piece); });
  run.clock.enter(Phase::partition);
  return std::move(upload).finish(about.repeats, run.options.balance());
}

template <Scalar T>
DistributedRows<Wide<T>> read_on_hosts(const Run& run, const MatrixSource& source, Rounding<T>& rounding) {
  const Comm& comm = run.comm();
  prepare_to_hold(run, source, scalar_field<T>);
  DistributedRows<Wide<T>> rows = load_rows<Wide<T>>(comm, source, run.options.balance(), run.clock);
  run.clock.enter(Phase::partition);
  collectively(comm, [&] { rounding.round(rows.partition.range(comm.rank()).begin, rows.local); });
  return rows;
}

template <Scalar T>
DistributedCsr<T> load_unordered(const Run& run, const MatrixSource& source, Lifetime lifetime, Rounding<T>& rounding) {
  if (std::optional<DistributedCsr<Wide<T>>> a = stream_entries<Wide<T>>(run, source)) {
    return rounding.rounded(std::move(*a));
  }
  const DistributedRows<Wide<T>> rows = read_on_hosts(run, source, rounding);
  run.clock.enter(Phase::upload);
  return upload<T>(run.context(), rows, lifetime);
}

}  // namespace

template <Scalar T>
DistributedRows<Wide<T>> load_on_hosts(const Run& run, const MatrixSource& source, SmallEntries small) {
  Rounding<T> rounding(run, source, small);
  DistributedRows<Wide<T>> rows = read_on_hosts(run, source, rounding);
  rounding.conclude();
  return rows;
}

template <Scalar T>
DistributedCsr<T> load_on_devices(const Run& run, const MatrixSource& source, Lifetime lifetime, SmallEntries small) {
  Rounding<T> rounding(run, source, small);
  const RowSource* by_rows = source.by_rows();
  DistributedCsr<T> a = by_rows != nullptr ? stream_rows(run, *by_rows, lifetime, rounding)
                                           : load_unordered(run, source, lifetime, rounding);
  rounding.conclude();
  run.clock.enter(Phase::partition);
  return a;
}

template <WideScalar V>
std::optional<Layout> graph_order(const Run& run, const DistributedRows<V>& a) {
  if (run.options.partition != Partitioning::graph) return std::nullopt;
  run.clock.enter(Phase::partition);
  const Layout layout = cut_graph(run.comm(), a);
  return layout.is_reordered() ? std::optional(layout) : std::nullopt;
}

template <Scalar T>
DistributedCsr<T> upload_input(const Run& run, DistributedRows<Wide<T>> a, Lifetime lifetime) {
  const std::optional<Layout> order = graph_order(run, a);
  if (order) a = with_rows_and_columns_in(*order, std::move(a));
  run.clock.enter(Phase::upload);
  return upload<T>(run.context(), a, lifetime, order);
}

DSPMV_INSTANTIATE(load_on_hosts);
DSPMV_INSTANTIATE(load_on_devices);
DSPMV_INSTANTIATE_WIDE(graph_order);
DSPMV_INSTANTIATE(upload_input);

}  // namespace dspmv
