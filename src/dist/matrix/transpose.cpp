// Each rank sends the entries in other ranks' columns to those ranks. It then lists the entries of its own columns in
// the order of their rows: those from lower ranks, its own, and those from higher ones. A stable sort by column makes
// sorted rows of them.

#include "device/csr/transpose.hpp"

#include "dist/matrix/distributed_csr.hpp"
#include "dist/matrix/exchange.hpp"

namespace dspmv {
namespace {

/// What other ranks hold of this rank's columns, column by column for each of them.
template <Scalar T>
struct ForeignEntries {
  std::vector<Count> starts;  ///< For each of the halo's shared columns.
  Count below = 0;            ///< How many come from lower ranks.
  Buffer<Index> rows{};
  Buffer<T> values{};
};

/// Collective.
template <Scalar T>
ForeignEntries<T> exchange_boundaries(const DistributedCsr<T>& a, SplitCsr<T>& parts) {
  const Comm& comm = a.context->comm;
  const HaloPlan& halo = a.distribution->halo();
  Device& device = a.device();
  const DeviceCsr<T> outgoing = collectively(comm, [&] { return transpose_block(device, std::move(parts.boundary)); });
  const std::vector<Count> starts = collectively(comm, [&] { return download(device, outgoing.starts.view()); });
  ForeignEntries<T> foreign{
      starts_of(comm.exchange<Count>(lengths_of(starts), counts_by_rank(comm, halo.ghost_ranges)).items)};
  for (const auto& [rank, columns] : halo.shared_ranges) {
    if (rank < comm.rank()) foreign.below = foreign.starts[columns.end];
  }

  Buffer<Index> boundary_rows;
  collectively(comm, [&] {
    boundary_rows = {device, parts.boundary_rows.size()};
    a.kernels().widen(Indices(parts.boundary_rows.view(), {a.rows().owned().begin}), boundary_rows.data());
    device.spilling_if(foreign.starts.back() * (size_of<Index> + size_of<T>) > device.room(), [&] {
      foreign.rows = {device, foreign.starts.back()};
      foreign.values = {device, foreign.starts.back()};
    });
  });
  const EntryExchange exchange(*a.context, *a.context->transport, halo.ghost_ranges, starts, halo.shared_ranges,
                               foreign.starts, usual_staging_bytes);
  exchange.carry<Index>(
      [&](Range entries, Index* rows) {
        a.kernels().widen(Indices(outgoing.columns.view().slice(entries), ColumnMapView::table(boundary_rows.view())),
                          rows);
      },
      [&](Count entry) { return foreign.rows.data() + entry; });
  exchange.carry<T>(
      [&](Range entries, T* values) {
        device.copy(values, outgoing.values.data() + entries.begin, entries.size() * size_of<T>);
      },
      [&](Count entry) { return foreign.values.data() + entry; });
  return foreign;
}

/// The entries of the transpose. `map` numbers its columns.
template <Scalar T>
DeviceCoo<T> join(const DistributedCsr<T>& a, const DeviceCsr<T>& owned, const ForeignEntries<T>& foreign,
                  std::span<const LocalIndex> shared, const ColumnMap& map) {
  Device& device = a.device();
  CsrKernels<T>& kernels = a.kernels();
  const Count arrived = foreign.values.size();
  const Count entries = owned.entries() + arrived;
  DeviceCoo<T> all{{owned.cols, map.size()}, {device, entries}, {device, entries}, {device, entries}};
  const DeviceColumnMap to(device, map);
  const auto put = [&](Count at, Indices rows, Indices columns, View<const T> values) {
    kernels.renumber(rows, {}, all.rows.data() + at);
    kernels.renumber(columns, to.view(), all.columns.data() + at);
    device.copy(all.values.data() + at, values.data, values.bytes());
  };

  put(foreign.below, Indices(owned.columns.view()),
      Indices(kernels.row_numbers(owned.view(), {0, owned.entries()}).view(), {a.rows().owned().begin}),
      owned.values.view());
  const Buffer<Count> starts(device, foreign.starts);
  const Buffer<Index> targets(device, std::vector<Index>(shared.begin(), shared.end()));
  const Buffer<LocalIndex> places =
      kernels.row_numbers({static_cast<LocalIndex>(shared.size()), starts.data(), nullptr, nullptr}, {0, arrived});
  for (const auto& [part, at] : {std::pair(Range{0, foreign.below}, Count{0}),
                                 std::pair(Range{foreign.below, arrived}, foreign.below + owned.entries())}) {
    put(at, Indices(places.view().slice(part), ColumnMapView::table(targets.view())),
        Indices(foreign.rows.view().slice(part)), foreign.values.view().slice(part));
  }
  return all;
}

}  // namespace

template <Scalar T>
DistributedCsr<T> transposed_csr(const DistributedCsr<T>& a) {
  const Comm& comm = a.context->comm;
  Device& device = a.device();
  const auto result = [&](ColumnMap map, DeviceCsr<T> local) {
    return DistributedCsr<T>{a.context, std::make_shared<Distribution>(a.cols(), a.rows(), std::move(map)),
                             std::move(local)};
  };
  if (comm.sum(std::ssize(a.map().ghosts())) == 0) {
    return collectively(comm, [&] { return result({a.rows().owned(), {}}, transpose_block(device, a.local.share())); });
  }

  const auto if_there_is_room = [&](Count bytes, const auto& work) {
    return collectively(comm, [&] { return device.spilling_if(bytes > device.room(), work); });
  };
  SplitCsr<T> parts =
      if_there_is_room(3 * a.local.bytes(), [&] { return a.kernels().split(a.local, a.map().owned_locally()); });
  const ForeignEntries<T> foreign = exchange_boundaries(a, parts);
  ColumnMap map = collectively(comm, [&] {
    return ColumnMap(a.rows().owned(), a.kernels().ghosts_among(Indices(foreign.rows.view()), a.rows().owned()));
  });
  const std::vector<LocalIndex>& shared = a.distribution->halo().shared;
  DeviceCoo<T> entries = if_there_is_room(2 * csr_bytes<T>(0, parts.owned.entries() + foreign.values.size()), [&] {
    return join(a, DeviceCsr<T>(std::move(parts.owned)), foreign, shared, map);
  });
  return collectively(comm, [&] { return result(std::move(map), to_csr(device, std::move(entries))); });
}

template <Scalar T>
DistributedCsr<T> oriented_csr(const DistributedCsr<T>& a, Orientation orientation) {
  if (orientation == Orientation::plain) return a.share();
  DistributedCsr<T> result = transposed_csr(a);
  if (orientation == Orientation::adjoint) a.kernels().conjugate(result.local.values.view());
  return result;
}

DSPMV_INSTANTIATE(transposed_csr);
DSPMV_INSTANTIATE(oriented_csr);

}  // namespace dspmv
