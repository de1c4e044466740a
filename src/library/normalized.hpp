#pragma once

#include <cmath>
#include <optional>

#include "dist/operator.hpp"

namespace dspmv::library {

/// An operator times 2^-exponent.
template <Scalar T>
class Scaled final : public Operator<T> {
 public:
  Scaled(Operator<T>& a, int exponent)
      : Operator<T>(a.context(), a.domain(), a.range()), a_(a), factor_(std::ldexp(T{1}, -exponent)) {}

  [[nodiscard]] bool is_foreign() const override { return a_.is_foreign(); }
  [[nodiscard]] Count bytes() const override { return a_.bytes(); }
  void reserve(int width) override { a_.reserve(width); }
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    a_.multiply(x, y, {factor_ * epilogue.alpha, epilogue.beta, epilogue.gamma});
  }

 private:
  Operator<T>& a_;
  T factor_;
};

/// An operator and its transpose as the solvers expect them, with a norm near 1. Nobody has looked at the entries of a
/// user's operator, so all that is known of it comes from products with random vectors.
template <Scalar T>
class Normalized {
 public:
  /// Collective. Refuses products that are not each other's transposes, which for one and the same means that it is not
  /// symmetric. They need be no more exact than the `tolerance`. `least` stands for the norm if it is larger.
  Normalized(Operator<T>& a, Operator<T>& a_transposed, std::optional<double> tolerance, double least = 0);

  int exponent;
  Scaled<T> plain;
  Scaled<T> transposed;
  double frobenius = 0;  ///< An estimate, after scaling.
};

}  // namespace dspmv::library
