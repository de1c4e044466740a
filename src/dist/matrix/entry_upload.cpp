#include "dist/matrix/entry_upload.hpp"

#include "device/csr/transpose.hpp"
#include "dist/matrix/move_rows.hpp"

namespace dspmv {
namespace {

/// A stable sort by column and then one by row leave the repeats side by side, in their order.
DeviceCsr<double> sorted(Device& device, DeviceCoo<double> a, Repeats repeats) {
  DeviceCsr<double> rows = transpose_block(device, to_csr<double>(device, {a.shape.transposed(), std::move(a.columns),
                                                                           std::move(a.rows), std::move(a.values)}));
  CsrKernels<double>& kernels = device.kernels<double>().csr();
  return kernels.has_ascending_rows(rows) ? std::move(rows) : kernels.merge_repeats(rows, repeats);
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
  return with_rows_under(exact, std::move(a));
}

}  // namespace dspmv
