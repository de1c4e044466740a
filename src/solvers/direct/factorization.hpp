#pragma once

#include <memory>

#include "dist/matrix/distributed_csr.hpp"
#include "dist/operator.hpp"

namespace dspmv {

template <WideScalar V>
class Mumps;

/// Whether this build has MUMPS.
bool has_direct_solver();

/// It is the same on all ranks.
struct FactorForecast {
  double bytes = 0;  ///< Of host memory, on the host where they are the largest part of the room.
  double room = 0;   ///< On that host, or for one rank if its own limits are tighter.
  double flops = 0;  ///< Infinite if there is no room even to order the matrix.

  [[nodiscard]] bool fits() const { return bytes <= room; }
};

/// The inverse of a square matrix, from sparse factors in double precision that are spread over the hosts. A rank may
/// destroy it at any time.
template <Scalar T>
class Factorization final : public Operator<T> {
 public:
  /// Collective. Only orders the matrix and makes the forecast. It keeps nothing of `a` but a copy on the hosts.
  Factorization(const DistributedCsr<T>& a, bool is_hermitian);
  ~Factorization() override;

  [[nodiscard]] const FactorForecast& forecast() const { return forecast_; }

  /// Collective. Refuses factors that will not fit, as bad input. A singular matrix is no error: a product then solves
  /// the systems that have a solution, and gives a finite vector for the others.
  void factorize();

  /// After `factorize`. Rounding can hide some of a singular matrix's.
  [[nodiscard]] Count null_pivots() const { return null_pivots_; }

  /// It waits for the host, though it takes blocks of any width.
  [[nodiscard]] bool is_foreign() const override { return true; }
  [[nodiscard]] Count bytes() const override { return bytes_; }
  void reserve(int /*width*/) override {}

  /// Collective. It factorises first, if that has not been done.
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override;

 private:
  /// Collective. Takes and gives this rank's rows of a block.
  [[nodiscard]] std::vector<Wide<T>> solve(const std::vector<T>& b, int width);

  std::unique_ptr<Mumps<Wide<T>>> mumps_;  ///< Null for a matrix without rows, or one that is too large to order.
  FactorForecast forecast_;
  bool is_factorized_ = false;
  Count null_pivots_ = 0;
  Count bytes_ = 0;
};

}  // namespace dspmv
