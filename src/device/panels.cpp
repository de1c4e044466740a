#include "device/panels.hpp"

#include <bitset>

namespace dspmv {
namespace {

constexpr Count panel_bytes = Count{16} << 20U;  // of x
constexpr Count least_entries_in_a_row = 4;      // of a panel, or else its pass over y costs more than it saves

/// Whether a few neighbouring rows, here and there, reach most parts of the columns.
template <Scalar T>
bool is_scattered(Device& device, const DeviceCsr<T>& a) {
  constexpr Count stretches = 16;
  constexpr Count sampled_entries = 1024;
  constexpr Count parts = 64;
  Count reached = 0;
  for (Count sample = 0; sample < stretches; ++sample) {
    Range stretch = Share{sample, stretches}.of(a.entries());
    stretch.end = std::min(stretch.end, stretch.begin + sampled_entries);
    std::bitset<parts> seen;
    for (const LocalIndex column : download(device, a.columns.view().slice(stretch))) seen.set(column * parts / a.cols);
    reached += static_cast<Count>(seen.count());
  }
  return 4 * reached > stretches * parts;
}

}  // namespace

template <Scalar T>
std::vector<Range> panels_of_transpose(Device& device, const DeviceCsr<T>& a) {
  constexpr Count alignment = 32;
  const Count affordable = a.entries() / (least_entries_in_a_row * std::max<Index>(1, a.cols));
  const Count count = std::min(ceil_div(Count{a.rows} * size_of<T>, panel_bytes), affordable);
  if (count < 2 || Count{a.rows} < 2 * Count{a.cols} || !is_scattered(device, a)) return {{0, a.rows}};
  const Count size = ceil_div(Count{a.rows}, count * alignment) * alignment;
  std::vector<Range> panels;
  for (Index first = 0; first < Count{a.rows}; first += size) {
    panels.push_back({first, std::min(Count{a.rows}, first + size)});
  }
  return panels;
}

DSPMV_INSTANTIATE(panels_of_transpose);

}  // namespace dspmv
