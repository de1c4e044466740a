// The solver's tests of rows and columns, with exact lengths. The matrix is [A; damp I]. docs/accuracy.md has the
// bounds.

#include "verify/backward_error_check.hpp"

#include "verify/by_columns.hpp"

namespace dspmv {
namespace {

/// An element of x or of r, with the length of its column or row.
template <WideScalar V>
struct Factor {
  V value = 0;
  double length = 0;
};

/// An element of a product with x or with r.
template <WideScalar V>
struct alignas(32) Element {
  CompensatedSum<V> sum;
  double magnitude = 0;         ///< Of the real products in its terms.
  double balanced_squares = 0;  ///< Of its entries, each over the length of the column or row that crosses there.

  void add(V entry, Factor<V> factor) {
    sum.add_product({entry}, factor.value);
    magnitude += size_of_product(entry, factor.value);
    if (entry != 0) balanced_squares += squared_magnitude(entry / factor.length);
  }
};

/// The largest element of x or of r, as it is and times the length of its column or row.
struct Size {
  double plain = 0;
  double balanced = 0;

  template <WideScalar V>
  void add(Factor<V> element) {
    const double size = magnitude(element.value);
    plain = std::max(plain, size);
    balanced = std::max(balanced, size * element.length);
  }
};

template <Scalar T>
class BackwardErrorCheck {
 public:
  using V = Wide<T>;

  BackwardErrorCheck(const ReferenceOperator<T>& a, const LeastSquaresClaim<V>& claim,
                     const ResidualCertificate<V>& certificate, Verdict& verdict)
      : a_(a),
        claim_(claim),
        certificate_(certificate),
        verdict_(verdict),
        unknowns_(a.shape().cols),
        gradient_(large_vector<Element<V>>(certificate.is_compatible ? 0 : a.shape().cols)) {
    for (Index j = 0; j < std::ssize(unknowns_); ++j) {
      unknowns_[j] = {claim.x[j], static_cast<double>(std::sqrt(a.squares(j) + Extended{claim.damp} * claim.damp))};
      x_size_.add(unknowns_[j]);
    }
  }

  void run() {
    const Shape shape = a_.shape();
    a_.scan([&](const Task& task, Index first_row, const GlobalCsr<V>& block) { judge_rows(task, first_row, block); },
            column_stripes + 1);
    const auto judge_damping = [&](const Task& task) {
      GlobalCsr<V> block{shape.cols};
      const Index first = task.index * task_elements;
      for (Index j = first; j < std::min(first + task_elements, shape.cols); ++j) {
        block.columns.push_back(j);
        block.values.push_back(claim_.damp);
        block.starts.push_back(std::ssize(block.columns));
      }
      judge_rows(task, shape.rows + first, block);
    };
    if (claim_.damp != 0) parallel_for(ceil_div(shape.cols, task_elements), judge_damping, column_stripes + 1);
    for (Index j = 0; j < std::ssize(gradient_); ++j) {
      const Extended bound = certificate_.tolerance * scale_of(gradient_[j], unknowns_[j].length, r_size_) +
                             rounding_of(gradient_[j], a_.terms(j) + (claim_.damp == 0 ? 0 : 1));
      verdict_.compare(gradient_[j].sum.value(), 0, bound,
                       [&] { return fmt::format("the scaled {} r in column {}", adjoint_symbol<T>, j); });
    }
  }

 private:
  void judge_rows(const Task& task, Index first_row, const GlobalCsr<V>& block) {
    Verdict verdict;
    Size r_size;
    std::vector<Factor<V>> residuals(block.rows());
    vectorized([&] {
      for (Index i = 0; i < block.rows(); ++i) {
        residuals[i] = judge_row(first_row + i, block, block.entries_of({i, i + 1}), verdict);
        r_size.add(residuals[i]);
      }
    });
    if (Element<V>* gradient = gradient_.data(); !gradient_.empty()) {
      const auto add = [gradient, r = residuals.data()](Index i, Index j, V value) {
        gradient[j].add(conj(value), r[i]);
      };
      visit_by_columns(task, block, add, [gradient](Index j) { prefetch(gradient + j); });
    }
    const auto merge = [&] {
      verdict_.merge(verdict);
      r_size_ = {std::max(r_size_.plain, r_size.plain), std::max(r_size_.balanced, r_size.balanced)};
    };
    task.in_order(merge, column_stripes);
  }

  /// Returns its element of r.
  Factor<V> judge_row(Index i, const GlobalCsr<V>& block, Range entries, Verdict& verdict) const {
    Extended squares = 0;
    Element<V> product;
    for (Count k = entries.begin; k < entries.end; ++k) {
      prefetch(&unknowns_[block.columns[std::min(k + lookahead, block.entries() - 1)]]);
      squares += squared_magnitude(extended(block.values[k]));
      product.add(block.values[k], unknowns_[block.columns[k]]);
    }
    const Factor<V> r{certificate_.r[i], static_cast<double>(std::sqrt(squares))};
    const V b = i < a_.shape().rows ? claim_.b[i] : V{0};
    const Extended scale = std::max<Extended>(scale_of(product, r.length, x_size_), magnitude(b));
    verdict.compare(b - product.sum.value(), certificate_.is_compatible ? V{0} : r.value,
                    certificate_.tolerance * scale + rounding_of(product, entries.size()),
                    [&] { return fmt::format("the scaled residual in row {}", i); });
    return r;
  }

  /// With room for the solver's lengths, which are estimates.
  static Extended scale_of(const Element<V>& element, double length, Size size) {
    constexpr double slack = 16;
    return slack * std::min(length * size.plain, std::sqrt(element.balanced_squares) * size.balanced);
  }

  /// A solver's products add a long row in pieces.
  static Extended rounding_of(const Element<V>& element, Count terms) {
    constexpr Count longest_chain = 600;
    return rounding_growth<T>(std::min(terms, longest_chain) + 4) * element.magnitude +
           real_products<T> * (terms + 1) * Extended{std::numeric_limits<Real<T>>::min()};
  }

  const ReferenceOperator<T>& a_;
  const LeastSquaresClaim<V>& claim_;
  const ResidualCertificate<V>& certificate_;
  Verdict& verdict_;
  std::vector<Factor<V>> unknowns_;
  std::vector<Element<V>> gradient_;  ///< Unless the system is compatible.
  Size x_size_;
  Size r_size_;
};

}  // namespace

template <Scalar T>
void check_backward_errors(const ReferenceOperator<T>& a, const LeastSquaresClaim<Wide<T>>& claim,
                           const ResidualCertificate<Wide<T>>& certificate, Verdict& verdict) {
  BackwardErrorCheck<T>(a, claim, certificate, verdict).run();
}

DSPMV_INSTANTIATE(check_backward_errors);

}  // namespace dspmv
