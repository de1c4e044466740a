#include "dist/spgemm/fetch.hpp"

namespace dspmv {
namespace {

/// On the host if the device lacks the room.
template <typename Item>
Buffer<Item> operand_array(Device& device, Count size) {
  return device.spilling_if(size * size_of<Item> > device.room(), [&] { return Buffer<Item>(device, size); });
}

}  // namespace

template <Scalar T>
RowFetch<T>::RowFetch(const DistributedCsr<T>& b, const ColumnMap& wanted, Count staging_bytes)
    : ghosts_below_(wanted.owned_locally().begin) {
  const Comm& comm = b.context->comm;
  const HaloPlan halo = plan_halo(comm, b.rows().partition(), wanted.ghosts());
  std::vector<Count> starts{0};
  collectively(comm, [&] {
    if (halo.shared.empty()) return;
    shared_rows_ = {b.device(), halo.shared};
    shared_starts_ = b.kernels().starts_of_selection(b.local.view(), shared_rows_.view());
    starts = download(b.device(), shared_starts_.view());
  });
  ghost_starts_ = starts_of(comm.exchange<Count>(lengths_of(starts), counts_by_rank(comm, halo.shared_ranges)).items);
  exchange_ = std::make_unique<EntryExchange>(*b.context, *b.context->transport, halo.shared_ranges, starts,
                                              halo.ghost_ranges, ghost_starts_, staging_bytes);
}

template <Scalar T>
Buffer<Count> RowFetch<T>::joined_starts(const DistributedCsr<T>& b) const {
  Device& device = b.device();
  Buffer<Count> starts(device, std::ssize(ghost_starts_) + b.local.rows);
  std::vector<Count> above(ghost_starts_.begin() + ghosts_below_ + 1, ghost_starts_.end());
  for (Count& start : above) start += b.local.entries();
  device.transfer(starts.data(), ghost_starts_.data(), ghosts_below_ * size_of<Count>);
  b.kernels().widen(Indices(b.local.starts.view(), {entries_below()}), starts.data() + ghosts_below_);
  device.transfer(starts.data() + starts.size() - above.size(), above.data(), std::ssize(above) * size_of<Count>);
  return starts;
}

template <Scalar T>
MappedRows<T> RowFetch<T>::rows(DistributedCsr<T> b) const {
  const Comm& comm = b.context->comm;
  Device& device = b.device();
  CsrKernels<T>& kernels = b.kernels();
  const DeviceColumnMap own_map = collectively(comm, [&] { return DeviceColumnMap(device, b.map()); });
  Buffer<Index> arrived = collectively(comm, [&] { return operand_array<Index>(device, received()); });
  exchange_->carry<Index>(
      [&](Range entries, Index* columns) {
        kernels.pack(b.local.view(), own_map.view(), shared(), entries, columns, nullptr);
      },
      [&](Count entry) { return arrived.data() + entry; });

  MappedRows<T> rows = collectively(comm, [&]() -> MappedRows<T> {
    if (ghost_starts_.size() == 1) return {b.map(), b.local.share()};
    std::vector<Index> ghosts;
    std::ranges::set_union(b.map().ghosts(), kernels.ghosts_among(Indices(arrived.view()), b.map().owned()),
                           std::back_inserter(ghosts));
    ColumnMap map(b.map().owned(), std::move(ghosts));
    const DeviceColumnMap to(device, map);
    Buffer<LocalIndex> columns = operand_array<LocalIndex>(device, received() + b.local.entries());
    const Count below = entries_below();
    kernels.renumber(Indices(arrived.view().slice({0, below})), to.view(), columns.data());
    kernels.renumber(Indices(b.local.columns.view(), own_map.view()), to.view(), columns.data() + below);
    kernels.renumber(Indices(arrived.view().slice({below, received()})), to.view(),
                     columns.data() + below + b.local.entries());
    arrived = {};
    DeviceCsr<T> csr(map.size(), joined_starts(b), std::move(columns), {});
    return {std::move(map), std::move(csr)};
  });
  b.local.columns = {};
  rows.csr.values = values(b);
  return rows;
}

template <Scalar T>
Buffer<T> RowFetch<T>::values(const DistributedCsr<T>& b) const {
  const Buffer<T>& own = b.local.values;
  Buffer<T> joined = collectively(b.context->comm, [&] {
    if (received() == 0) return own.share();
    Buffer<T> values = operand_array<T>(b.device(), received() + own.size());
    b.device().copy(values.data() + entries_below(), own.data(), own.bytes());
    return values;
  });
  exchange_->carry<T>(
      [&](Range entries, T* values) { b.kernels().pack(b.local.view(), {}, shared(), entries, nullptr, values); },
      [&](Count entry) { return joined.data() + entry + (entry < entries_below() ? 0 : own.size()); });
  return joined;
}

DSPMV_INSTANTIATE_CLASS(RowFetch);

}  // namespace dspmv
