#pragma once

#include <span>
#include <vector>

#include "core/long_sums.hpp"
#include "core/numbering.hpp"
#include "io/sources/scan.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

using FactorSources = std::span<const MatrixSource* const>;

/// The selected rows of a product of sparse matrices, worked out serially from the sources. It holds those rows of the
/// first factor, and the rows of the others that they lead to.
template <Scalar T>
class ReferenceRows {
 public:
  struct Sum {
    Wide value = 0;
    Wide magnitude = 0;  ///< Of its terms.
    Index column = 0;    ///< In the factor's own numbering.
    Count terms = 0;
  };

  ReferenceRows(FactorSources sources, const RowSelection& selection);

  /// Works out the row with this place in the selection. The other members describe that row.
  void compute(Count place);

  /// In no order.
  [[nodiscard]] const std::vector<Sum>& sums() const { return sums_; }

  /// Null if the row has no entry there.
  [[nodiscard]] const Sum* find(Index column) const {
    const Index number = factors_.back().used.number_of(column);
    return number == Numbering::absent || slots_[number] == unused ? nullptr : &sums_[slots_[number]];
  }

  [[nodiscard]] Index column_of(const Sum& sum) const { return factors_.back().used.members()[sum.column]; }

  /// The most by which a correct result can differ from the sum. docs/accuracy.md derives it.
  [[nodiscard]] Wide bound(const Sum& sum) const {
    return rounding_growth<T>(earlier_roundings_ + roundings_in_entry<T>(sum.terms)) *
           (sum.magnitude + underflow_magnitude);
  }

  /// The largest magnitude in any step, which says whether a result that is not finite may have overflowed.
  [[nodiscard]] Wide largest_magnitude() const;

  /// Over all rows so far.
  [[nodiscard]] Count products() const { return products_; }

 private:
  static constexpr Count unused = -1;

  /// An underflow costs no more than a rounding of this would.
  static constexpr Wide underflow_magnitude =
      4 * Wide{std::numeric_limits<T>::min()} / std::numeric_limits<T>::epsilon();

  struct Factor {
    GlobalCsr rows;  ///< Its columns number the members of `used`, which are the rows that the next factor holds.
    Numbering used;
  };

  void multiply(const GlobalCsr& b);

  std::vector<Factor> factors_;
  std::vector<Sum> earlier_;
  std::vector<Sum> sums_;
  std::vector<Count> slots_;  ///< For each column, its place in `sums_`.
  Count earlier_roundings_ = 0;
  Wide earlier_magnitude_ = 0;
  Count products_ = 0;
};

}  // namespace dspmv
