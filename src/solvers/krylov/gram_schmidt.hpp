#pragma once

// Block Gram-Schmidt, twice. The device runs both passes without the host, which reads later whether they sufficed.

#include "dist/vector/basis.hpp"
#include "solvers/krylov/dense_matrix.hpp"

namespace dspmv {

/// W = V along + Q within, where V is some columns just before Q.
struct Expansion {
  DenseMatrix along;
  DenseMatrix within;
  bool is_sound = false;  ///< The last pass cancelled little, so Q is orthonormal and orthogonal to V.

  /// Before any pass, Q is W.
  Expansion(int count, int width)
      : along(DenseMatrix::Zero(count, width)), within(DenseMatrix::Identity(width, width)) {}

  /// Takes in a pass against the last columns of V, whose Projection is on the host.
  void follow(const Projection<double>& pass);
};

/// The two passes that make a block the columns of a basis from `place` on. The first goes against the `near` columns
/// before them, which hold nearly all that must go, and the second against the `far` ones.
struct Passes {
  int place = 0;
  int near = 0;
  int far = 0;
  int width = 1;

  /// The doubles that they record.
  [[nodiscard]] Count size() const { return first(nullptr).size() + Projection<double>{nullptr, far, width}.size(); }

  /// Collective.
  template <Scalar T>
  void queue(Basis<T>& basis, Block<T> w, double* record) const {
    basis.orthonormalize(place - near, w, first(record), false);
    basis.orthonormalize(place - far, w, second(record), true);
  }

  /// From a copy of the record on the host.
  [[nodiscard]] Expansion read(double* record) const;

 private:
  [[nodiscard]] Projection<double> first(double* record) const { return {record, near, width}; }
  [[nodiscard]] Projection<double> second(double* record) const { return {record + first(record).size(), far, width}; }
};

/// Collective. Repeats passes over the columns from `place` on, which `expansion` describes, until it is sound. A
/// column with nothing outside the others, as when a Krylov space is invariant, gives way to a random one that has no
/// part in W.
template <Scalar T>
void make_sound(const Context& context, Basis<T>& basis, int place, Block<T> work, Expansion& expansion,
                Random& random);

/// Collective. Orthonormalises the columns from `place` on as they are, as many as `work` is wide.
template <Scalar T>
void admit(const Context& context, Basis<T>& basis, int place, Block<T> work, Random& random) {
  Expansion expansion(place, work.width);
  make_sound(context, basis, place, work, expansion, random);
}

}  // namespace dspmv
