#pragma once

#include <array>

#include "core/scaling.hpp"
#include "dist/matrix/matrix.hpp"
#include "problems/linear_map.hpp"

namespace dspmv {

/// A matrix on the devices, with the formats for products that have been built from it so far.
template <Scalar T>
class StoredMatrix final : public LinearMap<T> {
 public:
  /// Collective. If the rows are consumed, they are gone after `normalized`, which leaves their room to the solver.
  /// A caller that knows the `largest` magnitude saves a pass over the values.
  StoredMatrix(DistributedCsr<T> a, Lifetime lifetime, std::optional<double> largest = {});

  [[nodiscard]] const DistributedCsr<T>& csr() const { return csr_; }

  /// Before `normalized`, for a solver that turns out to need them.
  void keep_rows() { lifetime_ = Lifetime::kept; }
  [[nodiscard]] bool keeps_rows() const { return lifetime_ == Lifetime::kept; }

  [[nodiscard]] Count entries() const { return entries_; }

  /// It is not finite if an entry is not.
  [[nodiscard]] double largest_magnitude() const { return largest_; }

  /// Of the power of two that brings that near 1.
  [[nodiscard]] int exponent() const { return exponent_for(largest_); }

  /// Collective.
  [[nodiscard]] const std::shared_ptr<Operator<T>>& product(Orientation orientation);

  [[nodiscard]] bool has_entries() const override { return true; }
  [[nodiscard]] NormalizedMap<T> normalized(const Normalization& needs) override;

 private:
  /// Collective. It is not kept, and shares the arrays of the rows if it can.
  [[nodiscard]] std::shared_ptr<Operator<T>> compact_product();

  /// Collective. First moves them to the host's memory, if another format would not fit beside them.
  [[nodiscard]] DistributedCsr<T> share_rows();

  /// Collective. The same, or the rows themselves if they are consumed.
  [[nodiscard]] DistributedCsr<T> take_rows();

  DistributedCsr<T> csr_;
  Lifetime lifetime_;
  Count entries_;
  double largest_;
  std::array<std::shared_ptr<Operator<T>>, 3> products_;  ///< By their Orientation.
};

}  // namespace dspmv
