#pragma once

#include "core/standard.hpp"
#include "problems/eigen/mass_matrix.hpp"
#include "problems/eigen/plan.hpp"
#include "problems/preconditioner.hpp"
#include "solvers/direct/shifted_inverse.hpp"
#include "solvers/pencil/pencil.hpp"

namespace dspmv {

/// An eigenproblem, as the program and the library pose it. Making one scales the matrices, builds their formats, and
/// plans the methods. Everything here is collective, and takes options that the caller has tested.
template <Scalar T>
class Eigenproblem {
 public:
  /// `mass` may be null, and else is spread as `a` is. Both must outlive this.
  Eigenproblem(
      LinearMap<T>& a, StoredMatrix<T>* mass, const EigsRequest& request, MultigridHints<T> hints = {},
      Notice notice = [](const std::string& /*sentence*/) {});

  /// A result is that for A divided by 2^exponent, and for M as it is.
  [[nodiscard]] int exponent() const { return a_.exponent; }

  [[nodiscard]] const SpectrumOptions& options() const { return options_; }

  /// The vectors are of T, or complex if the request `is_general`. A point to search near is real if T is.
  template <Scalar Result = T>
  [[nodiscard]] Spectrum<Result> solve(const Monitor<T>& monitor = {}) {
    if constexpr (!is_complex<Result>) {
      return solve_hermitian(monitor);
    } else if constexpr (is_complex<T>) {
      return request_.is_general ? solve_general(monitor) : solve_hermitian(monitor);
    } else {
      return solve_general(monitor);
    }
  }

 private:
  [[nodiscard]] Spectrum<T> solve_hermitian(const Monitor<T>& monitor);
  [[nodiscard]] Spectrum<ComplexOf<T>> solve_general(const Monitor<T>& monitor);

  [[nodiscard]] std::vector<EigenAttempt> make_plan(const LinearMap<T>& a);
  [[nodiscard]] int mass_exponent() const { return mass_ ? mass_->exponent() : 0; }
  [[nodiscard]] Pencil<T> pencil();

  /// Calls `attempt(method, options, monitor)` until one need not give way.
  template <Scalar Result>
  Spectrum<Result> follow_plan(const Monitor<T>& monitor, const auto& attempt);

  [[nodiscard]] Spectrum<T> by_products(const SpectrumOptions& options, const Monitor<T>& monitor);
  [[nodiscard]] Spectrum<T> by_multigrid(const SpectrumOptions& options, const Monitor<T>& monitor);
  [[nodiscard]] std::unique_ptr<ShiftedInverse<T>> make_inverse(const SpectrumOptions& options);

  EigsRequest request_;
  MultigridHints<T> hints_;
  Notice notice_;
  StoredMatrix<T>* stored_;  ///< Null if only products are known.
  std::unique_ptr<MassMatrix<T>> mass_;
  std::vector<EigenAttempt> plan_;
  NormalizedMap<T> a_;
  SpectrumOptions options_;
  std::optional<PencilScales> scales_;
};

}  // namespace dspmv
