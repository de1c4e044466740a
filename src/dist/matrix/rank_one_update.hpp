#pragma once

#include <vector>

#include "dist/operator.hpp"
#include "dist/vector/basis.hpp"

namespace dspmv {

/// A - left right^H, which is never formed. With ones and the conjugates of the columns' means, that is A centred.
/// Its adjoint is the update of A^H with the two vectors exchanged.
template <Scalar T>
class RankOneUpdate final : public Operator<T> {
 public:
  /// Collective. The vectors are this rank's parts.
  RankOneUpdate(Operator<T>& a, const std::vector<T>& left, const std::vector<T>& right)
      : Operator<T>(a.context(), a.domain(), a.range()),
        a_(a),
        left_(a.context(), a.range(), 1),
        right_(a.context(), a.domain(), 1),
        sums_(*a.context().device, Projection<T>{.count = 1, .width = block_width}.size()) {
    left_.assign(0, left);
    right_.assign(0, right);
  }

  [[nodiscard]] Count bytes() const override { return a_.bytes(); }

  void reserve(int width) override {
    a_.reserve(width);
    const Count size = Projection<T>{.count = 1, .width = width}.size();
    if (size <= sums_.size()) return;
    sums_ = collectively(this->context().comm, [&] { return Buffer<Accumulator<T>>(*this->context().device, size); });
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const Projection<T> projection{sums_.data(), 1, x.width};
    right_.project(0, x, projection);
    a_.multiply(x, y, epilogue);
    left_.add_combination(0, projection, -epilogue.alpha, y);
  }

 private:
  Operator<T>& a_;
  Basis<T> left_;
  Basis<T> right_;
  Buffer<Accumulator<T>> sums_;
};

}  // namespace dspmv
