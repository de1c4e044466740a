#include "jobs/reports/spectrum_report.hpp"

#include <ranges>

#include "core/standard.hpp"
#include "core/text.hpp"
#include "io/output/output.hpp"
#include "jobs/runtime/solving.hpp"

namespace dspmv {
namespace {

std::string_view advice_at_limit(Algorithm algorithm) {
  if (algorithm == Algorithm::power) {
    return "the matrix may have no one dominant value; if it has, raise --max-iterations or --tol";
  }
  if (algorithm == Algorithm::preconditioned) return "raise --max-iterations or --tol";
  return "raise --max-iterations or --tol, or --basis if the values lie in a cluster";
}

}  // namespace

template <Scalar T>
SpectrumReport<T>::SpectrumReport(const Run& run, SpectrumInput<T> input, const SpectrumOptions& options,
                                  Spectrum<T> spectrum, double seconds)
    : run_(run),
      input_(std::move(input)),
      tolerance_(options.tolerance),
      most_iterations_(options.most_iterations),
      is_near_(options.near.has_value()),
      spectrum_(std::move(spectrum)),
      seconds_(seconds) {
  run.clock.enter(Phase::write);
  results_ = take_results(spectrum_, input_.preprocessing.exponent);
}

template <Scalar T>
std::string SpectrumReport<T>::in_words(int i) const {
  constexpr int digits = std::numeric_limits<Real<T>>::digits10;
  if (!is_general()) return fmt::format("{:.{}g}", results_.values[i], digits);
  return fmt::format("{:.{}g}{:+.{}g}i", results_.values[i], digits, results_.imaginary_parts[i] + 0.0, digits);
}

template <Scalar T>
std::string SpectrumReport<T>::with_bound(int i) const {
  constexpr int room = std::numeric_limits<Real<T>>::digits10 + 6;
  const std::string value = fmt::format("{:<{}}", in_words(i), is_general() ? 2 * room : room);
  // Without symmetry a residual bounds nothing.
  if (spectrum_.algorithm == Algorithm::power) return fmt::format("{} residual {:.1e}", value, results_.residuals[i]);
  if (!is_general()) return fmt::format("{} +- {:.1e}", value, bound_of(i));
  if (results_.conditions[i] >= unknown_condition) return fmt::format("{} condition unknown", value);
  return fmt::format("{} +- {:.1e}, condition {:.2g}", value, bound_of(i), results_.conditions[i]);
}

template <Scalar T>
double SpectrumReport<T>::bound_of(int i) const {
  const int place = results_.order[i];
  const double bound =
      spectrum_.bounds.empty() ? error_bound<T>(spectrum_.residuals[place], spectrum_.norm) : spectrum_.bounds[place];
  return std::ldexp(bound, input_.preprocessing.exponent);
}

template <Scalar T>
std::vector<Complex<double>> SpectrumReport<T>::complex_values() const {
  std::vector<Complex<double>> values(results_.values.size());
  std::ranges::transform(results_.complex_values(), values.begin(),
                         [](std::complex<double> z) { return from_standard(z); });
  return values;
}

template <Scalar T>
std::pair<std::string, std::string> SpectrumReport<T>::method() const {
  const std::string basis = fmt::format(", a basis of {}", spectrum_.basis);
  switch (spectrum_.algorithm) {
    case Algorithm::jacobi:
      return {"dense Jacobi", ""};
    case Algorithm::power:
      return {"power iteration", ""};
    case Algorithm::dense:
      return {"dense", ", by LAPACK"};
    case Algorithm::preconditioned:
      return {"preconditioned", fmt::format(", by LOBPCG with multigrid, a block of {}", spectrum_.width)};
    case Algorithm::shift_invert:
      return {"shift-invert", fmt::format("{}, {}", basis, count_of(spectrum_.factorizations, "factorisation"))};
    case Algorithm::schur:
      return {"Krylov-Schur", basis};
    default:
      return {
          fmt::format("{}{}{}{}{}", spectrum_.width > 1 ? "block " : "", is_singular() ? "Golub-Kahan" : "Lanczos",
                      spectrum_.algorithm == Algorithm::folded ? " on the squared distance" : "", basis,
                      spectrum_.degree > 1 ? fmt::format(", a Chebyshev filter of degree {}", spectrum_.degree) : ""),
          ""};
  }
}

template <Scalar T>
std::string SpectrumReport<T>::check(SolverReference<T>& reference, Coverage coverage) const {
  return SpectrumChecker<T>(run_, input_, spectrum_, results_, tolerance_).check(reference, coverage);
}

template <Scalar T>
void SpectrumReport<T>::describe(const std::function<std::string(int)>& remark) const {
  const auto [name, details] = method();
  Json& result = run_.report["result"];
  result = {{"values", results_.values},
            {"residuals", results_.residuals},
            {"iterations", spectrum_.iterations},
            {"method", name},
            {"converged", is_converged()},
            {"splits_tie", spectrum_.splits_tie},
            {"ms", 1e3 * seconds_},
            {"history", json_of(spectrum_.history)}};
  if (is_general()) {
    result["values"] = complex_values();
    result["conditions"] = results_.conditions;
  }
  const bool has_sweeps = spectrum_.algorithm == Algorithm::jacobi;
  if (has_sweeps) result["sweeps"] = spectrum_.sweeps;
  run_.say("method", name + details);
  const std::string effort =
      has_sweeps ? count_of(spectrum_.sweeps, "sweep") : count_of(spectrum_.iterations, "iteration");
  run_.say("solve", (spectrum_.algorithm == Algorithm::dense ? "" : effort + ", ") + duration(seconds_));
  for (int i = 0; i < std::ssize(results_.values); ++i) {
    run_.say(i == 0 ? "values" : "", with_bound(i) + (remark ? remark(i) : ""));
  }
  if (spectrum_.algorithm == Algorithm::power && is_converged() && tolerance_ &&
      spectrum_.norm > 100 * std::abs(spectrum_.values[0])) {
    run_.warn(
        "the norm of the matrix dwarfs this value, so it is sensitive, and a larger one may have stayed hidden; leave "
        "out --tol to have that tested");
  }
  if (spectrum_.splits_tie) warn_of_tie();
}

template <Scalar T>
void SpectrumReport<T>::warn_of_tie() const {
  const auto count = static_cast<int>(results_.values.size());
  const std::string last =
      in_words(static_cast<int>(std::ranges::find(results_.order, count - 1) - results_.order.begin()));
  if (is_near_ || is_general()) {
    run_.warn(
        fmt::format("the list ends in a tie: a value that is left out is as good as {}, so the choice is arbitrary; "
                    "raise -k to get them all",
                    last));
    return;
  }
  run_.warn(fmt::format(
      "-k {} splits a repeated value: {} occurs again beyond the list, to within the "
      "tolerance, so its vectors are an arbitrary choice; raise -k to get them all, or lower --tol to "
      "tell near values apart{}",
      count, last,
      input_.preprocessing.transforms.laplacian == Laplacian::none ? ""
                                                                   : ". A graph has a 0 for each of its components"));
}

template <Scalar T>
int SpectrumReport<T>::least_known() const {
  // The largest of those that are not known, since the least may be a true zero. If all are, the widest bound counts.
  const auto rank = [&](int i) {
    const double size = std::hypot(results_.values[i], is_general() ? results_.imaginary_parts[i] : 0);
    const bool is_unknown = bound_of(i) > (is_general() ? 1e-3 : widest_bound) * size;
    return std::pair(is_unknown, is_unknown ? size : bound_of(i));
  };
  return std::ranges::max(std::views::iota(0, static_cast<int>(results_.values.size())), {}, rank);
}

template <Scalar T>
std::string SpectrumReport<T>::why_unknown() const {
  if (spectrum_.algorithm == Algorithm::power) {
    return fmt::format(
        "the matrix is so far from normal that rounding in {} could move its dominant value by over a thousandth, "
        "however small the residual. {} the matrix by a diagonal similarity; or give --tol to accept a small residual",
        precision_name<T>, is_single_precision<T> ? "Use --precision f64, or balance" : "Balance");
  }
  const int worst = least_known();
  if (!spectrum_.bounds.empty()) {
    if (bound_of(worst) <= 1e-3 * std::abs(results_.values[worst])) {
      return fmt::format(
          "a residual is still {:.1e}, and rounding in {} allows this method no less. Try another --method, or give a "
          "wider --tol",
          std::ranges::max(results_.residuals), precision_name<T>);
    }
    return fmt::format(
        "the value {} is known only to within {:.1e}, and rounding in {} allows this method no better. {} another "
        "--method, or give --tol to accept such bounds",
        in_words(worst), bound_of(worst), precision_name<T>, is_single_precision<T> ? "Use --precision f64 or" : "Try");
  }
  return fmt::format(
      "the value {:.3g} is known only to within {:.1e}, since rounding in {} goes with the norm of the matrix, {:.1e}. "
      "{} any huge entries, such as penalties; or give --tol to accept such bounds",
      results_.values[worst], bound_of(worst), precision_name<T>,
      std::ldexp(spectrum_.norm, input_.preprocessing.exponent),
      is_single_precision<T> ? "Use --precision f64, and shrink" : "Shrink");
}

template <Scalar T>
void SpectrumReport<T>::require_convergence() const {
  const std::string worst = fmt::format("a residual is still {:.1e}", std::ranges::max(results_.residuals));
  const std::string limit = fmt::format("the limit of {}", count_of(most_iterations_, "iteration"));
  switch (spectrum_.ending) {
    case Ending::converged:
      return;
    case Ending::out_of_iterations:
      give_up(run_, fmt::format("{} at {}; {}", worst, limit, advice_at_limit(spectrum_.algorithm)));
    case Ending::unconfirmed:
      if (spectrum_.algorithm == Algorithm::power) {
        give_up(run_, fmt::format("the residual is small, but {} came before the value was shown to be an eigenvalue, "
                                  "and the dominant one; raise --max-iterations",
                                  limit));
      }
      give_up(run_, fmt::format("these values are good, but {} came before the search had shown that none is missing; "
                                "raise --max-iterations",
                                limit));
    case Ending::out_of_sweeps:
      give_up(run_, fmt::format("{} after {}; raise --max-sweeps", worst, count_of(spectrum_.sweeps, "sweep")));
    case Ending::at_rounding:
      if (!tolerance_) give_up(run_, why_unknown());
      give_up(run_, fmt::format("{}, and rounding in {} allows no less; raise --tol", worst, precision_name<T>));
    case Ending::stalled:
      give_up(run_, fmt::format("the {} method has stalled, and {}; try another --method", method().first, worst));
    case Ending::indefinite:
      give_up(run_,
              "the matrix has a negative eigenvalue, which the preconditioned method does not allow for; try another "
              "--method");
    case Ending::miscounted:
      give_up(run_,
              "the factors count other eigenvalues than the search finds, so the list may be incomplete; change -k, or "
              "raise --basis");
    case Ending::only_zeros:
      give_up(run_, fmt::format("every value lies within the rounding of 0, and may be a true zero or only too small "
                                "to see. {} -k until the list holds another value, or give --tol to accept them",
                                is_single_precision<T> ? "Use --precision f64, raise" : "Raise"));
    case Ending::ill_conditioned:
      give_up(
          run_,
          fmt::format(
              "the value {} has the condition number {:.1e}, and is uncertain by {:.1e}. The matrix is far from normal "
              "or badly scaled, or the value is defective; {}balancing the matrix by a diagonal similarity may help{}",
              in_words(least_known()), results_.conditions[least_known()], bound_of(least_known()),
              is_near_ ? "" : "--near or ", tolerance_ ? ", and so may a lower --tol" : ""));
  }
}

template <Scalar T>
void SpectrumReport<T>::conclude(SolverReference<T>& reference,
                                 std::vector<typename DenseResults<T>::List> extras) const {
  const Count products = input_.entries * std::ssize(results_.values) * std::ssize(results_.sides);
  const std::optional<Coverage> coverage = coverage_for(run_, input_.entries, {.vector_products = products});
  say_verdict(run_, coverage ? check(reference, *coverage) : "");

  if (const std::string& path = run_.options.output; !path.empty()) {
    run_.clock.enter(Phase::write);
    DenseResults<T> results{{{is_singular() ? "v" : "vectors", results_.sides.data()}}, std::move(extras)};
    if (is_singular()) results.tables.push_back({"u", &results_.sides[1]});
    const auto add_list = [&]<typename Number>(const char* name, const std::vector<Number>& list) {
      results.lists.push_back({name, run_.comm().is_root() ? list : std::vector<Number>()});
    };
    is_general() ? add_list("values", complex_values()) : add_list("values", results_.values);
    add_list("residuals", results_.residuals);
    if (is_general()) add_list("conditions", results_.conditions);
    write_dense(run_.comm(), path, results, run_.report.provenance(is_converged()));
    run_.say("output", path);
  }
  require_convergence();
}

DSPMV_INSTANTIATE_CLASS(SpectrumReport);

}  // namespace dspmv
