#pragma once

#include <memory>
#include <vector>

#include "dist/operator.hpp"

namespace dspmv {

/// Two Jacobi steps from zero, as the one product x = (gamma + alpha A) b. They multiply the error by a polynomial in A
/// with the two given roots.
struct Smoother {
  double root = 1;
  double other_root = 1;

  /// For a scaled matrix, whose eigenvalues lie within 2 of zero.
  static Smoother of(bool is_hermitian) {
    // Chebyshev's roots for [0.2, 2]. Those of a convection fill the disc around 1, on which that polynomial would
    // grow.
    return is_hermitian ? Smoother{0.4636, 1.7364} : Smoother{1.5, 1.5};
  }

  /// x = kept x + the steps
  template <Scalar T>
  [[nodiscard]] Epilogue<T> steps(float kept) const {
    return {static_cast<float>(-1 / (root * other_root)), kept, static_cast<float>((1 / root) + (1 / other_root))};
  }
};

/// A V-cycle. Every member that is not const is collective.
template <Scalar T>
class Cycle {
 public:
  /// The transfers of the last level are the factors of its inverse, or are null.
  struct Stage {
    std::unique_ptr<Operator<T>> a;
    std::unique_ptr<Operator<T>> restrictor{};
    std::unique_ptr<Operator<T>> prolongator{};
  };

  Cycle(std::vector<Stage> stages, Smoother smoother) : stages_(std::move(stages)), smoother_(smoother) {}

  [[nodiscard]] Count bytes() const {
    Count total = 0;
    for_each_operator([&](const Operator<T>& op) { total += op.bytes(); });
    return total;
  }

  void reserve(int width) {
    for_each_operator([&](Operator<T>& op) { op.reserve(width); });
    work_.clear();
    const auto add_work = [&](const Operator<T>& op) {
      const auto vector = [&] { return Vector<T>(op.context(), op.range(), width); };
      work_.push_back({vector(), vector(), vector()});
    };
    for (const Stage& stage : stages_) add_work(*stage.a);
    if (stages_.back().restrictor) add_work(*stages_.back().restrictor);
  }

  /// Where the finest level has b, which a run overwrites, and x.
  [[nodiscard]] T* rhs() { return work_.front().b.view().data; }
  [[nodiscard]] const T* solution() const { return work_.front().x.view().data; }

  /// Queues it for a block of up to the reserved width.
  void run(int width, std::size_t level = 0) {  // NOLINT(misc-no-recursion): as deep as there are levels
    const auto& [a, restrictor, prolongator] = stages_[level];
    const auto block = [width](Vector<T>& v) { return Block<T>(v.view().data, v.layout().local_size(), width); };
    const Block<T> b = block(work_[level].b);
    const Block<T> x = block(work_[level].x);
    const Block<T> r = block(work_[level].r);
    const Epilogue<T> add{.beta = 1};
    const Epilogue<T> subtract{.alpha = -1, .beta = 1};

    a->multiply(b, x, smoother_.steps<T>(0));
    if (restrictor) {
      a->context().device->copy(r.data, b.data, b.elements().bytes());
      a->multiply(x, r, subtract);
      Work& coarse = work_[level + 1];
      restrictor->multiply(r, block(coarse.b), {});
      const bool is_last = level + 1 == stages_.size();
      if (!is_last) run(width, level + 1);
      prolongator->multiply(block(is_last ? coarse.b : coarse.x), x, add);
    }
    a->multiply(x, b, subtract);
    a->multiply(b, x, smoother_.steps<T>(1));
  }

 private:
  struct Work {
    Vector<T> b;
    Vector<T> x;
    Vector<T> r;
  };

  void for_each_operator(const auto& visit) const {
    for (const auto& [a, restrictor, prolongator] : stages_) {
      for (Operator<T>* op : {a.get(), restrictor.get(), prolongator.get()}) {
        if (op != nullptr) visit(*op);
      }
    }
  }

  std::vector<Stage> stages_;
  Smoother smoother_;
  std::vector<Work> work_;
};

}  // namespace dspmv
