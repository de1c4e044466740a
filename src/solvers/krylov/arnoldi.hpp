#pragma once

#include "solvers/krylov/gram_schmidt.hpp"

namespace dspmv {

/// The Arnoldi process: after k steps, W = V H, where V has k + 1 orthonormal columns and H is upper Hessenberg. The
/// caller makes column j of W from column j of V, as a rule by a product. Every member that is not const is collective.
template <Scalar T>
class Arnoldi {
 public:
  Arnoldi(const Context& context, const Layout& layout, int most_steps)
      : context_(&context),
        basis_(context, layout, most_steps + 1),
        hessenberg_(DenseMatrix<Wide<T>>::Zero(most_steps + 1, most_steps)),
        record_(collectively(context.comm,
                             [&] { return Buffer<Wide<T>>(*context.device, passes_at(most_steps).size()); })) {}

  /// Begins anew. Normalises v, which becomes the first column of V, and returns the length that it had.
  double start(View<T> v) {
    steps_ = 0;
    hessenberg_.setZero();
    random_ = random_for(Purpose::probe, 0);
    return std::real(append(0, v).within(0, 0));
  }

  /// Takes in the next column of W, and replaces it by the next column of V. If the space is invariant, that is a
  /// random one, and H gets a zero below its diagonal. H is not finite if w was not.
  void extend(View<T> w) {
    const Expansion<Wide<T>> expansion = append(steps_ + 1, w);
    hessenberg_.col(steps_).head(steps_ + 2) << expansion.along, expansion.within;
    ++steps_;
  }

  /// Replaces the columns of V from `first` on, but for the last, by their product with Z. Z has orthonormal columns
  /// that span an invariant subspace of that part of H, which they turn into `projected`. H is then full.
  void compress(int first, const DenseMatrix<Wide<T>>& z, const DenseMatrix<Wide<T>>& projected) {
    const auto kept = static_cast<int>(z.cols());
    basis_.rotate(first, steps_ - first, elements_of<T>(z));
    basis_.copy(steps_, first + kept);
    const DenseMatrix<Wide<T>> turned = hessenberg().rightCols(steps_ - first).lazyProduct(z);
    hessenberg_.rightCols(hessenberg_.cols() - first).setZero();
    hessenberg_.block(0, first, first + kept + 1, kept) << turned.topRows(first), projected, turned.bottomRows(1);
    steps_ = first + kept;
  }

  /// Takes the first `kept` columns of V for an invariant subspace, and goes on from what v has outside it.
  void branch_off(int kept, View<T> v) {
    steps_ = kept;
    hessenberg_.rightCols(hessenberg_.cols() - kept).setZero();
    hessenberg_.bottomRows(hessenberg_.rows() - kept).setZero();
    append(kept, v);
  }

  void list_fields(auto& visit) {
    visit("steps", steps_, "random", random_);
    for (auto& element : hessenberg_.topLeftCorner(steps_ + 1, steps_).reshaped()) visit("hessenberg", element);
  }

  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] auto hessenberg() const { return hessenberg_.topLeftCorner(steps_ + 1, steps_); }
  [[nodiscard]] Basis<T>& basis() { return basis_; }

 private:
  static Passes passes_at(int place) { return {.place = place, .near = place, .far = place}; }

  Expansion<Wide<T>> append(int place, View<T> w) {
    const Passes passes = passes_at(place);
    passes.queue<T>(basis_, w, record_.data());
    std::vector<Wide<T>> record = context_->fetch(record_.view().slice({0, passes.size()}));
    Expansion<Wide<T>> expansion = passes.read(record.data());
    if (expansion.within.allFinite()) make_sound<T>(*context_, basis_, place, w, expansion, random_);
    return expansion;
  }

  const Context* context_;
  Basis<T> basis_;
  DenseMatrix<Wide<T>> hessenberg_;
  Buffer<Wide<T>> record_;
  Random random_{0};
  int steps_ = 0;
};

/// y += V c, for as many columns as c has elements.
template <Scalar T>
void add_combination(const Context& context, Basis<T>& v, const DenseVector<Wide<T>>& c, View<T> y) {
  if (c.size() == 0) return;
  Buffer<Wide<T>> on_device(*context.device, elements_of<Wide<T>>(c));
  v.add_combination(0, {on_device.data(), static_cast<int>(c.size())}, 1, y);
}

}  // namespace dspmv
