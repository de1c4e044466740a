#include "problems/eigen/eigenproblem.hpp"

#include "core/text.hpp"
#include "problems/eigen/attempts.hpp"
#include "problems/eigen/scales.hpp"
#include "problems/rescaling.hpp"
#include "solvers/direct/blas_threads.hpp"
#include "solvers/pencil/methods.hpp"

namespace dspmv {
namespace {

/// Without a tolerance, the power method judges its answer by the left vector too.
bool needs_left_vectors(const EigsRequest& request) {
  if (request.is_general) return !request.near && request.method != EigsMethod::dense;
  return !request.is_symmetric && !request.tolerance;
}

/// From M / 2^exponent to M.
template <Scalar T>
void restore_mass(const Context& context, Spectrum<T>& spectrum, int exponent) {
  if (exponent == 0) return;
  const auto scale = [](std::vector<double>& numbers, int by) {
    for (double& number : numbers) number = std::ldexp(number, by);
  };
  for (auto* numbers : {&spectrum.values, &spectrum.imaginary_parts, &spectrum.bounds}) scale(*numbers, -exponent);
  for (double& condition : spectrum.conditions) {
    if (condition < unknown_condition) condition = std::ldexp(condition, -exponent);
  }
  spectrum.mass_norm = std::ldexp(spectrum.mass_norm, exponent);
  if (!spectrum.conditions.empty()) return;  // its vectors have length 1
  scale(spectrum.residuals, -exponent / 2);
  for (int i = 0; i < std::ssize(spectrum.values); ++i) {
    multiply_by_power_of_two(context, spectrum.bases[0][i], -exponent / 2);
  }
}

}  // namespace

template <Scalar T>
Eigenproblem<T>::Eigenproblem(LinearMap<T>& a, StoredMatrix<T>* mass, const EigsRequest& request,
                              MultigridHints<T> hints, Notice notice)
    : request_(request),
      hints_(hints),
      notice_(std::move(notice)),
      stored_(dynamic_cast<StoredMatrix<T>*>(&a)),
      mass_(mass == nullptr ? nullptr : std::make_unique<MassMatrix<T>>(*mass)),
      plan_(make_plan(a)),
      a_(a.normalized({.needs_adjoint = needs_left_vectors(request), .tolerance = request.tolerance})),
      options_(solver_options(request, request.which)) {
  options_.most_sweeps = request.max_sweeps.value_or(options_.most_sweeps);
  options_.takes_fewer = request.takes_fewer;
  const Index finite = mass_ ? mass_->rows_with_mass() : a.rows().total();
  options_.count = collectively(a.rows().comm(), [&] { return options_.count_among(finite); });
  if (!request.near) return;
  const int to_solver = mass_exponent() - a_.exponent;
  options_.near = {std::ldexp(request.near->real(), to_solver), std::ldexp(request.near->imag(), to_solver)};
  // From much farther, all values seem equally near.
  const double reach = (!mass_ || mass_->is_invertible_at_once() ? 1e4 : 1e10) * pencil().scales.stiffest;
  if (std::abs(*options_.near) > std::min<double>(reach, std::sqrt(std::numeric_limits<Real<T>>::max()))) {
    throw SharedError(bad_input("the point to search near lies far beyond all eigenvalues; ask for an end instead"));
  }
}

template <Scalar T>
std::vector<EigenAttempt> Eigenproblem<T>::make_plan(const LinearMap<T>& a) {
  const EigenFacts facts{.rows = a.rows().total(),
                         .entries = stored_ != nullptr ? std::optional(stored_->entries()) : std::nullopt,
                         .has_mass = mass_ != nullptr,
                         .is_mass_invertible_at_once = !mass_ || mass_->is_invertible_at_once(),
                         .has_hints = hints_.block_size || hints_.near_null != nullptr,
                         .can_factorize = has_direct_solver(),
                         .diagonal = [&] { return survey_diagonal(stored_->csr()); }};
  std::vector<EigenAttempt> plan = plan_eigen_attempts(facts, request_);
  const EigsMethod first = plan.front().method;
  const bool needs_only_products = plan.size() == 1 && !mass_ && !request_.near && !request_.is_general &&
                                   (first == EigsMethod::iterative || first >= EigsMethod::jacobi);
  if (stored_ != nullptr && !needs_only_products) stored_->keep_rows();
  return plan;
}

template <Scalar T>
Pencil<T> Eigenproblem<T>::pencil() {
  const auto find_scales = [&] {
    if (stored_ == nullptr || !stored_->keeps_rows()) return estimate_scales(*a_.plain, mass_.get());
    return request_.is_general ? general_scales(stored_->csr(), a_.exponent, mass_.get())
                               : hermitian_scales(stored_->csr(), a_, mass_.get());
  };
  if (!scales_) scales_ = find_scales();
  return {*a_.plain, mass_ ? &mass_->product() : nullptr, *scales_};
}

template <Scalar T>
template <Scalar Result>
Spectrum<Result> Eigenproblem<T>::follow_plan(const Monitor<T>& monitor, const auto& attempt) {
  const BlasThreads for_small_problems(1);
  Spectrum<Result> spectrum =
      EigenAttempts<T>(plan_, request_.method, options_, monitor, notice_).template run<Result>(attempt);
  restore_mass(a_.plain->context(), spectrum, mass_exponent());
  return spectrum;
}

template <Scalar T>
Spectrum<T> Eigenproblem<T>::by_products(const SpectrumOptions& options, const Monitor<T>& monitor) {
  if (!mass_ && !options.near) return lanczos(*a_.plain, options, monitor);
  const auto on_forecast = [&](double iterations) {
    if (iterations > 4.0 * static_cast<double>(options.most_iterations) && !request_.max_iterations) {
      throw SharedError(
          bad_input("the values lie so densely there that a polynomial filter would take about {:.0e} iterations; use "
                    "shift-invert, or allow that many",
                    iterations));
    }
    notice_(fmt::format("the polynomial filter will take about {} iterations", with_commas(std::llround(iterations))));
  };
  return reduced_lanczos<T>(pencil(), mass_ ? mass_->power(-0.5).get() : nullptr, options, on_forecast, monitor);
}

template <Scalar T>
Spectrum<T> Eigenproblem<T>::by_multigrid(const SpectrumOptions& options, const Monitor<T>& monitor) {
  if (!survey_diagonal(stored_->csr()).is_positive) {
    throw SharedError(bad_input("the preconditioned method needs a positive diagonal"));
  }
  if (const Index least = Index{4} * lobpcg_block_size(options.count); pencil().scales.rows_with_mass < least) {
    throw SharedError(bad_input("the preconditioned method needs {} unknowns with mass for so many values", least));
  }
  hints_.must_be_definite = true;  // or the probe could take a negative value for a positive one
  const auto cycle =
      std::make_shared<Preconditioner<T>>(*stored_, MatrixSurvey{.is_hermitian = true}, Preconditioning::amg, hints_);
  ScaledOperator<T> preconditioner(cycle, -a_.exponent);
  return lobpcg(pencil(), preconditioner, options, monitor);
}

template <Scalar T>
std::unique_ptr<ShiftedInverse<T>> Eigenproblem<T>::make_inverse(const SpectrumOptions& options) {
  std::unique_ptr<ShiftedInverse<T>> inverse = make_shifted_inverse<T>(
      {&stored_->csr(), a_.exponent}, {mass_ ? &mass_->csr() : nullptr, mass_exponent()}, !request_.is_general);
  const FactorForecast& forecast = inverse->forecast();
  const int factorizations = options.near || options.which == Which::smallest ? 3 : 15;
  if (options.may_give_way && forecast.fits() &&
      !forecast.is_affordable(stored_->rows().comm().size(), factorizations)) {
    throw SharedError(bad_input("each factorisation would take {:.1e} operations", forecast.flops));
  }
  return inverse;
}

template <Scalar T>
Spectrum<T> Eigenproblem<T>::solve_hermitian(const Monitor<T>& monitor) {
  return follow_plan<T>(monitor, [&](EigsMethod method, const SpectrumOptions& options, const Monitor<T>& of_attempt) {
    switch (method) {
      case EigsMethod::jacobi:
        return jacobi(*a_.plain, options);
      case EigsMethod::power:
        return power_iteration(*a_.plain, a_.adjoint.get(), options, of_attempt);
      case EigsMethod::dense:
        return dense_hermitian(pencil(), options);
      case EigsMethod::preconditioned:
        return by_multigrid(options, of_attempt);
      case EigsMethod::shift_invert:
        return shift_invert(pencil(), *make_inverse(options), options, of_attempt);
      default:
        return by_products(options, of_attempt);
    }
  });
}

template <Scalar T>
Spectrum<ComplexOf<T>> Eigenproblem<T>::solve_general(const Monitor<T>& monitor) {
  const auto attempt = [&](EigsMethod method, const SpectrumOptions& options, const Monitor<T>& of_attempt) {
    if (method == EigsMethod::dense) return dense_general(pencil(), options);
    if (method == EigsMethod::shift_invert) return general_near(pencil(), *make_inverse(options), options, of_attempt);
    if (!mass_) return general_at_end<T>(pencil(), *a_.adjoint, nullptr, options, of_attempt);
    const std::unique_ptr<MassPower<T>> power = mass_->power(-1);
    Product<T> inverse_mass({power->scaling(), power->series(), power->scaling()});
    return general_at_end<T>(pencil(), *a_.adjoint, &inverse_mass, options, of_attempt);
  };
  return follow_plan<ComplexOf<T>>(monitor, attempt);
}

DSPMV_INSTANTIATE_CLASS(Eigenproblem);

}  // namespace dspmv
