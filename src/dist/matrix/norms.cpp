#include "dist/matrix/norms.hpp"

#include "dist/matrix/matrix.hpp"
#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// Collective. Of a matrix that has no negative entry.
double largest_row_sum(DistributedCsr<double> a, Orientation orientation, PhaseClock& clock) {
  clock.enter(Phase::setup);
  Matrix<double> matrix(std::move(a), orientation, Format::csr);
  clock.enter(Phase::compute);
  const Context& context = matrix.context();
  const auto local_ones = collectively(context.comm, [&] { return std::vector(matrix.domain().local_size(), 1.0); });
  Vector<double> sums(context, matrix.range());
  matrix.apply({context, matrix.domain(), local_ones}, sums);
  return max_norm(sums);
}

}  // namespace

MatrixNorms matrix_norms(const Context& context, LocalRows<double> a, PhaseClock& clock) {
  clock.enter(Phase::upload);
  for (double& value : a.local.values) value = std::abs(value);
  DistributedCsr<double> magnitudes = upload(context, a);
  a = {};
  clock.enter(Phase::compute);
  const View<const double> values = magnitudes.local.values.view();
  MatrixNorms norms{.frobenius = root_of_squares(context, values), .max = largest_magnitude(context, values)};
  norms.one = largest_row_sum(magnitudes.share(), Orientation::transposed, clock);
  norms.inf = largest_row_sum(std::move(magnitudes), Orientation::plain, clock);
  return norms;
}

}  // namespace dspmv
