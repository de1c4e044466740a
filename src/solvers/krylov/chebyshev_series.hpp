#pragma once

#include <numbers>

#include "dist/composition.hpp"

namespace dspmv {

/// Where the eigenvalues of a Hermitian operator lie.
struct Interval {
  double low = 0;
  double high = 0;

  [[nodiscard]] double center() const { return (low + high) / 2; }
  [[nodiscard]] double radius() const { return (high - low) / 2; }
};

/// About f(A), by the polynomial that interpolates f at Chebyshev's points of an interval that holds A's spectrum.
template <Scalar T>
class ChebyshevSeries final : public Operator<T> {
 public:
  /// `a` must outlive it.
  ChebyshevSeries(Operator<T>& a, Interval spectrum, int terms, const auto& f)
      : Operator<T>(a.context(), a.domain(), a.range()), a_(a), spectrum_(spectrum), coefficients_(terms) {
    for (int point = 0; point < terms; ++point) {
      const double angle = std::numbers::pi * (point + 0.5) / terms;
      const double share = f(spectrum.center() + (spectrum.radius() * std::cos(angle))) / terms;
      for (int j = 0; j < terms; ++j) coefficients_[j] += (j == 0 ? 1 : 2) * share * std::cos(j * angle);
    }
  }

  [[nodiscard]] bool is_foreign() const override { return a_.is_foreign(); }
  [[nodiscard]] Count bytes() const override { return a_.bytes() * std::ssize(coefficients_); }

  void reserve(int width) override {
    a_.reserve(width);
    for (WorkBlock<T>& block : work_) block.reserve(*this, width);
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    reserve(x.width);
    const Context& context = this->context();
    const Wide<T> alpha = epilogue.alpha;
    Block<T> last = work_[0](x.width);
    Block<T> before = work_[1](x.width);
    combine<T>(context, 1, x, 0, last);
    combine<T>(context, (alpha * coefficients_[0]) + epilogue.gamma, x, epilogue.beta, y);
    for (std::size_t j = 1; j < coefficients_.size(); ++j) {
      // t[j] = 2 B t[j - 1] - t[j - 2], where B has its spectrum in [-1, 1]
      const double scale = (j == 1 ? 1 : 2) / spectrum_.radius();
      a_.multiply(
          last, before,
          {static_cast<T>(scale), static_cast<T>(j == 1 ? 0 : -1), static_cast<T>(-scale * spectrum_.center())});
      std::swap(last, before);
      combine<T>(context, alpha * coefficients_[j], last, 1, y);
    }
  }

 private:
  Operator<T>& a_;
  Interval spectrum_;
  std::vector<double> coefficients_;
  std::array<WorkBlock<T>, 2> work_;
};

}  // namespace dspmv
