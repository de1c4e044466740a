#pragma once

// Linear systems with a known solution, and a way to solve them. What takes a whole matrix is collective.

#include "problems/linear_system.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

/// With change(row, column, value) in each place.
template <WideScalar V>
GlobalCsr<V> changed(GlobalCsr<V> a, const auto& change) {
  auto value = a.values.begin();
  for (const Entry<V>& entry : entries_of(a)) *value++ = change(entry.row, entry.col, entry.value);
  return a;
}

/// The five-point Laplacian less `shift`. If V is complex, it is made Hermitian by a phase in each row and column.
template <WideScalar V = double>
GlobalCsr<V> grid_matrix(double shift = 0, const std::string& size = "17x13") {
  return changed(converted<V>(load("gen:poisson5:" + size)), [&](Index row, Index column, V value) -> V {
    const auto angle = static_cast<double>(row - column);
    return row == column ? value - shift : value * (is_complex<V> ? number<V>(std::cos(angle), std::sin(angle)) : 1);
  });
}

/// A size at which a solve's memory dwarfs the fixed buffers of the back end and the transport.
inline std::string grid_for_memory() {
  return context().backend == Backend::cuda ? "100x100x300" : "30x30x90";
}

/// S (D - W) S for the links W of a grid, of which 1 / S is the null vector.
inline GlobalCsr<double> singular_grid(const std::function<double(Index)>& scale) {
  const GlobalCsr<double> lattice = grid_matrix();
  return changed(lattice, [&](Index row, Index column, double value) {
    const auto neighbours = static_cast<double>(lattice.starts[row + 1] - lattice.starts[row] - 1);
    return (row == column ? neighbours : value) * (scale(row) * scale(column));
  });
}

template <Scalar T>
struct Solved {
  LinearResult result;
  std::vector<T> x;  ///< All of it, row by row.
};

template <Scalar T>
Vector<T> spread_as(const Layout& rows, const std::vector<T>& whole, int width = 1) {
  return {context(), rows, part_of(whole, {rows.owned().begin * width, rows.owned().end * width}), width};
}

/// The size of b gives its width. An empty `start` is zero.
template <Scalar T>
Solved<T> solved(LinearMap<T>& a, const std::vector<T>& b, const LinearRequest<T>& request = {},
                 std::vector<T> start = {}) {
  const auto width = static_cast<int>(b.empty() ? 1 : std::ssize(b) / a.rows().total());
  start.resize(b.size());
  Vector<T> x = spread_as(a.rows(), start, width);
  PhaseClock clock;
  LinearResult result = solve_linear_system(a, spread_as(a.rows(), b, width), x, request, clock);
  return {std::move(result), world().concatenate(x.local_part())};
}

template <Scalar T>
Solved<T> solved(const GlobalCsr<Wide<T>>& a, const std::vector<T>& b, const LinearRequest<T>& request = {},
                 std::vector<T> start = {}) {
  StoredMatrix<T> stored(on_devices<T>(a), Lifetime::kept);
  return solved<T>(stored, b, request, std::move(start));
}

/// Each part is uniform in [-1, 1).
template <Scalar T>
std::vector<T> planted_solution(Count size) {
  Random random(19);
  return uniform_vector<T>(size, random);
}

}  // namespace dspmv::test
