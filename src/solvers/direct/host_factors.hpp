#pragma once

#include <functional>
#include <memory>

#include "dist/matrix/distributed_csr.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "dist/operator.hpp"
#include "solvers/direct/mumps.hpp"

namespace dspmv {

/// Whether this build has MUMPS.
bool has_direct_solver();

/// It is the same on all ranks.
struct FactorForecast {
  double bytes = 0;  ///< Of host memory, on the host where they are the largest part of the room.
  double room = 0;   ///< On that host, or for one rank if its own limits are tighter.
  double flops = 0;  ///< Infinite if there is no room even to order the matrix.

  [[nodiscard]] bool fits() const { return bytes <= room; }

  /// Whether a method that has others beside it should make so many `factorizations`. They may take a few minutes.
  [[nodiscard]] bool is_affordable(int ranks, int factorizations = 1) const {
    return factorizations * flops <= 3e12 * ranks;
  }
};

/// What is known of a matrix before it is brought to the hosts.
struct MatrixOutline {
  Index rows = 0;
  Count local_entries = 0;
  Count longest_row = 0;  ///< On this rank.
};

/// Collective.
template <Scalar T>
MatrixOutline outline_of(const DistributedCsr<T>& a) {
  const auto longest = [&] { return a.device().template kernels<T>().longest_row(a.local); };
  return {a.rows().total(), a.local.entries(), collectively(a.context->comm, longest)};
}

/// Collective. Shows `visit` each entry of this rank's rows that is not zero.
template <Scalar T>
void for_each_nonzero(const DistributedCsr<T>& a, const auto& visit) {
  a.context->synchronize();
  collectively(a.context->comm, [&] {
    const GlobalCsr<Wide<T>> rows = download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows});
    for_each_entry(a.rows().owned().begin, rows, [&](const Entry<Wide<T>>& entry) {
      if (entry.value != 0) visit(entry);
    });
  });
}

/// Sparse factors in double precision, spread over the hosts. The members that are not const are collective, but a rank
/// may destroy it at any time.
template <WideScalar V>
class HostFactors {
 public:
  /// Only orders the matrix and makes the forecast. It calls `fetch` if there is room for that.
  HostFactors(const Comm& comm, MatrixOutline outline, const std::function<MumpsMatrix<V>()>& fetch);

  [[nodiscard]] const FactorForecast& forecast() const { return forecast_; }

  /// Refuses factors that will not fit, as bad input. A singular matrix is no error: `solve` then solves the systems
  /// that have a solution, and gives a finite vector for the others.
  void factorize();

  /// The same with other values in the places of the entries, if the matrix `takes_new_values`.
  void factorize(std::span<const V> values);

  [[nodiscard]] const Pivots& pivots() const { return pivots_; }
  [[nodiscard]] Count bytes() const { return bytes_; }

  /// Takes and gives this rank's rows of a block.
  [[nodiscard]] std::vector<V> solve(std::vector<V> block, int width, bool transposes = false);

 private:
  Comm comm_;
  Index rows_;
  std::unique_ptr<Mumps<V>> mumps_;  ///< Null for a matrix without rows, or one that is too large to order.
  FactorForecast forecast_;
  bool is_factorized_ = false;
  Pivots pivots_;
  Count bytes_ = 0;
};

/// Collective. A product of an operator that works on the hosts, where `apply` takes and gives this rank's elements.
template <Scalar T>
void multiply_on_hosts(const Context& context, Block<const T> x, Block<T> y, Epilogue<T> epilogue, const auto& apply) {
  context.synchronize();
  const std::vector<T> b = collectively(context.comm, [&] { return download(*context.device, x.elements()); });
  const std::vector<Wide<T>> image =
      apply(collectively(context.comm, [&] { return std::vector<Wide<T>>(b.begin(), b.end()); }));
  collectively(context.comm, [&] {
    std::vector<T> result = epilogue.beta == 0 ? std::vector<T>(b.size()) : download(*context.device, y.elements());
    const auto [alpha, beta, gamma] = epilogue;
    for (std::size_t k = 0; k < result.size(); ++k) {
      result[k] = static_cast<T>(Wide<T>(alpha) * image[k]) + (beta * result[k]) + (gamma * b[k]);
    }
    context.device->transfer(y.data, result.data(), y.elements().bytes());
  });
}

}  // namespace dspmv
