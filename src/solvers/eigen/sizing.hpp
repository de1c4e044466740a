#pragma once

// How wide and how large a Krylov space is, and how often the host looks at it.

#include "core/text.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/krylov/krylov.hpp"

namespace dspmv {

/// The columns that a basis needs beyond the values sought, unless it spans the whole space.
inline constexpr int least_spare_columns = 3;

/// Collective. Blocks pay when several values are sought and there is room for them to grow.
template <Scalar T>
int choose_width(Operator<T>& a, Operator<T>* adjoint, const SpectrumOptions& options) {
  if (a.is_foreign()) return 1;
  const Count least = options.count + (6 * block_width);
  const Count basis = options.basis.value_or(2 * least);
  if (options.count < block_width || basis < least || a.domain().total() < basis + block_width) return 1;
  // Wider work vectors and halos will take a part of the room.
  return OperatorPair<T>(a, adjoint, 1).room_for_columns() < basis + least / 2 ? 1 : block_width;
}

/// Collective. The columns of the basis: as asked, or else about twice the values sought, and fewer if those do not
/// fit.
template <Scalar T>
int choose_capacity(const OperatorPair<T>& operators, const SpectrumOptions& options) {
  const Index n = operators.from(0).domain().total();
  const Count least = std::min<Count>(n, options.count + (least_spare_columns * operators.widest()));
  if (options.basis.value_or(least) < least) {
    throw SharedError(bad_input("--basis must be at least {} for {} values", least, options.count));
  }
  const Count room = operators.room_for_columns() - operators.widest();
  const Count ample = (2 * Count{options.count}) + (operators.widest() == 1 ? 28 : 12 * block_width);
  const Count capacity = std::min<Count>(n, options.basis.value_or(std::max(least, std::min(ample, room))));
  if (capacity <= room) return static_cast<int>(capacity);
  const bool fits_in_parts = capacity + operators.widest() <= operators.columns_in_memory();
  const char* more = fits_in_parts ? "ranks, which may share a device" : "GPUs";
  throw SharedError(failure("a basis of {} vectors does not fit: the ranks have room for {}; use more {}, {}", capacity,
                            with_commas(std::max<Count>(0, room)), more,
                            options.basis ? "or a lower --basis" : "--precision f32 or a lower -k"));
}

template <Scalar T>
double column_bytes(const OperatorPair<T>& operators) {
  return static_cast<double>(operators.from(0).domain().total()) * sizeof(T);
}

/// The bytes that the devices move for a product with so many vectors.
template <Scalar T>
double product_bytes(const OperatorPair<T>& operators, int width) {
  return static_cast<double>(operators.from(0).bytes()) + (3 * width * column_bytes(operators));
}

/// The degree of a filter whose products move as many bytes as the orthogonalisation against a full basis.
template <Scalar T>
int balanced_degree(const OperatorPair<T>& operators, int capacity) {
  if (operators.from(0).is_foreign()) return 1;  // its cost is unknown
  const double products = 2 * capacity * column_bytes(operators) / product_bytes(operators, operators.widest());
  return static_cast<int>(std::lround(products));
}

/// So many that the host's look, whose cost grows with the cube of the size, is a small part of the time. Both are
/// counted in bytes that the device moves, since a clock would make reruns differ.
template <Scalar T>
int steps_before_a_look(const OperatorPair<T>& operators, const KrylovState<T>& space) {
  const double step_bytes = (space.filter.degree() * product_bytes(operators, space.width)) +
                            (2 * (space.locked + space.size) * column_bytes(operators));
  const double look_on_a_gpu = 1e9 + (3e4 * real_products<T> * operators.count() * std::pow(space.size, 3));
  const double look_bytes = look_on_a_gpu / (operators.context().device->is_host() ? 100 : 1);
  return static_cast<int>(
      std::clamp<double>(look_bytes * operators.context().comm.size() / step_bytes, 1, space.capacity));
}

}  // namespace dspmv
