#include "jobs/reports/spectrum_report.hpp"

#include <numeric>
#include <ranges>

#include "core/text.hpp"
#include "io/output/output.hpp"
#include "jobs/checks/gathering.hpp"
#include "jobs/checks/residual_sample.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/runtime/solving.hpp"
#include "verify/spectrum_check.hpp"

namespace dspmv {

template <Scalar T>
SpectrumReport<T>::SpectrumReport(const Run& run, SpectrumInput<T> input, const SpectrumOptions& options,
                                  Spectrum<T> spectrum, double seconds)
    : run_(run),
      input_(std::move(input)),
      tolerance_(options.tolerance),
      most_iterations_(options.most_iterations),
      spectrum_(std::move(spectrum)),
      seconds_(seconds) {
  run.clock.enter(Phase::write);
  results_ = take_results(spectrum_, input_.preprocessing.exponent);
}

template <Scalar T>
std::string SpectrumReport<T>::with_bound(int i) const {
  constexpr int digits = std::numeric_limits<Real<T>>::digits10;
  const std::string value = fmt::format("{:<{}.{}g}", results_.values[i], digits + 6, digits);
  // Without symmetry a residual bounds nothing.
  if (spectrum_.algorithm == Algorithm::power) return fmt::format("{} residual {:.1e}", value, results_.residuals[i]);
  return fmt::format("{} +- {:.1e}", value, bound_of(i));
}

template <Scalar T>
double SpectrumReport<T>::bound_of(int i) const {
  const double bound = error_bound<T>(spectrum_.residuals[results_.order[i]], spectrum_.norm);
  return std::ldexp(bound, input_.preprocessing.exponent);
}

template <Scalar T>
std::string SpectrumReport<T>::method() const {
  if (spectrum_.algorithm == Algorithm::jacobi) return "dense Jacobi";
  if (spectrum_.algorithm == Algorithm::power) return "power iteration";
  return fmt::format("{}{}, a basis of {}{}", spectrum_.width > 1 ? "block " : "",
                     is_singular() ? "Golub-Kahan" : "Lanczos", spectrum_.basis,
                     spectrum_.degree > 1 ? fmt::format(", a Chebyshev filter of degree {}", spectrum_.degree) : "");
}

template <Scalar T>
void SpectrumReport<T>::describe(const std::function<std::string(int)>& remark) const {
  Json& result = run_.report["result"];
  result = {{"values", results_.values}, {"residuals", results_.residuals},      {"iterations", spectrum_.iterations},
            {"method", method()},        {"converged", is_converged()},          {"splits_tie", spectrum_.splits_tie},
            {"ms", 1e3 * seconds_},      {"history", json_of(spectrum_.history)}};
  const bool is_dense = spectrum_.algorithm == Algorithm::jacobi;
  if (is_dense) result["sweeps"] = spectrum_.sweeps;
  run_.say("method", method());
  const std::string effort =
      is_dense ? count_of(spectrum_.sweeps, "sweep") : count_of(spectrum_.iterations, "iteration");
  run_.say("solve", fmt::format("{}, {}", effort, duration(seconds_)));
  for (int i = 0; i < std::ssize(results_.values); ++i) {
    run_.say(i == 0 ? "values" : "", with_bound(i) + (remark ? remark(i) : ""));
  }
  if (spectrum_.algorithm == Algorithm::power && is_converged() && tolerance_ &&
      spectrum_.norm > 100 * std::abs(spectrum_.values[0])) {
    run_.warn(
        "the norm of the matrix dwarfs this value, so it is sensitive, and a larger one may have stayed hidden; leave "
        "out --tol to have that tested");
  }
  if (spectrum_.splits_tie) {
    run_.warn(fmt::format(
        "-k {} splits a repeated value: {:.{}g} occurs again beyond the list, to within the "
        "tolerance, so its vectors are an arbitrary choice; raise -k to get them all, or lower --tol to "
        "tell near values apart{}",
        results_.values.size(), std::ldexp(spectrum_.values.back(), input_.preprocessing.exponent),
        std::numeric_limits<Real<T>>::digits10,
        input_.preprocessing.transforms.laplacian == Laplacian::none ? ""
                                                                     : ". A graph has a 0 for each of its components"));
  }
}

template <Scalar T>
std::string SpectrumReport<T>::check(SolverReference<T>& reference, Coverage coverage) const {
  run_.clock.enter(Phase::verify);
  const auto fits = [&](std::string_view what, Count pairs) {
    return has_room_to_check(run_, what,
                             spectrum_check_bytes<T>(input_.shape, pairs, is_singular()) +
                                 scanning_bytes<Wide<T>>(input_.shape.rows, input_.entries));
  };
  std::vector<int> pairs(results_.values.size());
  std::iota(pairs.begin(), pairs.end(), 0);
  if (pairs.size() > 2 && (coverage == Coverage::sample || !fits("every pair", std::ssize(pairs)))) {
    pairs = {pairs.front(), pairs.back()};
  }
  if (pairs.size() <= 2 && !fits("whole vectors", std::ssize(pairs))) {
    reference.discard();
    return check_sampled_rows(pairs);
  }
  const bool is_full = pairs.size() == results_.values.size();
  check_whole(reference, pairs, is_full ? Coverage::full : Coverage::sample);
  return is_full ? "the residuals as reported, and orthogonality" : "the first pair and the last";
}

template <Scalar T>
std::string SpectrumReport<T>::check_sampled_rows(const std::vector<int>& pairs) const {
  const Comm& comm = run_.comm();
  const ResidualSample<T> sample(run_, input_.orientation, input_.shape, input_.entries, input_.preprocessing);
  const std::vector<Wide<T>>& means = input_.centering.means;
  Verdict verdict;
  for (const int i : pairs) {
    ResidualClaim<Wide<T>> claim{sample.at_columns(results_.sides.front()[i]),
                                 sample.at_rows(results_.sides.back()[i])};
    for (Wide<T>& element : claim.target) element *= spectrum_.values[results_.order[i]];
    for (std::size_t j = 0; j < means.size(); ++j) {
      const ExtendedOf<T> term = ExtendedOf<T>(means[j]) * results_.sides.front()[i][j];
      claim.shift += term;
      claim.shift_magnitude += taxicab(term);
    }
    claim.shift = comm.sum(claim.shift) * input_.preprocessing.unit();
    claim.shift_magnitude = comm.sum(claim.shift_magnitude) * input_.preprocessing.unit();
    claim.residual = spectrum_.residuals[results_.order[i]];
    on_root(comm, [&] { sample.judge(claim, fmt::format("the scaled residual of pair {} in a sample", i), verdict); });
  }
  check_solution(run_, is_converged(), [&] { record_verdict(run_, verdict, Coverage::sample, what_is_found()); });
  return sample.scope() + ", of the first pair and the last";
}

template <Scalar T>
void SpectrumReport<T>::check_whole(SolverReference<T>& reference, const std::vector<int>& pairs,
                                    Coverage coverage) const {
  const Preprocessing& preprocessing = input_.preprocessing;
  SpectrumClaim<T> claim{.norm = spectrum_.norm};
  if (is_converged()) claim.tolerance = tolerance_.value_or(default_tolerance<T>);
  for (const int i : pairs) {
    claim.values.push_back(spectrum_.values[results_.order[i]]);
    claim.residuals.push_back(spectrum_.residuals[results_.order[i]]);
    claim.v.push_back(results_.sides[0][i]);
    if (is_singular()) claim.u.push_back(results_.sides[1][i]);
  }
  HostColumns<T> v;
  HostColumns<T> u;
  if (run_.comm().size() > 1) {
    v = gather_columns(run_, claim.v);
    u = gather_columns(run_, claim.u);
    claim.v.assign(v.begin(), v.end());
    claim.u.assign(u.begin(), u.end());
  }
  const std::vector<Wide<T>> means = gather_stretches(run_.comm(), input_.centering.means);
  check_solution(run_, is_converged(), [&] {
    const ReferenceOperator<T>& a = reference.divided_by(preprocessing.exponent);
    Verdict verdict = check_spectrum(a, claim);
    if (preprocessing.is_centered) check_centering(a, means, input_.centering.squares, verdict);
    record_verdict(run_, verdict, coverage, what_is_found());
  });
}

template <Scalar T>
std::string SpectrumReport<T>::why_unknown() const {
  if (spectrum_.algorithm == Algorithm::power) {
    return fmt::format(
        "the matrix is so far from normal that rounding in {} could move its dominant value by over a thousandth, "
        "however small the residual. {} the matrix by a diagonal similarity; or give --tol to accept a small residual",
        precision_name<T>, is_single_precision<T> ? "Use --precision f64, or balance" : "Balance");
  }
  // The largest of those that are not known, since the least may be a true zero.
  const auto size_if_unknown = [&](int i) {
    return bound_of(i) > widest_bound * std::abs(results_.values[i]) ? std::abs(results_.values[i]) : -1;
  };
  const int worst =
      std::ranges::max(std::views::iota(0, static_cast<int>(results_.values.size())), {}, size_if_unknown);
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
      give_up(run_,
              fmt::format("{} at {}; {}", worst, limit,
                          spectrum_.algorithm == Algorithm::power
                              ? "the matrix may have no one dominant value; if it has, raise --max-iterations or --tol"
                              : "raise --max-iterations or --tol, or --basis if the values lie in a cluster"));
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
    const std::vector<double> none;
    results.lists.push_back({"values", run_.comm().is_root() ? results_.values : none});
    results.lists.push_back({"residuals", run_.comm().is_root() ? results_.residuals : none});
    write_dense(run_.comm(), path, results, run_.report.provenance(is_converged()));
    run_.say("output", path);
  }
  require_convergence();
}

DSPMV_INSTANTIATE_CLASS(SpectrumReport);

}  // namespace dspmv
