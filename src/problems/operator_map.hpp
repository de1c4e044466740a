#pragma once

#include "problems/linear_map.hpp"

namespace dspmv {

/// A map of which only products are known. Its scale and its norm come from products with random vectors.
template <Scalar T>
class OperatorMap final : public LinearMap<T> {
 public:
  /// The two are one object if the map is said to be symmetric.
  OperatorMap(std::shared_ptr<Operator<T>> plain, std::shared_ptr<Operator<T>> transposed)
      : LinearMap<T>(plain->range(), plain->domain()), plain_(std::move(plain)), transposed_(std::move(transposed)) {}

  [[nodiscard]] bool has_entries() const override { return false; }

  /// Refuses products that are not each other's transposes. If no transpose is needed, the map must be symmetric.
  [[nodiscard]] NormalizedMap<T> normalized(const Normalization& needs) override;

 private:
  std::shared_ptr<Operator<T>> plain_;
  std::shared_ptr<Operator<T>> transposed_;
};

}  // namespace dspmv
