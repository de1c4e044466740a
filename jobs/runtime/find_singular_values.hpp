#pragma once

#include "jobs/reports/spectrum_report.hpp"
#include "jobs/runtime/checkpoints.hpp"
#include "jobs/runtime/solving.hpp"
#include "problems/singular_values.hpp"

namespace dspmv {

/// Collective. Solves the request `repeat` times. `input` says how the rows came from their
/// source.
template <Scalar T>
SpectrumReport<T> find_singular_values(const Run& run, DistributedCsr<T> matrix, SpectrumInput<T> input,
                                       const SvdsRequest<Wide<T>>& request, Checkpoints<T>& checkpoints,
                                       Count repeat = 1) {
  ReusableRows<T> rows(std::move(matrix), repeat > 1);
  SpectrumOptions options;
  Spectrum<T> spectrum;
  const double seconds = time_solves(run, repeat, request.k, [&](const Observer& observer) {
    spectrum = {};
    StoredMatrix<T> a = take_for_solve(run, rows);
    SingularValueProblem<T> problem(a, request);
    options = problem.options();
    input.preprocessing.exponent = problem.exponent();
    checkpoints.identify("scale", std::to_string(input.preprocessing.exponent));
    run.clock.enter(Phase::compute);
    spectrum = problem.solve({observer, checkpoints.store()});
  });
  return {run, std::move(input), options, std::move(spectrum), seconds};
}

}  // namespace dspmv
