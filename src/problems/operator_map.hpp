#pragma once

#include "problems/linear_map.hpp"

namespace dspmv {

/// A map of which only products are known. Its scale and its norm come from products with random vectors.
template <Scalar T>
class OperatorMap final : public LinearMap<T> {
 public:
  /// The two are one object if the map is said to be Hermitian.
  OperatorMap(std::shared_ptr<Operator<T>> plain, std::shared_ptr<Operator<T>> adjoint)
      : LinearMap<T>(plain->range(), plain->domain()), plain_(std::move(plain)), adjoint_(std::move(adjoint)) {}

  [[nodiscard]] bool has_entries() const override { return false; }

  /// Refuses products that are not each other's adjoints. Where symmetry is needed, the map must be Hermitian.
  [[nodiscard]] NormalizedMap<T> normalized(const Normalization& needs) override;

 private:
  std::shared_ptr<Operator<T>> plain_;
  std::shared_ptr<Operator<T>> adjoint_;
};

}  // namespace dspmv
