#include "problems/row_sizes.hpp"

#include "device/local_matrix.hpp"
#include "dist/matrix/by_column.hpp"
#include "problems/matrix_survey.hpp"
#include "problems/rescaling.hpp"
#include "solvers/row_lengths.hpp"

namespace dspmv {

template <Scalar T>
RowSizes<T> measure_rows(const DistributedCsr<T>& a, int exponent) {
  // Few solves need |A|, so it is not kept. As a Matrix, it would be copied to set its ghost columns apart.
  const auto multiply_magnitudes = [&a, exponent](MultiVector<T>& x) {
    const Comm& comm = x.context().comm;
    DeviceCsr<T> rows = divided_by_power_of_two(a.share(), exponent).local;
    const std::unique_ptr<LocalMatrix<T>> magnitudes = collectively(comm, [&] {
      if (exponent == 0) rows.values = std::move(rows.values).exclusive();
      x.kernels().keep_largest(rows.values.view(), rows.values.view());
      return make_local_matrix(a.device(), std::move(rows), Format::csr);
    });
    for (int j = 0; j < x.width(); ++j) {
      const Buffer<T> column = by_column(a, collectively(comm, [&] { return Buffer<T>::copy_of(a.device(), x[j]); }));
      collectively(comm, [&] { magnitudes->multiply(column.view(), x[j], {}); });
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
