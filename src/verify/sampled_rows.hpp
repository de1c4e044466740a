#pragma once

#include <vector>

#include "verify/preprocessing.hpp"

namespace dspmv {

/// A solver's word that |A x - shift - target| is at most `residual`, where the shift is the same in every row.
template <WideScalar V>
struct ResidualClaim {
  std::vector<V> x{};       ///< Its elements at the sample's columns.
  std::vector<V> target{};  ///< Those at its rows.
  ExtendedOf<V> shift = 0;
  Extended shift_magnitude = 0;  ///< Of the terms of which that is the sum.
  double residual = 0;
};

/// Some rows of the matrix that a solver worked with, before any centring. It is the check that is left where whole
/// vectors would not fit, since it holds nothing but those rows.
template <Scalar T>
class SampledRows {
 public:
  SampledRows(CheckedMatrix matrix, const Preprocessing& preprocessing, RowSelection rows);

  [[nodiscard]] const RowSelection& columns() const { return columns_; }

  /// These rows times a vector, which is given by its elements at their columns.
  [[nodiscard]] std::vector<Wide<T>> times(const std::vector<Wide<T>>& x) const;

  /// A part of a residual cannot be larger than the whole.
  void judge(const ResidualClaim<Wide<T>>& claim, std::string_view name, Verdict& verdict) const;

 private:
  struct Term {
    Count place;
    Index column;
    ExtendedOf<T> value;
  };

  void make_laplacian(CheckedMatrix matrix, const Preprocessing& preprocessing);

  RowSelection rows_;
  RowSelection columns_{{}};
  std::vector<Term> terms_;
};

}  // namespace dspmv
