#include "dist/matrix/move_rows.hpp"

#include "dist/spgemm/fetch.hpp"

namespace dspmv {
namespace {

template <Scalar T>
DeviceCsr<T> copy_of_rows(Device& device, const DeviceCsr<T>& a, Range rows) {
  const Range entries = a.entries_of(device, rows);
  return device.spilling_if(csr_bytes<T>(rows.size(), entries.size()) > device.room(), [&] {
    Buffer<Count> starts(device, rows.size() + 1);
    device.kernels<T>().csr().widen(Indices(a.starts.view().slice({rows.begin, rows.end + 1}), {-entries.begin}),
                                    starts.data());
    return DeviceCsr<T>(a.cols, std::move(starts), Buffer<LocalIndex>::copy_of(device, a.columns.view().slice(entries)),
                        Buffer<T>::copy_of(device, a.values.view().slice(entries)));
  });
}

}  // namespace

template <Scalar T>
DistributedCsr<T> with_rows_under(const Partition& owners, DistributedCsr<T> a) {
  if (owners == a.rows().partition()) return a;
  require_local_indices(owners, "rows");
  const Comm& comm = a.context->comm;
  const Layout rows(comm, owners);
  const Range own = a.rows().owned();
  const ColumnMap wanted = collectively(comm, [&] {
    std::vector<Index> lacking;
    for (Index row = rows.owned().begin; row < rows.owned().end; ++row) {
      if (!own.contains(row)) lacking.push_back(row);
    }
    return ColumnMap(own, std::move(lacking));
  });
  MappedRows<T> all = RowFetch<T>(a, wanted, usual_staging_bytes).rows(a.share());
  a.distribution = std::make_shared<Distribution>(rows, a.cols(), std::move(all.map));
  a.local = std::move(all.csr);
  collectively(comm, [&] {
    const Index first = rows.local_size() == 0 ? 0 : std::clamp<Index>(rows.owned().begin - own.begin, 0, own.size());
    a.local = copy_of_rows(a.device(), a.local, {first, first + rows.local_size()});
  });
  const Layout cols(comm, column_partition(owners, a.shape().cols));
  return with_columns_in(std::move(a), cols);
}

DSPMV_INSTANTIATE(with_rows_under);

}  // namespace dspmv
