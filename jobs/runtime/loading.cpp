#include "jobs/runtime/loading.hpp"

#include <mutex>

#include "core/text.hpp"
#include "dist/matrix/entry_upload.hpp"
#include "io/sources/entry_pieces.hpp"
#include "io/sources/load.hpp"
#include "io/sources/row_blocks.hpp"
#include "jobs/runtime/inputs.hpp"
#include "partition/graph/graph.hpp"

namespace dspmv {
namespace {

/// What rounding to T does to a matrix.
template <Scalar T>
class Rounding {
 public:
  Rounding(const Run& run, const MatrixSource& source, SmallEntries small)
      : run_(run), source_(source), small_(small) {}

  /// From any thread.
  void round(Index first_row, GlobalCsr& rows) {
    double largest = 0;
    if constexpr (is_single_precision<T>) {
      for (const double value : rows.values) largest = std::max(largest, std::abs(value));
    }
    const Count vanished = round_values<T>(source_.name(), first_row, rows);
    const std::scoped_lock lock(mutex_);
    largest_ = std::max(largest_, largest);
    vanished_ += vanished;
  }

  /// Collective.
  DistributedCsr<T> rounded(DistributedCsr<double> a) {
    return collectively(run_.comm(), [&]() -> DistributedCsr<T> {
      Kernels<double>& in_double = a.device().kernels<double>();
      CsrKernels<T>& kernels = a.device().kernels<T>().csr();
      Buffer<T> values;
      if constexpr (is_single_precision<T>) {
        largest_ = in_double.largest_magnitude(a.local.values.view());
        vanished_ = kernels.statistics().count_vanishing(a.local.values.view());
        values = kernels.rounded(a.local.values.view());
      } else {
        values = a.local.values.share();
      }
      if (const std::optional<Count> overflow = kernels.find_non_finite(values.view())) refuse_row_with(*overflow, a);
      return {a.context,
              a.distribution,
              {a.local.cols, std::move(a.local.starts), std::move(a.local.columns), std::move(values)}};
    });
  }

  /// Collective. Refuses or notes what was lost, and gives the source's own notes.
  void conclude() const {
    require_normal_scale<T>(run_.comm(), source_.name(), largest_);
    const Count vanished = run_.comm().sum(vanished_);
    if (vanished > 0 && small_ == SmallEntries::needed) {
      throw SharedError(bad_input("{}: has {} too small for f32, which may decide the answer; use --precision f64",
                                  source_.name(), count_entries(vanished)));
    }
    note_vanished(run_, source_.name(), vanished);
    for (const std::string& note : notes_on(source_)) run_.note(note);
  }

 private:
  /// In the words that the host has for it.
  void refuse_row_with(Count entry, const DistributedCsr<double>& a) {
    const std::vector<Count> starts = download(a.device(), a.local.starts.view());
    const Index row = std::ranges::upper_bound(starts, entry) - starts.begin() - 1;
    GlobalCsr faulty = download_rows(a.device(), a.local, *a.distribution, {row, row + 1});
    round(a.rows().owned().begin + row, faulty);
  }

