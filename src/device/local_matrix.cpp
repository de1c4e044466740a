#include "device/local_matrix.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/csr/transpose.hpp"
#include "device/ell.hpp"
#include "device/format_pair.hpp"
#include "device/kernels.hpp"
#include "device/panels.hpp"
#include "device/sell/plan.hpp"

namespace dspmv {
namespace {

void require_room(const Device& device, Format format, double bytes, const std::string& why) {
  if (bytes <= static_cast<double>(device.room())) return;
  throw bad_input("--format {} would need {} on one rank, which has room for {}: {}. Use --format auto or csr",
                  name_of(format), byte_size(bytes), byte_size(static_cast<double>(std::max<Count>(0, device.room()))),
                  why);
}

/// Of the bytes of the CSR. Slices that are padded beyond it are slower.
constexpr double most_padded_size = 1.2;

/// A stencil if the matrix is one. Otherwise slices, unless they would leave the device idle, would not fit beside the
/// CSR, or would exceed `most_size` times its bytes. ELL is never chosen, since slices pad no more than it does.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_best_plain(Device& device, DeviceCsr<T> a, double most_size = most_padded_size) {
  Kernels<T>& kernels = device.kernels<T>();
  if (std::unique_ptr<LocalMatrix<T>> stencil = kernels.make_stencil(a)) return stencil;
  if (a.entries() > 0 && !kernels.is_small_for_slices(a) &&
      sell::planning_bytes(a.rows, a.entries()) <= device.room()) {
    sell::Plan<T> plan = kernels.plan_sell(a);
    const bool is_small = static_cast<double>(plan.bytes()) <= most_size * static_cast<double>(a.bytes());
    const bool fits = plan.bytes() <= device.room() && plan.largest_array() <= device.largest_array();
    if (is_small && plan.is_addressable() && fits) {
      return kernels.make_sell(a, std::move(plan));
    }
  }
  return kernels.make_csr(std::move(a));
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_best_transposed(Device& device, DeviceCsr<T> a) {
  const std::vector<Range> cuts = panels_of_transpose(device, a);
  if (cuts.size() == 1) return make_best_plain(device, transpose_block(device, std::move(a)));
  auto panels = std::make_unique<Panels<T>>();
  for (const Range& rows : cuts) panels->append(rows, make_best_plain(device, transpose_rows(device, a, rows)));
  return panels;
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_best(Device& device, DeviceCsr<T> a, Orientation orientation) {
  const auto for_any_width = [&device, orientation](DeviceCsr<T> rows) {
    return orientation == Orientation::plain ? make_best_plain(device, std::move(rows))
                                             : make_best_transposed(device, std::move(rows));
  };
  std::unique_ptr<LocalMatrix<T>> sweep = device.kernels<T>().make_sweep(a, orientation);
  if (!sweep) return for_any_width(std::move(a));
  return std::make_unique<FormatPair<T>>(std::move(sweep), std::move(a), for_any_width);
}

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_local_matrix(Device& device, DeviceCsr<T> a, Format format,
                                                  Orientation orientation) {
  if (orientation == Orientation::adjoint) a = conjugated(device, std::move(a));
  if (format == Format::automatic) return make_best(device, std::move(a), orientation);
  if (orientation != Orientation::plain) a = transpose_block(device, std::move(a));
  Kernels<T>& kernels = device.kernels<T>();
  switch (format) {
    case Format::ell: {
      const Count width = kernels.longest_row(a);
      require_room(device, format, static_cast<double>(width * ell::stride_for(a.rows)) * entry_bytes<T>,
                   fmt::format("it pads rows, and the longest has {} entries", with_commas(width)));
      return kernels.make_ell(a, width);
    }
    case Format::sell: {
      sell::Plan<T> plan = kernels.plan_sell(a);
      require_room(device, format, static_cast<double>(plan.bytes()), "it is built beside the CSR");
      if (!plan.is_addressable()) {
        throw bad_input("--format sell holds at most 137 GB of indices on a rank; use --format auto");
      }
      return kernels.make_sell(a, std::move(plan));
    }
    case Format::automatic:
    case Format::csr:
      break;
  }
  return kernels.make_csr(std::move(a));
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_compact_matrix(Device& device, DeviceCsr<T> a) {
  return make_best_plain(device, std::move(a), 0.5);
}

DSPMV_INSTANTIATE(make_local_matrix);
DSPMV_INSTANTIATE(make_compact_matrix);

}  // namespace dspmv
