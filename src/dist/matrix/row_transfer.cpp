#include "dist/matrix/row_transfer.hpp"

#include "core/meter.hpp"
#include "core/vectorized.hpp"

namespace dspmv {
namespace {

/// As they are if the file holds float32 values or small integers.
bool are_floats(std::span<const double> values) {
  constexpr std::size_t step = 256;
  for (std::size_t first = 0; first < values.size(); first += step) {
    std::uint64_t changes = 0;
    for (const double value : values.subspan(first, std::min(step, values.size() - first))) {
      changes |= std::bit_cast<std::uint64_t>(value) ^ std::bit_cast<std::uint64_t>(double{static_cast<float>(value)});
    }
    if (changes != 0) return false;
  }
  return true;
}

template <RealScalar T>
void upload_values(Channel& channel, T* to, std::span<const double> values) {
  const auto value = [values](Count k) { return values[k]; };
  if (!is_single_precision<T> && are_floats(values)) return channel.upload<float>(to, std::ssize(values), value);
  channel.upload(to, std::ssize(values), value);
}

}  // namespace

template <Scalar T>
RowUpload<T>::RowUpload(const Context& context, Layout rows, Layout cols, Count entries, Lifetime lifetime)
    : context_(context), rows_(std::move(rows)), cols_(std::move(cols)) {
  require_local_indices(rows_.partition(), "rows");
  Device& device = *context.device;
  const bool spills = must_spill(device.room(), csr_bytes<T>(rows_.local_size(), entries), lifetime,
                                 mappable_part(cols_).size() < cols_.total());
  collectively(context.comm, [&] {
    device.spilling_if(spills, [&] {
      starts_ = {device, rows_.local_size() + 1};
      columns_ = {device, entries};
      values_ = {device, entries};
    });
    const Count wide = is_wide() ? entries : 0;
    device.spilling_if(wide * size_of<Index> > device.room(), [&] { wide_columns_ = {device, wide}; });
    device.clear(starts_.data(), sizeof(Count));
    device.synchronize();
  });
}

template <Scalar T>
void RowUpload<T>::add_starts(std::span<const Count> starts, Index first_row, Count first_entry) {
  const auto end_of = [starts, shift = first_entry - starts.front()](Count row) { return starts[row + 1] + shift; };
  vectorized([&] { channels_.mine().upload(starts_.data() + first_row + 1, std::ssize(starts) - 1, end_of); });
}

template <Scalar T>
void RowUpload<T>::add(const GlobalCsr<Wide<T>>& block, Range part, Index first_row, Count first_entry) {
  Channel& channel = channels_.mine();
  const Range entries = block.entries_of(part);
  add_starts(std::span(block.starts).subspan(part.begin, part.size() + 1), first_row, first_entry);
  const auto column_of = [columns = block.columns.data() + entries.begin](Count k) { return columns[k]; };
  vectorized([&] {
    is_wide() ? channel.upload(wide_columns_.data() + first_entry, entries.size(), column_of)
              : channel.upload(columns_.data() + first_entry, entries.size(), column_of);
    upload_values(channel, parts_from(first_entry),
                  parts_of(std::span(block.values).subspan(entries.begin, entries.size())));
  });
}

template <Scalar T>
bool RowUpload<T>::has_valid_entries() {
  channels_.finish();
  CsrKernels<T>& kernels = context_.device->kernels<T>().csr();
  return !kernels.find_outside(Indices(columns_.view()), {0, cols_.total()}) &&
         !kernels.find_non_finite(values_.view());
}

template <Scalar T>
DistributedCsr<T> RowUpload<T>::finish(Count entries) && {
  return collectively(context_.comm, [&] {
    channels_.finish();
    columns_.truncate(entries);
    values_.truncate(entries);
    const Indices global = is_wide() ? Indices(wide_columns_.view().slice({0, entries})) : Indices(columns_.view());
    ColumnMap map = number_columns<T>(*context_.device, global, cols_, columns_.data());
    DeviceCsr<T> local(map.size(), std::move(starts_), std::move(columns_), std::move(values_));
    return DistributedCsr<T>{&context_, std::make_shared<Distribution>(rows_, cols_, std::move(map)), std::move(local)};
  });
}

template <Scalar T>
DistributedCsr<T> upload_rows(const Context& context, const GlobalCsr<Wide<T>>& a, const Layout& rows,
                              const Layout& cols, Lifetime lifetime) {
  RowUpload<T> upload(context, rows, cols, a.entries(), lifetime);
  collectively(context.comm, [&] {
    const std::vector<Range> blocks = cut_into_tasks(a.starts);
    Meter meter(static_cast<double>(blocks.size()));
    parallel_for(std::ssize(blocks), [&](const Task& task) {
      const Range block = blocks[task.index];
      upload.add(a, block, block.begin, a.starts[block.begin]);
      meter.advance(1);
    });
  });
  return std::move(upload).finish(a.entries());
}

template <Scalar T>
GlobalCsr<Wide<T>>& RowDownload<T>::fetch(const DeviceCsr<T>& a, const Distribution& distribution, Range rows) {
  piece_.cols = distribution.shape().cols;
  piece_.starts.resize(rows.size() + 1);
  channels_.mine().download(a.starts.data() + rows.begin, std::span(piece_.starts));
  const Count origin = piece_.starts.front();
  for (Count& start : piece_.starts) start -= origin;
  piece_.columns.resize(piece_.entries());
  piece_.values.resize(piece_.entries());

  const ColumnMap& map = distribution.map();
  parallel_ranges(piece_.entries(), [&](Range part) {
    const std::span columns = std::span(piece_.columns).subspan(part.begin, part.size());
    Channel& channel = channels_.mine();
    vectorized([&] { channel.download(a.columns.data() + origin + part.begin, columns); });
    channel.download(a.values.data() + origin + part.begin, std::span(piece_.values).subspan(part.begin, part.size()));
    if (map.ghosts().empty() && map.owned().begin == 0) return;
    for (Index& column : columns) column = map.global(column);
  });
  return piece_;
}

DSPMV_INSTANTIATE_CLASS(RowUpload);
DSPMV_INSTANTIATE_CLASS(RowDownload);
DSPMV_INSTANTIATE(upload_rows);

}  // namespace dspmv
