#pragma once

#include "core/text.hpp"
#include "solvers/sides.hpp"
#include "solvers/spectrum.hpp"

namespace dspmv {

/// The columns that a basis needs beyond the values sought, unless it spans the whole space.
inline constexpr int least_spare_columns = 3;

/// Collective. Blocks pay when several values are sought and there is room for them to grow.
template <Scalar T>
int choose_width(Operator<T>& a, Operator<T>* transposed, const SpectrumOptions& options) {
  const Count roomy = options.count + (6 * block_width);
  const Count for_work = (3 * block_width) + (3 * block_width * (a.context().comm.size() - 1));  // halos at their worst
  const Count room = Sides<T>(a, transposed, 1).room_for_columns() - std::min<Count>(for_work, roomy);
  const bool is_small = a.domain().total() < options.basis.value_or(2 * roomy) + block_width;
  return options.count < block_width || is_small || std::min<Count>(room, options.basis.value_or(roomy)) < roomy
             ? 1
             : block_width;
}

/// Collective. The columns of the basis: as asked, or else about twice the values sought, and fewer if those do not
/// fit.
template <Scalar T>
int choose_capacity(const Sides<T>& sides, const SpectrumOptions& options) {
  const Index n = sides.from(0).domain().total();
  const Count least = std::min<Count>(n, options.count + least_spare_columns);
  if (options.basis.value_or(least) < least) {
    throw SharedError(bad_input("--basis must be at least {} for {} values", least, options.count));
  }
  const Count room = sides.room_for_columns() - sides.widest();
  const Count ample = (2 * Count{options.count}) + (sides.widest() == 1 ? 28 : 12 * block_width);
  const Count capacity = std::min<Count>(n, options.basis.value_or(std::max(least, std::min(ample, room))));
  if (capacity <= room) return static_cast<int>(capacity);
  throw SharedError(failure("a basis of {} vectors does not fit: the ranks have room for {}; use more GPUs, {}",
                            capacity, with_commas(std::max<Count>(0, room)),
                            options.basis ? "or a lower --basis" : "--precision f32 or a lower -k"));
}

}  // namespace dspmv
