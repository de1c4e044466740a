#pragma once

// Block Gram-Schmidt, twice. The device runs both passes without the host, which reads later whether they sufficed.

#include "dist/vector/basis.hpp"
#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {

/// W = P along + Q within, where P is some columns just before Q.
template <WideScalar V>
class Expansion {
 public:
  DenseMatrix<V> along;
  DenseMatrix<V> within;
  bool is_sound = false;  ///< The last pass cancelled little, so Q is orthonormal and orthogonal to P.

  /// Before any pass, Q is W.
  Expansion(int count, int width)
      : along(DenseMatrix<V>::Zero(count, width)), within(DenseMatrix<V>::Identity(width, width)) {}

  /// Takes in a pass against the last columns of P, whose Projection is on the host.
  void follow(const BasicProjection<V>& pass);
};

/// The two passes that make a block the columns of a basis from `place` on. The first goes against the `near` columns
/// before them, which hold nearly all that must go, and the second against the `far` ones.
struct Passes {
  int place = 0;
  int near = 0;
  int far = 0;
  int width = 1;

  /// The numbers that they record.
  [[nodiscard]] Count size() const { return size_of_pass(near) + size_of_pass(far); }

  /// Collective.
  template <Scalar T>
  void queue(Basis<T>& basis, Block<T> w, Accumulator<T>* record) const {
    basis.orthonormalize(place - near, w, {record, near, width}, false);
    basis.orthonormalize(place - far, w, {record + size_of_pass(near), far, width}, true);
  }

  /// From a copy of the record on the host.
  template <WideScalar V>
  [[nodiscard]] Expansion<V> read(V* record) const {
    Expansion<V> expansion(far, width);
    expansion.follow({record, near, width});
    expansion.follow({record + size_of_pass(near), far, width});
    return expansion;
  }

 private:
  [[nodiscard]] Count size_of_pass(int count) const { return Projection<double>{nullptr, count, width}.size(); }
};

/// Collective. Repeats passes over the columns from `place` on, which `expansion` describes, until it is sound. A
/// column with nothing outside the others, as when a Krylov space is invariant, gives way to a random one that has no
/// part in W.
template <Scalar T>
void make_sound(const Context& context, Basis<T>& basis, int place, Block<T> work, Expansion<Wide<T>>& expansion,
                Random& random);

/// Collective. Orthonormalises the columns from `place` on as they are, as many as `work` is wide.
template <Scalar T>
void admit(const Context& context, Basis<T>& basis, int place, Block<T> work, Random& random) {
  Expansion<Wide<T>> expansion(place, work.width);
  make_sound(context, basis, place, work, expansion, random);
}

}  // namespace dspmv
