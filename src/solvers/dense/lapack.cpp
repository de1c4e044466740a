#include "solvers/dense/lapack.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACKE asks for these, and BLAS has those names
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

extern "C" {
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*, const int*,
            const double*, const int*, const double*, double*, const int*, std::size_t, std::size_t);
void zgemm_(const char*, const char*, const int*, const int*, const int*, const std::complex<double>*,
            const std::complex<double>*, const int*, const std::complex<double>*, const int*,
            const std::complex<double>*, std::complex<double>*, const int*, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace dspmv {
namespace {

template <WideScalar V>
constexpr auto routine_for(auto real, auto complex) {
  return std::get<is_complex<V> ? 1 : 0>(std::pair(real, complex));
}

int rows_of(const auto& a) {
  return static_cast<int>(a.rows());
}

int cols_of(const auto& a) {
  return static_cast<int>(a.cols());
}

/// LAPACK refuses 0 even for an empty matrix.
int stride_of(const auto& a) {
  return std::max(1, rows_of(a));
}

void require_success(int status, std::string_view task) {
  if (status == LAPACK_WORK_MEMORY_ERROR) throw std::bad_alloc();
  if (status < 0) throw failure("a product with the matrix overflowed or is not a number");  // LAPACKE tests for that
  if (status > 0) throw failure("LAPACK could not find {} (its INFO is {})", task, status);
}

}  // namespace

template <WideScalar V>
DenseMatrix<V> dense_product(const DenseMatrix<V>& a, const DenseMatrix<V>& b) {
  DenseMatrix<V> c(a.rows(), b.cols());
  const std::array sizes{rows_of(a), cols_of(b), cols_of(a), stride_of(a), stride_of(b)};
  const auto& [rows, cols, terms, stride_of_a, stride_of_b] = sizes;
  const Standard<V> one = 1;
  const Standard<V> zero = 0;
  routine_for<V>(dgemm_, zgemm_)("N", "N", &rows, &cols, &terms, &one, a.data(), &stride_of_a, b.data(), &stride_of_b,
                                 &zero, c.data(), &stride_of_a, 1, 1);
  return c;
}

template <WideScalar V>
std::optional<DenseMatrix<V>> dense_solution(DenseMatrix<V> a, DenseMatrix<V> b) {
  std::vector<int> pivots(a.rows());
  const int status = routine_for<V>(LAPACKE_dgesv, LAPACKE_zgesv)(LAPACK_COL_MAJOR, rows_of(a), cols_of(b), a.data(),
                                                                  stride_of(a), pivots.data(), b.data(), stride_of(b));
  if (status > 0) return std::nullopt;
  require_success(status, "a solution");
  return b;
}

double least_singular_value(ComplexMatrix a) {
  Eigen::VectorXd values(std::min(a.rows(), a.cols()));
  require_success(LAPACKE_zgesdd(LAPACK_COL_MAJOR, 'N', rows_of(a), cols_of(a), a.data(), stride_of(a), values.data(),
                                 nullptr, 1, nullptr, 1),
                  "singular values");
  return values.minCoeff();
}

template <WideScalar V>
DenseMatrix<V> orthonormalized(DenseMatrix<V> a) {
  DenseVector<V> reflectors(a.cols());
  require_success(routine_for<V>(LAPACKE_dgeqrf, LAPACKE_zgeqrf)(LAPACK_COL_MAJOR, rows_of(a), cols_of(a), a.data(),
                                                                 stride_of(a), reflectors.data()),
                  "a QR factorisation");
  require_success(routine_for<V>(LAPACKE_dorgqr, LAPACKE_zungqr)(LAPACK_COL_MAJOR, rows_of(a), cols_of(a), cols_of(a),
                                                                 a.data(), stride_of(a), reflectors.data()),
                  "a QR factorisation");
  return a;
}

template <WideScalar V>
HermitianPairs<V> hermitian_pairs(DenseMatrix<V> a) {
  Eigen::VectorXd values(a.rows());
  require_success(routine_for<V>(LAPACKE_dsyevd, LAPACKE_zheevd)(LAPACK_COL_MAJOR, 'V', 'L', rows_of(a), a.data(),
                                                                 stride_of(a), values.data()),
                  "the eigenvalues");
  return {std::move(values), std::move(a)};
}

template <WideScalar V>
std::optional<HermitianPairs<V>> definite_pairs(DenseMatrix<V> a, DenseMatrix<V> m) {
  Eigen::VectorXd values(a.rows());
  const int status = routine_for<V>(LAPACKE_dsygvd, LAPACKE_zhegvd)(
      LAPACK_COL_MAJOR, 1, 'V', 'L', rows_of(a), a.data(), stride_of(a), m.data(), stride_of(m), values.data());
  if (status > rows_of(a)) return std::nullopt;
  require_success(status, "the eigenvalues");
  return HermitianPairs<V>{std::move(values), std::move(a)};
}

template <WideScalar V>
Eigen::VectorXd balance_rows_and_columns(DenseMatrix<V>& a) {
  Eigen::VectorXd scales(a.rows());
  int first = 0;
  int last = 0;
  require_success(routine_for<V>(LAPACKE_dgebal, LAPACKE_zgebal)(LAPACK_COL_MAJOR, 'S', rows_of(a), a.data(),
                                                                 stride_of(a), &first, &last, scales.data()),
                  "a balance");
  return scales;
}

template <WideScalar V>
Schur<V> Schur<V>::of(DenseMatrix<V> a, const ByValue& negligible) {
  const int n = rows_of(a);
  DenseMatrix<V> z(n, n);
  DenseVector<V> values(2 * n);
  int sorted = 0;
  int status = 0;
  if constexpr (is_complex<V>) {
    status = LAPACKE_zgees(LAPACK_COL_MAJOR, 'V', 'N', nullptr, n, a.data(), n, &sorted, values.data(), z.data(), n);
  } else {
    status = LAPACKE_dgees(LAPACK_COL_MAJOR, 'V', 'N', nullptr, n, a.data(), n, &sorted, values.data(), &values[n],
                           z.data(), n);
  }
  require_success(status, "the Schur form");
  for (int i = 1; i < n; ++i) {
    const double below = std::abs(a(i, i - 1));
    const double imaginary = std::sqrt(below) * std::sqrt(std::abs(a(i - 1, i)));
    if (std::max(below, imaginary) <= negligible(a(i, i))) a(i, i - 1) = 0;
  }
  return {std::move(a), std::move(z)};
}

template <WideScalar V>
std::complex<double> Schur<V>::value(Count i) const {
  const bool is_second = is_second_of_pair(i);
  if (!is_second && !is_second_of_pair(i + 1)) return form(i, i);
  const Count first = is_second ? i - 1 : i;
  const double imaginary = std::sqrt(std::abs(form(first, first + 1))) * std::sqrt(std::abs(form(first + 1, first)));
  return {std::real(form(first, first)), is_second ? -imaginary : imaginary};
}

template <WideScalar V>
int Schur<V>::whole(int count) const {
  return count + (is_second_of_pair(count) ? 1 : 0);
}

template <WideScalar V>
void Schur<V>::sort(const ByValue& level, int count) {
  const int n = rows_of(form);
  for (int place = 0; place < count; place = whole(place + 1)) {
    int best = place;
    for (int i = place; i < n; i = whole(i + 1)) {
      if (level(value(i)) > level(value(best))) best = i;
    }
    // The work routines spare a test of both matrices. A swap fails only for values that are too near to tell apart.
    int from = best + 1;
    int to = place + 1;
    if constexpr (is_complex<V>) {
      LAPACKE_ztrexc_work(LAPACK_COL_MAJOR, 'V', n, form.data(), n, vectors.data(), n, from, to);
    } else {
      Eigen::VectorXd work(n);
      LAPACKE_dtrexc_work(LAPACK_COL_MAJOR, 'V', n, form.data(), n, vectors.data(), n, &from, &to, work.data());
    }
  }
}

template <WideScalar V>
ComplexMatrix Schur<V>::eigenvectors(int count, Hand hand) const {
  const int n = rows_of(form);
  std::vector<int> is_chosen(n);
  std::fill_n(is_chosen.begin(), count, 1);
  DenseMatrix<V> triangle = form;  // which LAPACK changes for a while
  DenseMatrix<V> found = DenseMatrix<V>::Zero(n, count);
  int columns = 0;
  require_success(routine_for<V>(LAPACKE_dtrevc, LAPACKE_ztrevc)(LAPACK_COL_MAJOR, hand == Hand::left ? 'L' : 'R', 'S',
                                                                 is_chosen.data(), n, triangle.data(), n, found.data(),
                                                                 n, found.data(), n, count, &columns),
                  "the eigenvectors");
  ComplexMatrix result = found.template cast<std::complex<double>>();
  for (int j = 1; j < count; ++j) {
    if (!is_second_of_pair(j)) continue;  // whose columns are the two parts of the first vector
    result.col(j - 1) += std::complex<double>(0, 1) * result.col(j);
    result.col(j) = result.col(j - 1).conjugate();
  }
  result.colwise().normalize();
  return result;
}

DSPMV_INSTANTIATE_WIDE(dense_product);
DSPMV_INSTANTIATE_WIDE(dense_solution);
DSPMV_INSTANTIATE_WIDE(orthonormalized);
DSPMV_INSTANTIATE_WIDE(hermitian_pairs);
DSPMV_INSTANTIATE_WIDE(definite_pairs);
DSPMV_INSTANTIATE_WIDE(balance_rows_and_columns);
DSPMV_INSTANTIATE_WIDE_CLASS(Schur);

}  // namespace dspmv
