#include <ranges>

#include "solvers/dense/gathering.hpp"
#include "solvers/eigen/accuracy.hpp"
#include "solvers/eigen/ritz_pairs.hpp"

namespace dspmv {

template <Scalar T>
Spectrum<T> jacobi(Operator<T>& a, const SpectrumOptions& options) {
  const Comm& comm = a.context().comm;
  const auto n = static_cast<int>(a.domain().total());
  std::vector<Wide<T>> dense = dense_on_root(a);
  Diagonalization<Wide<T>> all{.values = std::vector<double>(n), .vectors = {}};
  on_root(comm, [&] {
    // The kernel's tolerance is of the Frobenius norm, which is up to sqrt(n) times the 2-norm.
    const double within_reach = 4 * std::sqrt(n) * std::numeric_limits<double>::epsilon();
    const double tolerance = std::max(options.tolerance.value_or(0) / (2 * std::sqrt(n)), within_reach);
    all = a.context().device->template kernels<T>().dense().jacobi(std::move(dense), n, tolerance, options.most_sweeps);
  });
  comm.broadcast_each(all.values);

  OperatorPair<T> operators(a, nullptr, block_width);
  Spectrum<T> result{.bases = operators.make_bases(options.count),
                     .algorithm = Algorithm::jacobi,
                     .sweeps = comm.broadcast(all.sweeps),
                     .basis = n};
  const std::vector<int> order = best_first(all.values, options.which);
  scatter_columns(result.bases[0], options.count,
                  [&](int i) { return DenseVector<Wide<T>>::Map(as_standard(&all.vectors[Count{order[i]} * n]), n); });
  const RitzPairs<Wide<T>> pairs = measure(operators, result.bases, options.count);
  result.values = pairs.values;
  result.residuals = pairs.residuals;
  for (const double value : all.values) result.norm = std::max(result.norm, std::abs(value));

  const Accuracy<T> accuracy{options.tolerance, [&] { return operators.light_rows(); }, result.norm};
  const double worst = std::ranges::max(result.residuals);
  std::vector<double> others;
  for (const int i : order | std::views::drop(options.count)) others.push_back(all.values[i]);
  bool is_known = !accuracy.begins_in_rounding(pairs.values, others);
  for (int i = 0; i < options.count; ++i) is_known = is_known && accuracy.is_known(pairs.values[i], pairs.residuals[i]);
  if (!comm.broadcast(all.is_converged)) {
    result.ending = Ending::out_of_sweeps;
  } else if (worst > accuracy.promise() || !is_known) {
    result.ending = Ending::at_rounding;
  } else if (options.count < n) {
    const double last = level_of(all.values[order[options.count - 1]], options.which);
    result.splits_tie = last - level_of(all.values[order[options.count]], options.which) <= accuracy.tie(last);
  }
  const int converged = result.ending == Ending::converged ? options.count : 0;
  result.history.add({Activity::jacobi, 0, converged, worst == 0 ? 0 : worst / result.norm});
  return result;
}

DSPMV_INSTANTIATE(jacobi);

}  // namespace dspmv
