#include "jobs/checks/spectrum_checker.hpp"

#include <numeric>

#include "jobs/checks/residual_sample.hpp"
#include "jobs/runtime/solving.hpp"
#include "verify/spectrum_check.hpp"

namespace dspmv {

template <Scalar T>
std::unique_ptr<MatrixSource> SpectrumChecker<T>::reopen_mass() const {
  return reopen(run_, run_.options.matrices.back(), input_.orientation, input_.shape);
}

template <Scalar T>
std::string SpectrumChecker<T>::check(SolverReference<T>& reference, Coverage coverage) const {
  run_.clock.enter(Phase::verify);
  const auto fits = [&](std::string_view what, Count pairs) {
    return has_room_to_check(run_, what,
                             spectrum_check_bytes<T>(input_.shape, input_.has_mass ? 2 * pairs : pairs, is_singular()) +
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
  if (!is_full) return "the first pair and the last";
  return spectrum_.conditions.empty() ? "the residuals as reported, and orthogonality" : "the residuals as reported";
}

template <Scalar T>
std::string SpectrumChecker<T>::check_sampled_rows(const std::vector<int>& pairs) const {
  const Comm& comm = run_.comm();
  const ResidualSample<T> sample(run_, input_.orientation, input_.shape, input_.entries, input_.preprocessing);
  const std::vector<Wide<T>>& means = input_.centering.means;
  std::unique_ptr<SampledRows<T>> mass;
  check_on_root(run_, [&] {
    if (input_.has_mass) mass = std::make_unique<SampledRows<T>>(*reopen_mass(), mass_preprocessing(), sample.rows());
  });
  Verdict verdict;
  for (const int i : pairs) {
    const std::vector<T>& image = results_.sides.back()[i];
    ResidualClaim<Wide<T>> claim{sample.at_columns(results_.sides.front()[i]),
                                 input_.has_mass ? sample.image_under(mass.get(), image) : sample.at_rows(image)};
    const std::complex<double> value = spectrum_.value(results_.order[i]);
    for (Wide<T>& element : claim.target) element *= from_parts<T>(value.real(), value.imag());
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
void SpectrumChecker<T>::check_whole(SolverReference<T>& reference, const std::vector<int>& pairs,
                                     Coverage coverage) const {
  const Preprocessing& preprocessing = input_.preprocessing;
  SpectrumClaim<T> claim{.norm = spectrum_.norm, .mass_norm = spectrum_.mass_norm};
  if (is_converged()) claim.tolerance = tolerance_.value_or(default_tolerance<T>);
  for (const int i : pairs) {
    const auto take = [&](const std::vector<double>& from, std::vector<double>& to) {
      if (!from.empty()) to.push_back(from[results_.order[i]]);
    };
    take(spectrum_.values, claim.values);
    take(spectrum_.residuals, claim.residuals);
    take(spectrum_.bounds, claim.bounds);
    take(spectrum_.imaginary_parts, claim.imaginary_parts);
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
    const std::unique_ptr<MatrixSource> source = input_.has_mass ? reopen_mass() : nullptr;
    const auto mass =
        source ? std::make_unique<ReferenceOperator<T>>(*source, mass_preprocessing(), Sides::one) : nullptr;
    if (mass) mass->set_exponent(std::ilogb(claim.mass_norm));  // so that its squares stay in range
    Verdict verdict = claim.bounds.empty() ? check_spectrum(a, claim) : check_pencil(a, mass.get(), claim);
    if (preprocessing.is_centered) check_centering(a, means, input_.centering.squares, verdict);
    record_verdict(run_, verdict, coverage, what_is_found());
  });
}

DSPMV_INSTANTIATE_CLASS(SpectrumChecker);

}  // namespace dspmv
