#include "verify/freivalds_check.hpp"

#include <fmt/format.h>

#include "core/host_memory.hpp"
#include "core/long_sums.hpp"

namespace dspmv {

template <Scalar T>
FreivaldsCheck<T>::FreivaldsCheck(FactorSources sources, std::uint64_t seed)
    : random_(random_for(Purpose::probe, seed)), products_(std::ssize(sources) - 1) {
  for (std::size_t factor = sources.size(); factor-- > 0;) {
    const MatrixSource& source = *sources[factor];
    const bool is_last = factor + 1 == sources.size();
    std::vector<Element> product = large_vector<Element>(source.shape().rows);
    scan_blocks(source, RowSelection::all(source.shape().rows),
                [&](const Task& /*task*/, Index first_row, const GlobalCsr& block) {
                  for (Index row = 0; row < block.rows(); ++row) {
                    Element sum;
                    for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
                      const Index column = block.columns[k];
                      const Element right = is_last ? Element{x(column), x(column)} : expected_[column];
                      const Wide entry = static_cast<T>(block.values[k]);
                      sum.value += entry * right.value;
                      sum.magnitude += std::abs(entry) * right.magnitude;
                      sum.exposure += right.magnitude + right.exposure;
                      sum.steps += 1 + right.steps;
                      if (!is_last) sum.roundings += 1 + right.roundings;
                    }
                    product[first_row + row] = sum;
                  }
                });
    expected_ = std::move(product);
  }
}

template <Scalar T>
void FreivaldsCheck<T>::judge(Index row, std::span<const Index> columns, std::span<const double> values,
                              Verdict& verdict) const {
  const Element& expected = expected_[row];
  Wide sum = 0;
  for (std::size_t k = 0; k < columns.size(); ++k) sum += Wide{values[k]} * x(columns[k]);

  const Wide own_growth = 2 * (expected.steps + 1) * std::numeric_limits<Wide>::epsilon();
  const Count roundings = std::min(expected.roundings, products_ * roundings_in_entry<T>(expected.roundings));
  const Wide growth = rounding_growth<T>(roundings) + own_growth;
  const Wide bound = growth * expected.magnitude + (1 + growth) * 2 * std::numeric_limits<T>::min() * expected.exposure;
  verdict.compare(sum, expected.value, bound,
                  [&] { return fmt::format("the product of row {} of C with a random vector", row); });
}

DSPMV_INSTANTIATE_CLASS(FreivaldsCheck);

}  // namespace dspmv
