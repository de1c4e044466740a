#include "verify/freivalds_check.hpp"

#include <fmt/format.h>

#include "core/host_memory.hpp"
#include "core/long_sums.hpp"

namespace dspmv {

template <Scalar T>
FreivaldsCheck<T>::FreivaldsCheck(FactorSources sources, std::uint64_t seed)
    : random_(random_for(Purpose::probe, seed)), products_(std::ssize(sources) - 1) {
  for (std::size_t factor = sources.size(); factor-- > 0;) {
    const CheckedMatrix& matrix = sources[factor];
    const bool is_last = factor + 1 == sources.size();
    std::vector<Element> product = large_vector<Element>(matrix.shape().rows);
    const auto multiply_block = [&](const Task& /*task*/, Index first_row, const auto& block) {
      for (Index row = 0; row < block.rows(); ++row) product[first_row + row] = multiply(block, row, is_last);
    };
    matrix.with_entry_type<T>(
        [&]<WideScalar V> { scan_blocks<V>(*matrix.source, RowSelection::all(matrix.shape().rows), multiply_block); });
    expected_ = std::move(product);
  }
}

template <Scalar T>
template <WideScalar V>
FreivaldsCheck<T>::Element FreivaldsCheck<T>::multiply(const GlobalCsr<V>& block, Index row, bool is_last) const {
  Element sum;
  for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
    const Index column = block.columns[k];
    const Element right = is_last ? Element{x(column), x(column)} : expected_[column];
    const ExtendedOf<V> entry = rounded_like<T>(block.values[k]);
    sum.value += entry * right.value;
    sum.magnitude += taxicab(entry) * right.magnitude;
    sum.exposure += right.magnitude + right.exposure;
    sum.steps += 1 + right.steps;
    if (!is_last) sum.roundings += 1 + right.roundings;
  }
  return sum;
}

template <Scalar T>
void FreivaldsCheck<T>::judge(Index row, std::span<const Index> columns, std::span<const Wide<T>> values,
                              Verdict& verdict) const {
  const Element& expected = expected_[row];
  ExtendedOf<T> sum = 0;
  for (std::size_t k = 0; k < columns.size(); ++k) sum += extended(values[k]) * x(columns[k]);

  const Extended own_growth = 2 * parts_in<T> * (expected.steps + 1) * std::numeric_limits<Extended>::epsilon();
  const Count roundings = std::min(expected.roundings, products_ * roundings_in_entry<T>(expected.roundings));
  const Extended growth = rounding_growth<T>(roundings) + own_growth;
  const Extended underflow = 2 * real_products<T> * std::numeric_limits<Real<T>>::min() * expected.exposure;
  const Extended bound = (growth * expected.magnitude) + ((1 + growth) * underflow);
  verdict.compare_parts(sum, expected.value, bound,
                        [&] { return fmt::format("the product of row {} of C with a random vector", row); });
}

DSPMV_INSTANTIATE_CLASS(FreivaldsCheck);

}  // namespace dspmv
