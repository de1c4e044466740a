#include "verify/norm_check.hpp"

#include "io/sources/scan.hpp"
#include "verify/by_columns.hpp"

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
Sums sums_of(const MatrixSource& a, Range window, Count held_entries) {
  std::vector<Sum> columns = large_vector<Sum>(window.size());
  Sums sums;
  const auto add = [&](const Task& task, Count /*first*/, const GlobalCsr& block) {
    Sums own;
    for (Index i = 0; i < block.rows(); ++i) {
      Sum row;
      for (Count k = block.starts[i]; k < block.starts[i + 1]; ++k) {
        const Wide magnitude = std::abs(static_cast<T>(block.values[k]));
        row.add(magnitude);
        own.squares.add(magnitude * magnitude);
        own.largest = std::max(own.largest, magnitude);
      }
      own.widest_row.widen(row);
    }
    const auto add_entry = [&](Index /*row*/, Index column, double value) {
      if (window.contains(column)) columns[column - window.begin].add(std::abs(static_cast<T>(value)));
    };
    visit_by_columns(task, block, add_entry, [&](Index column) {
      if (window.contains(column)) prefetch(&columns[column - window.begin]);
    });
    const auto merge = [&] {
      sums.widest_row.widen(own.widest_row);
      sums.squares = {sums.squares.total + own.squares.total, sums.squares.terms + own.squares.terms};
      sums.largest = std::max(sums.largest, own.largest);
    };
    task.in_order(merge, column_stripes);
  };
  scan_blocks(a, RowSelection::all(a.shape().rows), add, column_stripes + 1, held_entries);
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
  const Count held_entries = std::max(default_held_entries, room / held_entry_bytes);
  const Count window = std::max<Count>(1, room / size_of<Sum>);
  Sums all;
  for (Index first = 0; first == 0 || first < a.shape().cols; first += window) {
    const Sum widest_so_far = all.widest_column;
    all = sums_of<T>(a, {first, first + std::min(window, a.shape().cols - first)}, held_entries);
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
