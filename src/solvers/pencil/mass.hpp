#pragma once

// What products tell of a mass matrix M, and do in the place of its inverse. D is its diagonal, and S = D^-1/2 M D^-1/2
// has a spectrum that depends on the shape of the elements, but not on their sizes. Everything here is collective.

#include <memory>

#include "solvers/krylov/chebyshev_series.hpp"
#include "solvers/linear/jacobi.hpp"

namespace dspmv {

/// Whether some Lanczos steps show a negative eigenvalue of S, on the rows that have mass.
template <Scalar T>
bool shows_negative_mass(Operator<T>& mass, const Vector<T>& roots_of_diagonal);

/// G = D^-1/2 S^power, to within rounding. For the power -1/2, G^H M G is the identity, and for -1, G D^-1/2 is the
/// inverse of M.
template <Scalar T>
class MassPower {
 public:
  /// `mass` must outlive it, and is null if it is diagonal. It refuses an M that is singular, or nearly so.
  MassPower(Operator<T>* mass, const Vector<T>& roots_of_diagonal, double power);

  [[nodiscard]] Operator<T>* scaling() { return &scaling_; }     ///< D^-1/2
  [[nodiscard]] Operator<T>* series() { return series_.get(); }  ///< S^power, or null for the identity.

 private:
  Jacobi<T> scaling_;
  Product<T> scaled_mass_;
  std::unique_ptr<Operator<T>> series_;
};

}  // namespace dspmv
