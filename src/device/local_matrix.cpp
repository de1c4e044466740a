#include "device/local_matrix.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/ell.hpp"
#include "device/kernels.hpp"

namespace dspmv {
namespace {

void require_room(const Device& device, Format format, double bytes, Count longest_row) {
  if (bytes <= static_cast<double>(device.room())) return;
  throw bad_input(
      "--format {} would need {} on one rank, which has room for {}: it pads rows, and the longest has {} entries. "
      "Use --format auto or csr",
      name_of(format), byte_size(bytes), byte_size(static_cast<double>(std::max<Count>(0, device.room()))),
      with_commas(longest_row));
}

/// A slice is walked by one warp, so the longest must not outlast an even share of the rest.
bool slices_are_balanced(Count longest_row, Count entries) {
  constexpr Count always_short = 128;
  constexpr Count lanes_of_a_gpu = Count{1} << 18U;
  return longest_row <= std::max(always_short, entries / lanes_of_a_gpu);
}

/// The choice follows from the matrix alone, never from a timing, so that a rerun adds in the same order.
/// ELL is never chosen, since sliced ELL pads no more than it does.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_best(Device& device, DeviceCsr<T> a) {
  Kernels<T>& kernels = device.kernels<T>();
  if (slices_are_balanced(kernels.longest_row(a), a.entries())) {
    sell::Plan<T> plan = kernels.plan_sell(a);
    // Its simpler kernel is worth a tenth more bytes. Padding costs time even where it is coded in few bytes.
    const bool is_small = plan.bytes() * 10 <= a.entries() * entry_bytes<T> * 11;
    const bool is_mostly_entries = plan.slots() <= 2 * a.entries();
    if (is_small && is_mostly_entries && plan.bytes() <= device.room()) return kernels.make_sell(a, std::move(plan));
  }
  return kernels.make_csr(std::move(a));
}

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_local_matrix(Device& device, DeviceCsr<T> a, Format format) {
  Kernels<T>& kernels = device.kernels<T>();
  switch (format) {
    case Format::automatic:
      return make_best(device, std::move(a));
    case Format::csr:
      return kernels.make_csr(std::move(a));
    case Format::ell: {
      const Count width = kernels.longest_row(a);
      require_room(device, format, static_cast<double>(width * ell::stride_for(a.rows)) * entry_bytes<T>, width);
      return kernels.make_ell(a, width);
    }
    case Format::sell: {
      sell::Plan<T> plan = kernels.plan_sell(a);
      require_room(device, format, static_cast<double>(plan.bytes()), kernels.longest_row(a));
      return kernels.make_sell(a, std::move(plan));
    }
    default:
      return kernels.make_cusparse(std::move(a), format);
  }
}

template std::unique_ptr<LocalMatrix<float>> make_local_matrix(Device&, DeviceCsr<float>, Format);
template std::unique_ptr<LocalMatrix<double>> make_local_matrix(Device&, DeviceCsr<double>, Format);

}  // namespace dspmv
