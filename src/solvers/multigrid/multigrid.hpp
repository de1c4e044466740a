#pragma once

#include "dist/matrix/distributed_csr.hpp"
#include "dist/operator.hpp"
#include "solvers/multigrid/settings.hpp"

namespace dspmv {

/// One cycle of algebraic multigrid, as an approximate inverse of a square matrix that has no zero on the diagonal of a
/// row with entries. The cycle runs in single precision, so it is linear only to that. It is Hermitian if the matrix
/// is, and if the diagonal has one sign. Every member that is not const is collective.
template <Scalar T>
class Multigrid final : public Operator<T> {
 public:
  /// The columns of `a` are spread as its rows are. It keeps no reference to its arguments.
  Multigrid(const DistributedCsr<T>& a, const MultigridSettings<T>& settings);
  ~Multigrid() override;

  /// For a matrix with the same pattern, if the settings allowed for that. It keeps the aggregates.
  void set_values(const DistributedCsr<T>& a, bool is_hermitian);

  [[nodiscard]] const std::vector<LevelSummary>& levels() const;
  [[nodiscard]] int block_size() const;

  /// The entries of all levels over those of the matrix.
  [[nodiscard]] double complexity() const;

  [[nodiscard]] Count bytes() const override;
  void reserve(int width) override;
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override;

 private:
  class Hierarchy;

  std::unique_ptr<Hierarchy> hierarchy_;
};

}  // namespace dspmv