  const Run& run_;
  const MatrixSource& source_;
  SmallEntries small_;
  std::mutex mutex_;
  double largest_ = 0;
  Count vanished_ = 0;
};

/// The hosts read while the GPUs start, unless the lack of one would end the run.
void prepare_to_hold(const Run& run, const MatrixSource& source) {
  const bool needs_gpu = run.options.backend == Backend::cuda || run.options.transport == Link::nccl;
  if (run.comm().max(needs_gpu ? 1 : 0) > 0) run.context();
  require_room_to_read(run, source);
}

/// Each thread reads a block while the device takes in the one before it.
template <Scalar T>
DistributedCsr<T> stream_rows(const Run& run, const RowSource& source, Lifetime lifetime, Rounding<T>& rounding) {
  const Comm& comm = run.comm();
  run.clock.enter(Phase::partition);
  const Layout rows(comm, cut_rows(comm, source, run.options.balance(), comm.size()));
  run.clock.enter(Phase::read);
  const RowBlocks blocks = collectively(comm, [&] { return RowBlocks(source, rows.owned()); });
  RowUpload<T> upload(run.context(), rows, {comm, column_partition(rows.partition(), source.shape().cols)},
                      blocks.entries(), lifetime);
  Count entries = 0;
  const auto send = [&](const Task& task, Index first_row, GlobalCsr& block) {
    rounding.round(rows.owned().begin + first_row, block);
    Count first_entry = 0;
    task.in_order([&] { first_entry = std::exchange(entries, entries + block.entries()); });
    upload.add(block, {0, block.rows()}, first_row, first_entry);
  };
  collectively(comm, [&] { blocks.read(send, 1); });
  run.clock.enter(Phase::upload);
  return std::move(upload).finish(entries);
}

/// A lone rank owns every entry, so each piece goes straight to the device.
DistributedCsr<double> stream_entries(const Run& run, const MatrixSource& source) {
  const Comm& comm = run.comm();
  const auto [rows, cols] = source.shape();
  EntryUpload upload(run.context(), Partition::even(rows, 1), cols, static_cast<Count>(source.description().entries));
  const auto send = [&](const Task& task, std::span<const Entry> piece) {
    upload.add(task, std::ssize(piece), [piece](Count k) { return piece[k]; });
  };
  check_tallies(comm, source, collectively(comm, [&] { return EntryPieces(source, {}).read(send, 1); }));
  if (upload.has_overflowed()) throw SharedError(changed_file(source.name()));
  run.clock.enter(Phase::partition);
  return std::move(upload).finish(source.description().repeats, Balance::rows);
}

/// Of entries that have reached the `owners` of their rows.
DistributedCsr<double> sort_on_devices(const Run& run, const MatrixSource& source, const Partition& owners,
                                       Coo entries) {
  EntryUpload upload(run.context(), owners, source.shape().cols, entries.size());
  const auto send = [&](const Task& task) {
    const Count first = task.index * cached_entries;
    upload.add(task, std::min(cached_entries, entries.size() - first), [&](Count k) {
      return Entry{entries.rows[first + k], entries.columns[first + k], entries.values[first + k]};
    });
  };
  collectively(run.comm(), [&] { parallel_for(ceil_div(entries.size(), cached_entries), send, 1); });
  entries = {};
  return std::move(upload).finish(source.description().repeats, run.options.balance());
}

template <Scalar T>
DistributedCsr<T> load_unordered(const Run& run, const MatrixSource& source, Lifetime lifetime, Rounding<T>& rounding) {
  const Comm& comm = run.comm();
  const Shape shape = source.shape();
  // A device that has no memory of its own is one core of the host, whose threads sort faster.
  const auto sorts_on_devices = [&](double entries) {
    return run.context().device->can_spill() && EntryUpload::has_room(run.context(), shape, entries);
  };
  run.clock.enter(Phase::read);
  if (comm.size() == 1 && sorts_on_devices(source.description().entries)) {
    return rounding.rounded(stream_entries(run, source));
  }
  prepare_to_hold(run, source);
  Coo entries = load_entries(comm, source);
  run.clock.enter(Phase::partition);
  const Balance balance = run.options.balance();
  const Partition owners = send_to_rough_owners(comm, entries, shape.rows, balance);
  if (sorts_on_devices(static_cast<double>(entries.size()))) {
    return rounding.rounded(sort_on_devices(run, source, owners, std::move(entries)));
  }
  DistributedRows rows =
      assemble_balanced(comm, owners, std::move(entries), shape.cols, source.description().repeats, balance);
  collectively(comm, [&] { rounding.round(rows.partition.range(comm.rank()).begin, rows.local); });
  run.clock.enter(Phase::upload);
  return upload<T>(run.context(), rows, lifetime);
}

}  // namespace

template <Scalar T>
DistributedRows load_on_hosts(const Run& run, const MatrixSource& source, SmallEntries small) {
  const Comm& comm = run.comm();
  prepare_to_hold(run, source);
  DistributedRows rows = load_rows(comm, source, run.options.balance(), run.clock);
  run.clock.enter(Phase::partition);
  Rounding<T> rounding(run, source, small);
  collectively(comm, [&] { rounding.round(rows.partition.range(comm.rank()).begin, rows.local); });
  rounding.conclude();
  return rows;
}

template <Scalar T>
DistributedCsr<T> load_on_devices(const Run& run, const MatrixSource& source, Lifetime lifetime, SmallEntries small) {
  Rounding<T> rounding(run, source, small);
  const auto* by_rows = dynamic_cast<const RowSource*>(&source);
  DistributedCsr<T> a = by_rows != nullptr ? stream_rows(run, *by_rows, lifetime, rounding)
                                           : load_unordered(run, source, lifetime, rounding);
  rounding.conclude();
  run.clock.enter(Phase::partition);
  return a;
}

std::optional<Layout> graph_order(const Run& run, const DistributedRows& a) {
  if (run.options.partition != Partitioning::graph) return std::nullopt;
  run.clock.enter(Phase::partition);
  const Layout layout = cut_graph(run.comm(), a);
  return layout.is_reordered() ? std::optional(layout) : std::nullopt;
}

template <Scalar T>
DistributedCsr<T> upload_input(const Run& run, DistributedRows a, Lifetime lifetime) {
  const std::optional<Layout> order = graph_order(run, a);
  if (order) a = with_rows_and_columns_in(*order, std::move(a));
  run.clock.enter(Phase::upload);
  return upload<T>(run.context(), a, lifetime, order);
}

DSPMV_INSTANTIATE(load_on_hosts);
DSPMV_INSTANTIATE(load_on_devices);
DSPMV_INSTANTIATE(upload_input);

}  // namespace dspmv
