#include "device/csr/transpose.hpp"

#include "device/cpu/backend.hpp"
#include "device/kernels.hpp"

namespace dspmv {
namespace {

/// `gpu` is whichever of the two devices is not the host.
template <typename T>
Buffer<T> moved_to(Device& target, Device& gpu, Buffer<T> source) {
  Buffer<T> moved(target, source.size());
  gpu.transfer(moved.data(), source.data(), source.bytes());
  return moved;
}

template <Scalar T>
bool has_room_to_sort(const Device& device, Count rows, Count entries, Count copies) {
  return copies * csr_bytes<T>(rows, entries) <= device.room();
}

}  // namespace

template <Scalar T>
DeviceCsr<T> to_csr(Device& device, DeviceCoo<T> a) {
  const bool fits = a.values.is_exclusive() && has_room_to_sort<T>(device, a.shape.rows, a.values.size(), 4);
  if (fits || !device.can_spill()) return device.kernels<T>().compress(std::move(a));
  const std::unique_ptr<Device> host = cpu::open_device(0);
  DeviceCsr<T> sorted = host->kernels<T>().compress({a.shape, moved_to(*host, device, std::move(a.rows)),
                                                     moved_to(*host, device, std::move(a.columns)),
                                                     moved_to(*host, device, std::move(a.values))});
  return device.spilling_if(sorted.bytes() > device.room(), [&] {
    return DeviceCsr<T>(sorted.cols, moved_to(device, device, std::move(sorted.starts)),
                        moved_to(device, device, std::move(sorted.columns)),
                        moved_to(device, device, std::move(sorted.values)));
  });
}

template <Scalar T>
DeviceCsr<T> transpose_block(Device& device, DeviceCsr<T> a) {
  const bool is_tight = !has_room_to_sort<T>(device, a.cols, a.entries(), 2);
  return to_csr(device, device.spilling_if(is_tight, [&] {
    Buffer<LocalIndex> rows = device.kernels<T>().csr().row_numbers(a.view(), {0, a.entries()});
    a.starts = {};
    return DeviceCoo<T>{
        {a.cols, a.rows}, std::move(a.columns).exclusive(), std::move(rows), std::move(a.values).exclusive()};
  }));
}

template <Scalar T>
DeviceCsr<T> transpose_rows(Device& device, const DeviceCsr<T>& a, Range rows) {
  const Range entries = a.entries_of(device, rows);
  return to_csr(device, device.spilling_if(!has_room_to_sort<T>(device, a.cols, entries.size(), 2), [&] {
    return DeviceCoo<T>{{a.cols, rows.size()},
                        Buffer<LocalIndex>::copy_of(device, a.columns.view().slice(entries)),
                        device.kernels<T>().csr().row_numbers(a.view().slice(rows), entries),
                        Buffer<T>::copy_of(device, a.values.view().slice(entries))};
  }));
}

template <Scalar T>
DeviceCsr<T> conjugated(Device& device, DeviceCsr<T> a) {
  if (!is_complex<T>) return a;
  a.values = device.spilling_if(2 * a.values.bytes() > device.room(), [&] { return std::move(a.values).exclusive(); });
  device.kernels<T>().csr().conjugate(a.values.view());
  return a;
}

/// Transposing twice is a stable sort. It takes some rows at a time, and enough of them to outweigh the columns'
/// starts.
template <Scalar T>
DeviceCsr<T> canonical(Device& device, DeviceCsr<T> a, Repeats repeats) {
  CsrKernels<T>& kernels = device.kernels<T>().csr();
  if (kernels.has_ascending_rows(a)) return a;
  const Count affordable = std::clamp(device.room() / (8 * entry_bytes<T>), cached_entries, Count{1} << 24U);
  const std::vector<Count> starts = download(device, a.starts.view());
  for (const Range rows : cut_into_blocks(starts, std::max<Count>(affordable, a.cols))) {
    const DeviceCsr<T> sorted = transpose_block(device, transpose_rows(device, a, rows));
    device.copy(a.columns.data() + starts[rows.begin], sorted.columns.data(), sorted.columns.bytes());
    device.copy(a.values.data() + starts[rows.begin], sorted.values.data(), sorted.values.bytes());
  }
  if (kernels.has_ascending_rows(a)) return a;
  return device.spilling_if(2 * a.bytes() > device.room(), [&] { return kernels.merge_repeats(a, repeats); });
}

DSPMV_INSTANTIATE(canonical);
DSPMV_INSTANTIATE(conjugated);
DSPMV_INSTANTIATE(to_csr);
DSPMV_INSTANTIATE(transpose_block);
DSPMV_INSTANTIATE(transpose_rows);

}  // namespace dspmv
