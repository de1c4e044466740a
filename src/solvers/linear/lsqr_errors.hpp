#pragma once

// How far an x is from the least-squares solution. docs/solvers.md explains the tests. Everything here is collective.

#include "dist/matrix/matrix.hpp"
#include "solvers/linear/damped_matrix.hpp"

namespace dspmv {

/// Backward errors are relative to the scale of each row or column, and forward ones to the largest element of x.
struct LsqrErrors {
  double drift = 0;                 ///< Of the residual r that the solver carries, from b - A x.
  double rows = 0;                  ///< Of r itself, which is small if A x = b.
  double columns = 0;               ///< Of A^H r, which is small if x is optimal.
  double forward = 0;               ///< An estimate.
  double rounding = 0;              ///< The part of that which no further step would remove.
  double least_singular_value = 0;  ///< That those two assume.

  struct Norm {
    double actual = 0;
    double finest = 0;  ///< Of a vector whose elements all have the scale of the smallest row or column.
  };
  Norm residual;
  Norm gradient;  ///< Of A^H r, for the columns that are iterated on.

  [[nodiscard]] double backward() const { return larger_or_nan(drift, std::min(rows, columns)); }
};

/// Knows the sizes of the rows and the columns, which it estimates from products, so that any operator will do.
template <Scalar T>
class LsqrErrorEstimator {
 public:
  /// The iteration works on the columns times `scales`, unless that is null.
  LsqrErrorEstimator(DampedMatrix<T>& a, const Vector<T>* scales);

  /// The length of the longest row or column of the matrix that is iterated on.
  [[nodiscard]] double norm() const { return norm_; }

  /// Of the rows that are not empty.
  [[nodiscard]] double shortest_row() const { return shortest_row_; }

  /// `true_residual` is b - A x, from a product. `least` is the least singular value that the iteration has met.
  [[nodiscard]] LsqrErrors judge(const Vector<T>& b, const Vector<T>& x, const Vector<T>& r,
                                 const Vector<T>& true_residual, double least) const;

 private:
  /// The lengths of the rows, or of the columns.
  struct Lengths {
    Vector<T> plain;
    Vector<T> balanced;  ///< Of the rows once the columns have length 1, or the other way round.
  };

  /// How large each element of a product with `x` would be if its terms did not cancel.
  [[nodiscard]] static Vector<T> scale_of_product(const Lengths& rows, const Lengths& columns, const Vector<T>& x);

  [[nodiscard]] Vector<T> estimate_lengths(Orientation orientation, const Vector<T>* divisors) const;
  [[nodiscard]] Vector<T> scaled(const Vector<T>& x) const;

  DampedMatrix<T>& a_;
  const Vector<T>* scales_;
  Lengths rows_;
  Lengths columns_;
  double norm_ = 0;
  double shortest_row_ = 0;
  double shortest_ = 0;       ///< A bound on the least singular value, from the lengths alone.
  double largest_scale_ = 1;  ///< Among the columns that are not empty.
};

}  // namespace dspmv
