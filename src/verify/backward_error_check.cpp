// The solver's tests of rows and columns, with exact lengths. The matrix is [A; damp I]. docs/accuracy.md has the
// bounds.

#include "verify/backward_error_check.hpp"

namespace dspmv {
namespace {

/// An element of a product with x or with r.
struct Element {
  Wide sum = 0;
  double magnitude = 0;
  double balanced_squares = 0;  ///< Of its entries, each over the length of the column or row that crosses there.
  Count terms = 0;

  void add(double entry, double factor, double crossing_length) {
    sum += Wide{entry} * factor;
    magnitude += std::abs(entry * factor);
    if (entry != 0) balanced_squares += (entry / crossing_length) * (entry / crossing_length);
    ++terms;
  }
};

/// The largest element of x or of r, as it is and times the length of its column or row.
struct Size {
  double plain = 0;
  double balanced = 0;

  void add(double element, double length) {
    plain = std::max(plain, std::abs(element));
    balanced = std::max(balanced, std::abs(element) * length);
  }
};

template <Scalar T>
class BackwardErrorCheck {
 public:
  BackwardErrorCheck(const ReferenceOperator<T>& a, const LeastSquaresClaim& claim, Verdict& verdict)
      : a_(a), claim_(claim), verdict_(verdict), lengths_(a.shape().cols), gradient_(a.shape().cols) {
    for (Index j = 0; j < std::ssize(lengths_); ++j) {
      lengths_[j] = static_cast<double>(std::sqrt(a.squares(j) + Wide{claim.damp} * claim.damp));
      x_size_.add(claim.x[j], lengths_[j]);
    }
  }

  void run(const ResidualCertificate& certificate) {
    const auto [rows, cols] = a_.shape();
    a_.for_each_row([&](Index i, std::span<const Index> columns, std::span<const double> values) {
      judge_row(i, claim_.b[i], certificate, columns, values);
    });
    for (Index j = 0; claim_.damp != 0 && j < cols; ++j) {
      judge_row(rows + j, 0, certificate, {&j, 1}, {&claim_.damp, 1});
    }
    for (Index j = 0; !certificate.is_compatible && j < cols; ++j) {
      const Wide bound =
          certificate.tolerance * scale_of(gradient_[j], lengths_[j], r_size_) + rounding_of(gradient_[j]);
      verdict_.compare(gradient_[j].sum, 0, bound, [&] { return fmt::format("the scaled A^T r in column {}", j); });
    }
  }

 private:
  void judge_row(Index i, double b, const ResidualCertificate& certificate, std::span<const Index> columns,
                 std::span<const double> values) {
    Wide squares = 0;
    for (const double value : values) squares += Wide{value} * value;
    const auto length = static_cast<double>(std::sqrt(squares));
    const double r = certificate.r[i];
    Element product;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      product.add(values[k], claim_.x[columns[k]], lengths_[columns[k]]);
      gradient_[columns[k]].add(values[k], r, length);
    }
    r_size_.add(r, length);

    const Wide scale = std::max<Wide>(scale_of(product, length, x_size_), std::abs(b));
    verdict_.compare(b - product.sum, certificate.is_compatible ? 0 : r,
                     certificate.tolerance * scale + rounding_of(product),
                     [&] { return fmt::format("the scaled residual in row {}", i); });
  }

  /// With room for the solver's lengths, which are estimates.
  static Wide scale_of(const Element& element, double length, Size size) {
    constexpr double slack = 16;
    return slack * std::min(length * size.plain, std::sqrt(element.balanced_squares) * size.balanced);
  }

  /// A solver's products add a long row in pieces.
  static Wide rounding_of(const Element& element) {
    constexpr Count longest_chain = 600;
    return rounding_growth<T>(std::min(element.terms, longest_chain) + 4) * element.magnitude +
           (element.terms + 1) * Wide{std::numeric_limits<T>::min()};
  }

  const ReferenceOperator<T>& a_;
  const LeastSquaresClaim& claim_;
  Verdict& verdict_;
  std::vector<double> lengths_;  ///< Of the columns.
  std::vector<Element> gradient_;
  Size x_size_;
  Size r_size_;
};

}  // namespace

template <Scalar T>
void check_backward_errors(const ReferenceOperator<T>& a, const LeastSquaresClaim& claim,
                           const ResidualCertificate& certificate, Verdict& verdict) {
  BackwardErrorCheck<T>(a, claim, verdict).run(certificate);
}

DSPMV_INSTANTIATE(check_backward_errors);

}  // namespace dspmv
