#include "problems/row_sizes.hpp"

#include "dist/matrix/matrix.hpp"
#include "problems/matrix_survey.hpp"
#include "problems/rescaling.hpp"
#include "solvers/row_lengths.hpp"

namespace dspmv {

template <Scalar T>
RowSizes<T> measure_rows(const DistributedCsr<T>& a, int exponent) {
  // Few solves need |A|, so it is not kept.
  const auto multiply_magnitudes = [&a, exponent](MultiVector<T>& x) {
    DistributedCsr<T> rows = divided_by_power_of_two(a.share(), exponent);
    Buffer<T>& values = rows.local.values;
    if (exponent == 0) collectively(x.context().comm, [&] { values = std::move(values).exclusive(); });
    x.kernels().keep_largest(values.view(), values.view());
    Matrix<T> magnitudes(std::move(rows), Orientation::plain, Format::csr);
    Vector<T> column(x.context(), x.layout());
    for (int j = 0; j < x.width(); ++j) {
      magnitudes.multiply(x[j], column.block(), {});
      x.assign(j, column.view());
    }
  };
  return {row_lengths_of(a, exponent), multiply_magnitudes};
}

template <Scalar T>
RowSizes<T> estimate_rows(Operator<T>& a) {
  // The lengths of the rows of A diag(x) fall short of |A| |x| by the root of the terms in a row at most.
  const auto multiply_magnitudes = [&a](MultiVector<T>& x) {
    for (int j = 0; j < x.width(); ++j) {
      const auto multiply = [&](Vector<T>& random, Vector<T>& product) {
        x.kernels().scale(x[j], random.view(), random.view());
        a.apply(random, product);
      };
      x.assign(j, estimate_row_lengths<T>(a.context(), a.domain(), a.range(), 1, multiply).view());
    }
  };
  const auto multiply = [&](Vector<T>& random, Vector<T>& product) { a.apply(random, product); };
  return {estimate_row_lengths<T>(a.context(), a.domain(), a.range(), 1, multiply), multiply_magnitudes};
}

DSPMV_INSTANTIATE(measure_rows);
DSPMV_INSTANTIATE(estimate_rows);

}  // namespace dspmv
