#include "solvers/linear/lsqr_errors.hpp"

#include "solvers/row_lengths.hpp"

namespace dspmv {
namespace {

template <Scalar T>
double largest_ratio(const Vector<T>& x, const Vector<T>& divisors) {
  Vector<T> ratios = copy_of(x);
  divide_each(ratios, divisors);
  return max_norm(ratios);
}

template <Scalar T>
LsqrErrors::Norm norm_of(const Vector<T>& x, const Vector<T>& scale) {
  return {two_norm(x), std::sqrt(x.layout().total()) * least_positive(scale)};
}

}  // namespace

template <Scalar T>
LsqrErrorEstimator<T>::LsqrErrorEstimator(DampedMatrix<T>& a, const Vector<T>* scales)
    : a_(a),
      scales_(scales),
      rows_{estimate_lengths(Orientation::plain, nullptr), Vector<T>(a.context(), a.range(), 0)},
      columns_{estimate_lengths(Orientation::adjoint, nullptr), estimate_lengths(Orientation::adjoint, &rows_.plain)} {
  rows_.balanced = estimate_lengths(Orientation::plain, &columns_.plain);
  const Vector<T> columns = scaled(columns_.plain);
  const Vector<T>& rows = scales == nullptr ? rows_.plain : rows_.balanced;
  norm_ = std::max(max_norm(rows), max_norm(columns));
  shortest_row_ = least_positive(rows);
  shortest_ = least_positive(a.range().total() >= a.domain().total() ? columns : rows);
  largest_scale_ = largest_ratio(columns, columns_.plain);
}

template <Scalar T>
Vector<T> LsqrErrorEstimator<T>::estimate_lengths(Orientation orientation, const Vector<T>* divisors) const {
  const bool is_plain = orientation == Orientation::plain;
  const auto multiply = [&](Vector<T>& x, Vector<T>& y) {
    if (divisors != nullptr) divide_each(x, *divisors);
    is_plain ? a_.multiply(x.block(), y.block()) : a_.multiply_adjoint(x.block(), y.block());
  };
  return estimate_row_lengths<T>(a_.context(), is_plain ? a_.domain() : a_.range(), is_plain ? a_.range() : a_.domain(),
                                 a_.reserve_blocks(), multiply);
}

template <Scalar T>
Vector<T> LsqrErrorEstimator<T>::scaled(const Vector<T>& x) const {
  Vector<T> result = copy_of(x);
  if (scales_ != nullptr) multiply_each(result, *scales_);
  return result;
}

/// The length of the row times the largest element of x, both as the matrix stands and with columns of length 1. The
/// smaller counts. The elements of x themselves would not do: a row that meets only zeros could never pass.
template <Scalar T>
Vector<T> LsqrErrorEstimator<T>::scale_of_product(const Lengths& rows, const Lengths& columns, const Vector<T>& x) {
  Vector<T> balanced_x = copy_of(x);
  multiply_each(balanced_x, columns.plain);
  Vector<T> plain = times(max_norm(x), rows.plain);
  Vector<T> balanced = times(max_norm(balanced_x), rows.balanced);
  // min(p, q) = p (q / max(p, q))
  Vector<T> larger = copy_of(plain);
  keep_largest(balanced, larger);
  divide_each(balanced, larger);
  multiply_each(plain, balanced);
  return plain;
}

template <Scalar T>
LsqrErrors LsqrErrorEstimator<T>::judge(const Vector<T>& b, const Vector<T>& x, const Vector<T>& r,
                                        const Vector<T>& true_residual, double least) const {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  LsqrErrors errors;

  Vector<T> row_scale = scale_of_product(rows_, columns_, x);
  const double residual_noise = epsilon * max_norm(row_scale);
  keep_largest(b, row_scale);
  Vector<T> drift = copy_of(true_residual);
  axpby(-1, r, 1, drift);
  errors.drift = largest_ratio(drift, row_scale);
  errors.rows = largest_ratio(r, row_scale);
  errors.residual = norm_of(r, row_scale);

  Vector<T> gradient = Vector<T>::zeros(a_.context(), a_.domain());
  a_.multiply_adjoint(r.block(), gradient.block());
  gradient = scaled(gradient);
  const Vector<T> column_scale = scaled(scale_of_product(columns_, rows_, r));
  errors.columns = largest_ratio(gradient, column_scale);
  errors.gradient = norm_of(gradient, column_scale);

  // An error in r moves x by up to 1 / sigma of itself, and one in A^H r by 1 / sigma^2. A short column is such a
  // sigma even if the steps have not met it, but only its own element of A^H r bears on it.
  const double size = max_norm(x);
  const double tallness = static_cast<double>(r.layout().total()) / static_cast<double>(x.layout().total());
  const double in_residual = max_norm(r) * std::sqrt(std::max(1.0, tallness));
  const double in_gradient = size == 0 ? 0 : max_norm(gradient) + (epsilon * max_norm(column_scale));
  const double in_columns = largest_ratio(gradient, scaled(columns_.plain));
  const double unfitted = std::max(std::min(in_residual, in_gradient / least) / least, in_columns / shortest_);
  const double sigma = std::min(least, shortest_);
  const auto relative = [&](double error) {
    error *= largest_scale_;
    // If A can fit no part of b, x is all rounding error, and only the size that it might have had is a measure.
    const double possible = largest_scale_ * max_norm(column_scale) / (norm_ * norm_);
    const bool is_zero = size <= 10 * error && error <= std::sqrt(epsilon) * possible;
    return error == 0 ? 0 : error / (is_zero ? possible : size);
  };
  errors.forward = relative((std::max(residual_noise, max_norm(drift)) / sigma) + unfitted);
  errors.rounding = relative(residual_noise / sigma);
  errors.least_singular_value = sigma;
  return errors;
}

DSPMV_INSTANTIATE_CLASS(LsqrErrorEstimator);

}  // namespace dspmv
