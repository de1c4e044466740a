#include "verify/norm_check.hpp"

#include "io/sources/scan.hpp"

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

struct Sums {
  Sum widest_column;
  Sum widest_row;
  Sum squares;
  Wide largest = 0;
};

/// Of all entries, but for the widest column, which is one of `window`.
template <Scalar T>
Sums sums_of(const MatrixSource& a, Range window) {
  std::vector<Sum> columns(window.size());
  Sums sums;
  scan_rows(a, RowSelection({{0, a.shape().rows}}), [&](Count /*first*/, const GlobalCsr& block) {
    for (Index i = 0; i < block.rows(); ++i) {
      Sum row;
      for (Count k = block.starts[i]; k < block.starts[i + 1]; ++k) {
        const Wide magnitude = std::abs(static_cast<T>(block.values[k]));
        row.add(magnitude);
        if (window.contains(block.columns[k])) columns[block.columns[k] - window.begin].add(magnitude);
        sums.squares.add(magnitude * magnitude);
        sums.largest = std::max(sums.largest, magnitude);
      }
      sums.widest_row.widen(row);
    }
  });
  for (const Sum& column : columns) sums.widest_column.widen(column);
  return sums;
}

void compare(Verdict& verdict, const char* name, double actual, const Sum& exact) {
  const Wide bound = rounding_growth<double>(exact.terms) * exact.total + std::numeric_limits<double>::denorm_min();
  verdict.compare(actual, exact.total, bound, [&] { return name; });
}

}  // namespace

template <Scalar T>
Verdict check_norms(const MatrixSource& a, const MatrixNorms& norms, Count room) {
  const Count window = std::max<Count>(1, room / size_of<Sum>);
  Sums all;
  for (Index first = 0; first == 0 || first < a.shape().cols; first += window) {
    const Sum widest_so_far = all.widest_column;
    all = sums_of<T>(a, {first, first + std::min(window, a.shape().cols - first)});
    all.widest_column.widen(widest_so_far);
  }
  const auto [widest_column, widest_row, squares, largest] = all;

  constexpr Count roundings_of_roots = 4;
  Verdict verdict;
  compare(verdict, "the largest column sum", norms.one, widest_column);
  compare(verdict, "the largest row sum", norms.inf, widest_row);
  compare(verdict, "the Frobenius norm", norms.frobenius,
          {std::sqrt(squares.total), squares.terms + roundings_of_roots});
  compare(verdict, "the largest magnitude", norms.max, {largest, 0});
  return verdict;
}

DSPMV_INSTANTIATE(check_norms);

}  // namespace dspmv
