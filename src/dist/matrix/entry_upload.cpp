#include "dist/matrix/entry_upload.hpp"

#include "device/csr/transpose.hpp"
#include "dist/matrix/exchange.hpp"
#include "dist/matrix/move_rows.hpp"

namespace dspmv {
namespace {

/// The most entries that a device has the room to sort.
template <WideScalar V>
Count sortable_entries(const Device& device, Shape shape) {
  constexpr Count bytes_per_entry = 5 * (entry_bytes<V> + size_of<LocalIndex>);
  const Count for_starts = 32 * std::max(shape.rows, shape.cols);  // a rank may own or use all of them
  return (device.room() - for_starts) / bytes_per_entry;
}

/// The i-th stretch of entries is rank i's.
std::vector<NeighborRange> other_ranks(const Comm& comm) {
  std::vector<NeighborRange> others;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank != comm.rank()) others.push_back({rank, {rank, rank + 1}});
  }
  return others;
}

/// Collective. The entries of this rank's `rows`, which count from its first. Repeats stay in order, those of lower
/// ranks first. It is empty if some rank would get more than its `most_entries`.
template <WideScalar V>
std::optional<DeviceCoo<V>> sent_to_owners(const Context& context, DeviceCoo<V> entries, const Layout& rows,
                                           Count most_entries) {
  const Comm& comm = context.comm;
  if (comm.size() == 1) return entries;
  Device& device = *context.device;
  CsrKernels<V>& kernels = device.kernels<V>().csr();
  const Shape shape{rows.local_size(), entries.shape.cols};

  const std::vector<Count> sent =
      collectively(comm, [&] { return kernels.group_by_owner(entries, rows.partition().starts()); });
  const std::vector<Count> received =
      starts_of(comm.exchange<Count>(lengths_of(sent), std::vector<Count>(comm.size(), 1)).items);
  const Count size = received.back();
  if (comm.max(size - most_entries) > 0) return std::nullopt;

  // By MPI, because NCCL would keep a connection between every two ranks for this one exchange.
  constexpr Count staging_bytes = Count{1} << 25U;
  const std::unique_ptr<Transport> transport = collectively(comm, [&] { return make_mpi_transport(comm, device); });
  const EntryExchange exchange(context, *transport, other_ranks(comm), sent, other_ranks(comm), received,
                               staging_bytes);
  const auto carried = [&]<typename Item>(Buffer<Item> from) {
    Buffer<Item> to = collectively(comm, [&] { return Buffer<Item>(device, size); });
    const auto pack = [&](Range part, Item* target) {
      device.copy(target, from.data() + part.begin, part.size() * size_of<Item>);
    };
    pack({sent[comm.rank()], sent[comm.rank() + 1]}, to.data() + received[comm.rank()]);
    exchange.carry<Item>(pack, [&](Count entry) { return to.data() + entry; });
    return to;
  };
  DeviceCoo<V> own{shape, carried(std::move(entries.rows)), carried(std::move(entries.columns)),
                   carried(std::move(entries.values))};
  kernels.renumber(Indices(own.rows.view(), {-rows.owned().begin}), {}, own.rows.data());
  return own;
}

/// A stable sort by column and then one by row leave the repeats side by side, in their order.
template <WideScalar V>
DeviceCsr<V> sorted(Device& device, DeviceCoo<V> a, Repeats repeats) {
  DeviceCsr<V> rows = transpose_block(
      device, to_csr<V>(device, {a.shape.transposed(), std::move(a.columns), std::move(a.rows), std::move(a.values)}));
  CsrKernels<V>& kernels = device.kernels<V>().csr();
  return kernels.has_ascending_rows(rows) ? std::move(rows) : kernels.merge_repeats(rows, repeats);
}

/// Collective. Of entries that have reached the owners of their `rows`.
template <WideScalar V>
DistributedCsr<V> assembled(const Context& context, DeviceCoo<V> own, const Layout& rows, Repeats repeats) {
  return collectively(context.comm, [&]() -> DistributedCsr<V> {
    Device& device = *context.device;
    const Layout cols(context.comm, column_partition(rows.partition(), own.shape.cols));
    ColumnMap map = number_columns<V>(device, Indices(own.columns.view()), cols, own.columns.data());
    own.shape.cols = map.size();
    return {&context, std::make_shared<Distribution>(rows, cols, std::move(map)),
            sorted(device, std::move(own), repeats)};
  });
}

}  // namespace

template <WideScalar V>
bool EntryUpload<V>::has_room(const Context& context, Shape shape, double entries) {
  const bool fits = std::max(shape.rows, shape.cols) <= most_local_indices &&
                    entries / context.comm.size() < static_cast<double>(sortable_entries<V>(*context.device, shape));
  return context.comm.sum(fits ? 0 : 1) == 0;
}

template <WideScalar V>
EntryUpload<V>::EntryUpload(const Context& context, Shape shape, Count entries)
    : context_(context), most_owned_(sortable_entries<V>(*context.device, shape)) {
  Device& device = *context.device;
  const Count share = ceil_div(entries, context.comm.size());
  const Count most = std::min({entries, 2 * share, most_local_indices});  // lines of text differ in length
  collectively(context.comm, [&] {
    entries_ = {shape, {device, most}, {device, most}, {device, most}};
    device.synchronize();
  });
}

template <WideScalar V>
void EntryUpload<V>::add(const Task& task, std::span<const Entry<V>> piece) {
  constexpr Count longest_step = 251;  // a prime, which few patterns in a file keep time with
  const Count room = entries_.values.size();
  const Count step = std::min(longest_step, 1 + (room / 2048));
  const Count size = std::ssize(piece);
  Count first = 0;
  task.in_order([&] {
    first = std::exchange(added_, added_ + size);
    for (Count k = std::ssize(sampled_rows_) * step; k < std::min(added_, room); k += step) {
      sampled_rows_.push_back(piece[k - first].row);
    }
  });
  if (first + size > room) return;
  Channel& channel = channels_.mine();
  channel.upload(entries_.rows.data() + first, size, [piece](Count k) { return piece[k].row; });
  channel.upload(entries_.columns.data() + first, size, [piece](Count k) { return piece[k].col; });
  channel.upload(entries_.values.data() + first, size, [piece](Count k) { return piece[k].value; });
}

template <WideScalar V>
std::optional<DistributedCsr<V>> EntryUpload<V>::finish(Repeats repeats, Balance balance) && {
  const Comm& comm = context_.comm;
  collectively(comm, [&] { channels_.finish(); });
  if (comm.max(added_) > entries_.values.size()) return std::nullopt;
  entries_.rows.truncate(added_);
  entries_.columns.truncate(added_);
  entries_.values.truncate(added_);

  const Layout rough(comm, rough_owners(comm, sampled_rows_, entries_.shape.rows, balance));
  std::optional<DeviceCoo<V>> own = sent_to_owners(context_, std::move(entries_), rough, most_owned_);
  if (!own) return std::nullopt;
  DistributedCsr<V> a = assembled(context_, std::move(*own), rough, repeats);
  if (balance == Balance::rows || comm.size() == 1) return a;

  // Only now are repeats merged and rows counted, so only now can the cuts be exact.
  const Partition exact =
      Partition::by_entries(comm, collectively(comm, [&] { return download(a.device(), a.local.starts.view()); }));
  return with_rows_under(exact, std::move(a));
}

DSPMV_INSTANTIATE_WIDE_CLASS(EntryUpload);

}  // namespace dspmv
