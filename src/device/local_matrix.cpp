#include "device/local_matrix.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/ell.hpp"
#include "device/kernels.hpp"
#include "device/sell/plan.hpp"

namespace dspmv {
namespace {

void require_room(const Device& device, Format format, double bytes, const std::string& why) {
  if (bytes <= static_cast<double>(device.room())) return;
  throw bad_input("--format {} would need {} on one rank, which has room for {}: {}. Use --format auto or csr",
                  name_of(format), byte_size(bytes), byte_size(static_cast<double>(std::max<Count>(0, device.room()))),
                  why);
}

/// Slices, unless they would not fit beside the CSR, or would be padded so much that it is faster.
/// ELL is never chosen, since slices pad no more than it does.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_best(Device& device, DeviceCsr<T> a) {
  Kernels<T>& kernels = device.kernels<T>();
  if (a.entries() > 0 && sell::planning_bytes(a.rows, a.entries()) <= device.room()) {
    sell::Plan plan = kernels.plan_sell(a);
    const bool is_small = 5 * plan.bytes<T>() <= 6 * a.bytes();
    if (is_small && plan.is_addressable() && plan.bytes<T>() <= device.room()) {
      return kernels.make_sell(a, std::move(plan));
    }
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
      require_room(device, format, static_cast<double>(width * ell::stride_for(a.rows)) * entry_bytes<T>,
                   fmt::format("it pads rows, and the longest has {} entries", with_commas(width)));
      return kernels.make_ell(a, width);
    }
    case Format::sell: {
      sell::Plan plan = kernels.plan_sell(a);
      require_room(device, format, static_cast<double>(plan.bytes<T>()), "it is built beside the CSR");
      if (!plan.is_addressable()) {
        throw bad_input("--format sell holds at most 137 GB of indices on a rank; use --format auto");
      }
      return kernels.make_sell(a, std::move(plan));
    }
    default:
      return kernels.make_peer_matrix(std::move(a), format, false);
  }
}

DSPMV_INSTANTIATE(make_local_matrix);

}  // namespace dspmv
