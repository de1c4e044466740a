#pragma once

#include "solvers/direct/host_factors.hpp"

namespace dspmv {

/// The inverse of a square matrix, from its HostFactors, whose members these follow.
template <Scalar T>
class Factorization final : public Operator<T> {
 public:
  /// Collective. Only orders the matrix and makes the forecast. It keeps nothing of `a` but a copy on the hosts.
  Factorization(const DistributedCsr<T>& a, bool is_hermitian);

  [[nodiscard]] const FactorForecast& forecast() const { return factors_.forecast(); }

  /// Collective.
  void factorize() { factors_.factorize(); }

  /// After `factorize`. Rounding can hide some of a singular matrix's.
  [[nodiscard]] Count null_pivots() const { return factors_.pivots().null; }

  /// It waits for the host, though it takes blocks of any width.
  [[nodiscard]] bool is_foreign() const override { return true; }
  [[nodiscard]] Count bytes() const override { return factors_.bytes(); }
  void reserve(int /*width*/) override {}

  /// Collective. It factorises first, if that has not been done.
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override;

 private:
  HostFactors<Wide<T>> factors_;
};

}  // namespace dspmv
