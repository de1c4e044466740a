#include "verify/norm_check.hpp"

#include "io/sources/scan.hpp"
#include "verify/by_columns.hpp"

namespace dspmv {
namespace {

/// A sum of magnitudes, whose rounding error is bounded by the number of its terms.
struct Sum {
  Extended total = 0;
  Count terms = 0;

  void add(Extended term) {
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
  Extended largest = 0;
};

template <Scalar T>
Extended magnitude_in(Wide<T> value) {
  return magnitude(extended(static_cast<T>(value)));
}

/// Of all entries, but for the widest column, which is one of `window`.
template <Scalar T>
Sums sums_of(const MatrixSource& a, Range window, Count held_entries) {
  std::vector<Sum> columns = large_vector<Sum>(window.size());
  Sums sums;
  const auto add = [&](const Task& task, Count /*first*/, const GlobalCsr<Wide<T>>& block) {
    Sums own;
    for (Index i = 0; i < block.rows(); ++i) {
      Sum row;
      for (Count k = block.starts[i]; k < block.starts[i + 1]; ++k) {
        const Extended size = magnitude_in<T>(block.values[k]);
        row.add(size);
        own.squares.add(size * size);
        own.largest = std::max(own.largest, size);
      }
      own.widest_row.widen(row);
    }
    const auto add_entry = [&](Index /*row*/, Index column, Wide<T> value) {
      if (window.contains(column)) columns[column - window.begin].add(magnitude_in<T>(value));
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
  scan_blocks<Wide<T>>(a, RowSelection::all(a.shape().rows), add, column_stripes + 1, held_entries);
  for (const Sum& column : columns) sums.widest_column.widen(column);
  return sums;
}

template <Scalar T>
void compare(Verdict& verdict, const char* name, double actual, const Sum& exact) {
  // A complex magnitude is itself off by up to two units in its last place, also where that is subnormal.
  constexpr Count last_places = is_complex<T> ? 2 : 0;
  const Extended underflow =
      (1 + (last_places * (exact.terms + 1))) * Extended{std::numeric_limits<double>::denorm_min()};
  const Extended bound = (rounding_growth<double>(exact.terms + (2 * last_places)) * exact.total) + underflow;
  verdict.compare(actual, exact.total, bound, [&] { return name; });
}

}  // namespace

template <Scalar T>
Verdict check_norms(const MatrixSource& a, const MatrixNorms& norms, Count room) {
  const Count held_entries = std::max(default_held_entries, room / held_entry_bytes<Wide<T>>);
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
  compare<T>(verdict, "the largest column sum", norms.one, widest_column);
  compare<T>(verdict, "the largest row sum", norms.inf, widest_row);
  compare<T>(verdict, "the Frobenius norm", norms.frobenius,
             {std::sqrt(squares.total), squares.terms + roundings_of_roots});
  compare<T>(verdict, "the largest magnitude", norms.max, {largest, 0});
  return verdict;
}

DSPMV_INSTANTIATE(check_norms);

}  // namespace dspmv
