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

template <Scalar T>
MatrixNorms matrix_norms(DistributedCsr<T> a, PhaseClock& clock) {
  const Context& context = *a.context;
  clock.enter(Phase::compute);
  // They are doubles, since a sum of floats may overflow or lose digits where the norm does not.
  DistributedCsr<double> magnitudes = collectively(context.comm, [&]() -> DistributedCsr<double> {
    DeviceCsr<T> rows = std::move(a.local);
    const bool spills = 2 * rows.entries() * entry_bytes<double> > a.device().room();
    Buffer<double> values = a.device().spilling_if(spills, [&] { return a.kernels().magnitudes(rows.values.view()); });
    return {&context, a.distribution, {rows.cols, std::move(rows.starts), std::move(rows.columns), std::move(values)}};
  });
  const View<const double> values = magnitudes.local.values.view();
  MatrixNorms norms{.frobenius = root_of_squares(context, values), .max = largest_magnitude(context, values)};
  norms.one = largest_row_sum(magnitudes.share(), Orientation::transposed, clock);
  norms.inf = largest_row_sum(std::move(magnitudes), Orientation::plain, clock);
  return norms;
}

DSPMV_INSTANTIATE(matrix_norms);

}  // namespace dspmv
