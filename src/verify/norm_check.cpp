#include "verify/norm_check.hpp"

namespace dspmv {
namespace {

/// A sum of magnitudes, whose rounding error is bounded by the number of its terms.
struct Sum {
  Wide total = 0;
  Count terms = 0;

  void add(Wide term) {
    total += term;
    ++terms;
  }

  /// Bounds the largest of several sums.
  void widen(const Sum& other) { *this = {std::max(total, other.total), std::max(terms, other.terms)}; }
};

void compare(Verdict& verdict, const char* name, double actual, const Sum& exact) {
  const Wide bound = rounding_growth<double>(exact.terms) * exact.total + std::numeric_limits<double>::denorm_min();
  verdict.compare(actual, exact.total, bound, [&] { return name; });
}

}  // namespace

template <Scalar T>
Verdict check_norms(const MatrixSource& a, const MatrixNorms& norms) {
  std::vector<Sum> columns(a.shape().cols);
  Sum widest_row;
  Sum squares;
  Wide largest = 0;
  scan_rows(a, RowSelection({{0, a.shape().rows}}), [&](Count /*first*/, const GlobalCsr& block) {
    for (Index i = 0; i < block.rows(); ++i) {
      Sum row;
      for (Count k = block.starts[i]; k < block.starts[i + 1]; ++k) {
        const Wide magnitude = std::abs(static_cast<T>(block.values[k]));
        row.add(magnitude);
        columns[block.columns[k]].add(magnitude);
        squares.add(magnitude * magnitude);
        largest = std::max(largest, magnitude);
      }
      widest_row.widen(row);
    }
  });
  Sum widest_column;
  for (const Sum& column : columns) widest_column.widen(column);

  constexpr Count roundings_of_roots = 4;
  Verdict verdict;
  compare(verdict, "the largest column sum", norms.one, widest_column);
  compare(verdict, "the largest row sum", norms.inf, widest_row);
  compare(verdict, "the Frobenius norm", norms.frobenius,
          {std::sqrt(squares.total), squares.terms + roundings_of_roots});
  compare(verdict, "the largest magnitude", norms.max, {largest, 0});
  return verdict;
}

template Verdict check_norms<float>(const MatrixSource&, const MatrixNorms&);
template Verdict check_norms<double>(const MatrixSource&, const MatrixNorms&);

}  // namespace dspmv
