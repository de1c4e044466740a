#include "dist/matrix/entry_upload.hpp"

#include "device/csr/transpose.hpp"
#include "dist/spgemm/fetch.hpp"

namespace dspmv {
namespace {

/// A stable sort by column and then one by row leave the repeats side by side, in their order.
DeviceCsr<double> sorted(Device& device, DeviceCoo<double> a, Repeats repeats) {
  DeviceCsr<double> rows = transpose_block(device, to_csr<double>(device, {a.shape.transposed(), std::move(a.columns),
                                                                           std::move(a.rows), std::move(a.values)}));
  CsrKernels<double>& kernels = device.kernels<double>().csr();
  return kernels.has_ascending_rows(rows) ? std::move(rows) : kernels.merge_repeats(rows, repeats);
}

/// Collective. Each rank fetches the rows that it lacks, and drops those that it is to lose.
DistributedCsr<double> with_rows_under(const Partition& owners, DistributedCsr<double> a) {
  const Context& context = *a.context;
  Device& device = a.device();
  const Layout rows(context.comm, owners);
  const Range own = a.rows().owned();
  const ColumnMap wanted = collectively(context.comm, [&] {
    std::vector<Index> lacking;
    for (Index row = rows.owned().begin; row < rows.owned().end; ++row) {
      if (!own.contains(row)) lacking.push_back(row);
    }
    return ColumnMap(own, std::move(lacking));
  });
  MappedRows<double> all = RowFetch<double>(a, wanted, usual_staging_bytes).rows(a);
  a.distribution = std::make_shared<Distribution>(rows, a.cols(), all.map);
  collectively(context.comm, [&] {
    const Index first = rows.local_size() == 0 ? 0 : std::clamp<Index>(rows.owned().begin - own.begin, 0, own.size());
    const Range entries = all.csr.entries_of(device, {first, first + rows.local_size()});
    Buffer<Count> starts(device, rows.local_size() + 1);
    a.kernels().widen(Indices(all.csr.starts.view().slice({first, first + starts.size()}), {-entries.begin}),
                      starts.data());
    a.local = {all.csr.cols, std::move(starts),
               Buffer<LocalIndex>::copy_of(device, all.csr.columns.view().slice(entries)),
               Buffer<double>::copy_of(device, all.csr.values.view().slice(entries))};
  });
  return with_columns_in(a, {context.comm, column_partition(owners, a.shape().cols)});
}

}  // namespace

bool EntryUpload::has_room(const Context& context, Shape shape, double entries) {
  constexpr double sorting_bytes = 80;  // for each entry
  const double bytes = (sorting_bytes * entries) + (16 * (static_cast<double>(shape.rows) / context.comm.size())) +
                       (16 * static_cast<double>(shape.cols));
  const bool fits = shape.cols <= most_local_indices && bytes <= static_cast<double>(context.device->room());
  return context.comm.sum(fits ? 0 : 1) == 0;
}

EntryUpload::EntryUpload(const Context& context, Partition rows, Index cols, Count most_entries)
    : context_(context), rows_(context.comm, std::move(rows)) {
  require_local_indices(rows_.partition(), "rows");
  Device& device = *context.device;
  collectively(context.comm, [&] {
    entries_ = {{rows_.local_size(), cols}, {device, most_entries}, {device, most_entries}, {device, most_entries}};
    device.synchronize();
  });
}

DistributedCsr<double> EntryUpload::finish(Repeats repeats, Balance balance) && {
  const Comm& comm = context_.comm;
  Device& device = *context_.device;
  DistributedCsr<double> a = collectively(comm, [&] {
    channels_.finish();
    entries_.rows.truncate(added_);
    entries_.columns.truncate(added_);
    entries_.values.truncate(added_);
    const Layout cols(comm, column_partition(rows_.partition(), entries_.shape.cols));
    ColumnMap map = number_columns<double>(device, Indices(entries_.columns.view()), cols, entries_.columns.data());
    entries_.shape.cols = map.size();
    return DistributedCsr<double>{&context_, std::make_shared<Distribution>(rows_, cols, std::move(map)),
                                  sorted(device, std::move(entries_), repeats)};
  });
  if (balance == Balance::rows || comm.size() == 1) return a;

  // Only now are repeats merged and rows counted, so only now can the cuts be exact.
  const Partition exact =
      Partition::by_entries(comm, collectively(comm, [&] { return download(device, a.local.starts.view()); }));
  require_local_indices(exact, "rows");
  return with_rows_under(exact, std::move(a));
}

}  // namespace dspmv
