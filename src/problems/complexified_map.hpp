#pragma once

#include "dist/complexified.hpp"
#include "problems/stored_matrix.hpp"

namespace dspmv {

/// A real matrix as a map between complex vectors. It stays real, and this must outlive what `normalized` returns.
template <RealScalar R>
class ComplexifiedMap final : public LinearMap<Complex<R>> {
 public:
  explicit ComplexifiedMap(StoredMatrix<R>& a) : LinearMap<Complex<R>>(a.rows(), a.cols()), a_(a) {}

  [[nodiscard]] bool has_entries() const override { return true; }

  [[nodiscard]] NormalizedMap<Complex<R>> normalized(const Normalization& needs) override {
    const NormalizedMap<R>& real = normalized_.emplace_back(a_.normalized(needs));
    return {real.exponent, std::make_unique<Complexified<R>>(*real.plain),
            real.adjoint ? std::make_unique<Complexified<R>>(*real.adjoint) : nullptr, real.frobenius};
  }

 private:
  StoredMatrix<R>& a_;
  std::vector<NormalizedMap<R>> normalized_;
};

/// The matrix as a map between vectors of T: itself, or its ComplexifiedMap.
template <Scalar T, Scalar Value>
decltype(auto) for_vectors_of(StoredMatrix<Value>& a) {
  if constexpr (std::same_as<T, Value>) {
    return a;  // a reference, as it is declared
  } else {
    return ComplexifiedMap<Value>(a);
  }
}

}  // namespace dspmv
