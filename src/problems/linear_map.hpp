#pragma once

#include <cmath>
#include <memory>
#include <optional>

#include "dist/operator.hpp"

namespace dspmv {

/// An operator times 2^-exponent.
template <Scalar T>
class ScaledOperator final : public Operator<T> {
 public:
  ScaledOperator(std::shared_ptr<Operator<T>> a, int exponent)
      : Operator<T>(a->context(), a->domain(), a->range()),
        a_(std::move(a)),
        factor_(std::ldexp(Real<T>{1}, -exponent)) {}

  [[nodiscard]] bool is_foreign() const override { return a_->is_foreign(); }
  [[nodiscard]] Count bytes() const override { return a_->bytes(); }
  void reserve(int width) override { a_->reserve(width); }
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    a_->multiply(x, y, {factor_ * epilogue.alpha, epilogue.beta, epilogue.gamma});
  }

 private:
  std::shared_ptr<Operator<T>> a_;
  Real<T> factor_;
};

/// What a solver needs of a LinearMap.
struct Normalization {
  bool needs_adjoint = false;
  bool needs_frobenius = false;
  double least_norm = 0;              ///< It stands for the norm if it is larger.
  std::optional<double> tolerance{};  ///< A caller's own products need be no more exact than that.
  bool needs_symmetry = true;         ///< Unless it needs the adjoint.
  bool has_few_products = false;      ///< Then their memory matters more than their speed.
};

/// A / 2^exponent, whose norm is near 1, as the solvers expect it.
template <Scalar T>
struct NormalizedMap {
  int exponent = 0;
  std::unique_ptr<Operator<T>> plain;
  std::unique_ptr<Operator<T>> adjoint{};
  double frobenius = 0;
};

/// What a problem is posed for: a matrix, or a caller's own products.
template <Scalar T>
class LinearMap {
 public:
  LinearMap(const LinearMap&) = delete;
  LinearMap& operator=(const LinearMap&) = delete;
  LinearMap& operator=(LinearMap&&) = delete;
  virtual ~LinearMap() = default;

  [[nodiscard]] const Layout& rows() const { return rows_; }
  [[nodiscard]] const Layout& cols() const { return cols_; }

  /// Whether products take a block of any width.
  [[nodiscard]] virtual bool has_entries() const = 0;

  /// Collective.
  [[nodiscard]] virtual NormalizedMap<T> normalized(const Normalization& needs) = 0;

 protected:
  LinearMap(Layout rows, Layout cols) : rows_(std::move(rows)), cols_(std::move(cols)) {}
  LinearMap(LinearMap&&) noexcept = default;

 private:
  Layout rows_;
  Layout cols_;
};

}  // namespace dspmv
