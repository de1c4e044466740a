#pragma once

// Eigenvalue and singular value problems, as the program and the library pose them. Making one scales the matrix and
// builds its formats. Everything here is collective, and takes options that the caller has tested.

#include "dspmv/solvers.hpp"
#include "problems/linear_map.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace dspmv {

enum class Method : std::uint8_t { automatic, iterative, jacobi, power };

struct EigsRequest : EigsOptions {
  Method method = Method::automatic;
  std::optional<int> max_sweeps{};
  bool is_symmetric = true;  ///< Or Hermitian. Only the power method does without, and only for a real matrix.
};

template <WideScalar V>
struct SvdsRequest : SvdsOptions {
  /// What to subtract from each of this rank's columns, if the matrix is to be centred.
  std::optional<std::vector<V>> means{};
};

template <Scalar T>
class SpectrumProblem {
 public:
  SpectrumProblem(LinearMap<T>& a, const EigsRequest& request);
  SpectrumProblem(LinearMap<T>& a, const SvdsRequest<Wide<T>>& request);

  /// The solver sees the matrix divided by 2^exponent.
  [[nodiscard]] int exponent() const { return a_.exponent; }

  [[nodiscard]] const SpectrumOptions& options() const { return options_; }

  /// In the solver's units.
  [[nodiscard]] Spectrum<T> solve(const Monitor<T>& monitor = {});

 private:
  std::optional<Method> method_;  ///< For eigenvalues.
  SpectrumOptions options_;
  NormalizedMap<T> a_;
  std::optional<std::vector<T>> conjugate_means_;
};

}  // namespace dspmv
