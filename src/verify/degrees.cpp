#include "verify/degrees.hpp"

#include <mutex>

namespace dspmv {
namespace {

template <WideScalar V>
using Halves = std::vector<Entry<V>>;

/// Gives `take` the halves of the edges at those of the `vertices` whose places lie in `window`, from one thread at a
/// time. The row of each is that place.
template <Scalar T>
void scan_halves(const MatrixSource& source, const RowSelection& vertices, Range window, const auto& take) {
  using V = Wide<T>;
  std::mutex mutex;
  const auto visit = [&](const Task& /*task*/, Index first_row, const GlobalCsr<V>& block) {
    Halves<V> halves;
    const auto add = [&](Index vertex, Index neighbour, V value) {
      const std::optional<Count> place = vertices.place_of(vertex);
      if (place && window.contains(*place)) halves.push_back({*place, neighbour, 0.5 * rounded_like<T>(value)});
    };
    for_each_entry(first_row, block, [&](const Entry<V>& entry) {
      if (entry.row == entry.col) return;
      add(entry.row, entry.col, entry.value);
      add(entry.col, entry.row, conj(entry.value));
    });
    const std::scoped_lock lock(mutex);
    take(halves);
  };
  scan_unsorted<V>(source, visit, 0);
}

}  // namespace

template <Scalar T>
  requires is_complex<T>
std::vector<Extended> degrees_of_average(const MatrixSource& source, const RowSelection& vertices, Count held_entries) {
  using V = Wide<T>;
  std::vector<Count> lengths(vertices.size());
  scan_halves<T>(source, vertices, {0, vertices.size()}, [&](const Halves<V>& halves) {
    for (const Entry<V>& half : halves) ++lengths[half.row];
  });
  const std::vector<Count> starts = starts_of(lengths);

  std::vector<Extended> degrees(vertices.size());
  for (const Range window : cut_into_blocks(starts, held_entries)) {
    Halves<V> all;
    all.reserve(starts[window.end] - starts[window.begin]);
    scan_halves<T>(source, vertices, window,
                   [&](const Halves<V>& halves) { all.insert(all.end(), halves.begin(), halves.end()); });
    // The sum of two halves is the same in either order.
    for_each_entry(window.begin, assemble<V>(all, window, source.shape().cols, Repeats::sum),
                   [&](const Entry<V>& edge) { degrees[edge.row] += magnitude(extended(edge.value)); });
  }
  return degrees;
}

DSPMV_FUNCTION_FOR(Complex<float>, degrees_of_average)
DSPMV_FUNCTION_FOR(Complex<double>, degrees_of_average)

}  // namespace dspmv
