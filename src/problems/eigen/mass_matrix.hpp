#pragma once

#include "problems/stored_matrix.hpp"
#include "solvers/pencil/mass.hpp"

namespace dspmv {

/// The M of A x = value M x, divided by a power of four. The members that are not const are collective.
template <Scalar T>
class MassMatrix {
 public:
  /// Refuses an M that is not Hermitian, or that shows a negative eigenvalue. It must outlive this, and keep its rows.
  explicit MassMatrix(StoredMatrix<T>& m);

  [[nodiscard]] const DistributedCsr<T>& csr() const { return stored_.csr(); }
  [[nodiscard]] int exponent() const { return scaled_.exponent; }
  [[nodiscard]] Operator<T>& product() const { return *scaled_.plain; }

  /// Of this rank's rows.
  [[nodiscard]] const std::vector<double>& diagonal() const { return diagonal_; }
  [[nodiscard]] double longest_row() const { return longest_row_; }
  [[nodiscard]] Index rows_with_mass() const { return rows_with_mass_; }
  [[nodiscard]] bool is_diagonal() const { return is_diagonal_; }
  [[nodiscard]] bool is_invertible_at_once() const { return is_diagonal_ && rows_with_mass_ == stored_.rows().total(); }

  /// It refuses a singular M.
  [[nodiscard]] std::unique_ptr<MassPower<T>> power(double power) const;

 private:
  StoredMatrix<T>& stored_;
  NormalizedMap<T> scaled_;
  std::vector<double> diagonal_;
  double longest_row_ = 0;
  Index rows_with_mass_ = 0;
  bool is_diagonal_ = false;
};

}  // namespace dspmv
