#pragma once

#include "dspmv/solvers.hpp"
#include "problems/linear_map.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace dspmv {

template <WideScalar V>
struct SvdsRequest : SvdsOptions {
  /// What to subtract from each of this rank's columns, if the matrix is to be centred.
  std::optional<std::vector<V>> means{};
};

/// As the program and the library pose it. Making one scales the matrix and builds its formats. Everything here is
/// collective, and takes options that the caller has tested.
template <Scalar T>
class SingularValueProblem {
 public:
  SingularValueProblem(LinearMap<T>& a, const SvdsRequest<Wide<T>>& request);

  /// The solver sees the matrix divided by 2^exponent.
  [[nodiscard]] int exponent() const { return a_.exponent; }

  [[nodiscard]] const SpectrumOptions& options() const { return options_; }

  /// In the solver's units.
  [[nodiscard]] Spectrum<T> solve(const Monitor<T>& monitor = {});

 private:
  SpectrumOptions options_;
  NormalizedMap<T> a_;
  std::optional<std::vector<T>> conjugate_means_;
};

}  // namespace dspmv
