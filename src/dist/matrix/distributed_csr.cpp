#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {
namespace {

template <Scalar T, typename Element>
bool have_same_bits(CsrKernels<T>& kernels, const Buffer<Element>& a, const Buffer<Element>& b) {
  const auto words = [](const Buffer<Element>& buffer) {
    return View<const std::uint32_t>{reinterpret_cast<const std::uint32_t*>(buffer.data()),
                                     buffer.bytes() / size_of<std::uint32_t>};
  };
  return a.data() == b.data() || kernels.are_equal(words(a), words(b));
}

/// Collective.
bool holds_everywhere(const Comm& comm, const std::function<bool()>& test) {
  return comm.sum(collectively(comm, test) ? 0 : 1) == 0;
}

}  // namespace

template <Scalar T>
DistributedCsr<T> upload(const Context& context, const LocalRows<T>& a, Lifetime lifetime) {
  return collectively(context.comm, [&] {
    Device& device = *context.device;
    const Count bytes = csr_bytes<T>(a.local.rows(), a.local.entries());
    return device.spilling_if(must_spill(device.room(), bytes, lifetime, a.distribution->map()),
                              [&] { return DistributedCsr<T>{&context, a.distribution, {device, a.local}}; });
  });
}

template <RealScalar T>
GlobalCsr download_rows(Device& device, const DeviceCsr<T>& a, const Distribution& distribution, Range rows) {
  GlobalCsr piece{distribution.shape().cols, download(device, a.starts.view().slice({rows.begin, rows.end + 1}))};
  const Range entries{piece.starts.front(), piece.starts.back()};
  for (Count& start : piece.starts) start -= entries.begin;
  if (entries.size() == 0) return piece;
  const std::vector<LocalIndex> columns = download(device, a.columns.view().slice(entries));
  piece.columns.assign(columns.begin(), columns.end());
  if (const ColumnMap& map = distribution.map(); !map.ghosts().empty() || map.owned().begin != 0) {
    for (Index& column : piece.columns) column = map.global(column);
  }
  const std::vector<T> values = download(device, a.values.view().slice(entries));
  piece.values.assign(values.begin(), values.end());
  return piece;
}

template <Scalar T>
std::pair<ColumnMap, Buffer<LocalIndex>> renumbered(Device& device, Indices columns, Range owned) {
  CsrKernels<T>& kernels = device.kernels<T>().csr();
  ColumnMap map(owned, kernels.ghosts_among(columns, owned));
  const DeviceColumnMap on_device(device, map);
  const bool spills = must_spill(device.room(), columns.size * entry_bytes<T>, Lifetime::consumed, map);
  Buffer<LocalIndex> local = device.spilling_if(spills, [&] { return Buffer<LocalIndex>(device, columns.size); });
  kernels.renumber(columns, on_device.view(), local.data());
  return {std::move(map), std::move(local)};
}

template <Scalar T>
DistributedCsr<T> with_columns_in(const DistributedCsr<T>& a, const Layout& cols) {
  return collectively(cols.comm(), [&]() -> DistributedCsr<T> {
    const Range owned = mappable_part(cols);
    if (a.map().owned() == owned && a.map().ghosts().empty()) {
      return {a.context, std::make_shared<Distribution>(a.rows(), cols, a.map()), a.local.share()};
    }
    const DeviceColumnMap old_map(a.device(), a.map());
    auto [map, columns] = renumbered<T>(a.device(), Indices(a.local.columns.view(), old_map.view()), owned);
    DeviceCsr<T> local(map.size(), a.local.starts.share(), std::move(columns), a.local.values.share());
    return {a.context, std::make_shared<Distribution>(a.rows(), cols, std::move(map)), std::move(local)};
  });
}

template <Scalar T>
Vector<T> diagonal_of(const DistributedCsr<T>& a) {
  Vector<T> diagonal(*a.context, a.rows());
  collectively(a.context->comm, [&] {
    const DeviceColumnMap map(a.device(), a.map());
    a.kernels().diagonal(a.local.view(), map.view(), a.rows().owned().begin, diagonal.view().data);
  });
  return diagonal;
}

template <Scalar T>
bool have_same_pattern(const DistributedCsr<T>& a, const DistributedCsr<T>& b) {
  return holds_everywhere(a.context->comm, [&] {
    return a.rows().partition() == b.rows().partition() && a.cols().partition() == b.cols().partition() &&
           a.map() == b.map() && have_same_bits(a.kernels(), a.local.starts, b.local.starts) &&
           have_same_bits(a.kernels(), a.local.columns, b.local.columns);
  });
}

template <Scalar T>
bool are_identical(const DistributedCsr<T>& a, const DistributedCsr<T>& b) {
  return have_same_pattern(a, b) &&
         holds_everywhere(a.context->comm, [&] { return have_same_bits(a.kernels(), a.local.values, b.local.values); });
}

DSPMV_INSTANTIATE(upload);
DSPMV_INSTANTIATE(download_rows);
DSPMV_INSTANTIATE(renumbered);
DSPMV_INSTANTIATE(with_columns_in);
DSPMV_INSTANTIATE(diagonal_of);
DSPMV_INSTANTIATE(have_same_pattern);
DSPMV_INSTANTIATE(are_identical);

}  // namespace dspmv
