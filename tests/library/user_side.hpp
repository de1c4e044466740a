#pragma once

// What a user of the library has at hand, made from the matrices of the tests. T is a Number throughout.

#include "device/cpu/backend.hpp"
#include "dspmv/dspmv.hpp"
#include "library/numbers.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

template <Number T>
using WholeMatrix = GlobalCsr<Wide<library::ScalarOf<T>>>;

inline SessionOptions under_test() {
  return {context().backend, context().transport->name() == "nccl" ? Link::nccl : Link::mpi};
}

/// Where a user's arrays lie. With OpenCL the library takes only those of the host.
inline Device& users_device() {
  static const std::unique_ptr<Device> host = cpu::open_device(0);
  return context().backend == Backend::opencl ? *host : device();
}

/// Uneven, and with nothing on rank 1 of several.
inline Range share_of(Index total, const Comm& comm = world()) {
  const auto start = [&](Index rank) {
    if (rank == comm.size()) return total;
    return total * (rank == 2 ? 1 : rank) * (rank == 2 ? 1 : rank) / (Index{comm.size()} * comm.size());
  };
  return {start(comm.rank()), start(comm.rank() + 1)};
}

template <Number T, typename Integer = Index>
struct Arrays {
  explicit Arrays(const WholeMatrix<T>& whole, const Comm& comm = world()) {
    WholeMatrix<T> mine{whole.cols};
    append_rows(mine, whole, share_of(whole.rows(), comm));
    starts.assign(mine.starts.begin(), mine.starts.end());
    columns.assign(mine.columns.begin(), mine.columns.end());
    values = library::to_numbers<T>(mine.values);
  }

  std::vector<Integer> starts;
  std::vector<Integer> columns;
  std::vector<T> values;
};

template <Number T>
SparseMatrix<T> matrix_from(const Session& session, const WholeMatrix<T>& whole, std::optional<Count> local_cols = {}) {
  const Arrays<T> mine(whole);
  return {session, whole.cols, mine.starts, mine.columns, mine.values, local_cols};
}

template <Number T>
auto widened(const std::vector<T>& numbers) {
  using V = Wide<library::ScalarOf<T>>;
  std::vector<V> values(numbers.size());
  std::ranges::transform(numbers, values.begin(), [](T x) { return from_standard(x); });
  return values;
}

template <Number T>
WholeMatrix<T> whole_of(const SparseMatrix<T>& a) {
  const LocalCsr<T> mine = a.local_csr();
  return gathered<Wide<library::ScalarOf<T>>>(
      {Partition::of_sizes(world(), a.local_rows()), {a.cols(), mine.starts, mine.columns, widened(mine.values)}});
}

/// The matrix itself, or the same as products of the user's, in each kind of memory that the back end has.
template <Number T>
std::vector<LinearOperator<T>> guises_of(const Session& session, const SparseMatrix<T>& a, bool is_hermitian) {
  const auto forth = [a](std::span<const T> x, std::span<T> y) { a.multiply(x, y, {.beta = 1}); };
  const auto back = [a](std::span<const T> x, std::span<T> y) { a.multiply(x, y, {.adjoint = true}); };
  std::vector<LinearOperator<T>> guises{a};
  for (const Memory memory : {Memory::host, Memory::gpu}) {
    if (memory == Memory::gpu && !session.gpu()) continue;
    guises.push_back(is_hermitian ? LinearOperator<T>(session, a.local_rows(), forth, memory)
                                  : LinearOperator<T>(session, a.local_rows(), a.local_cols(), forth, back, memory));
  }
  return guises;
}

template <Number T>
inline constexpr double accuracy = by_precision<library::ScalarOf<T>>(2e-3, 1e-6);

}  // namespace dspmv::test
