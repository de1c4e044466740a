#include "verify/product_check.hpp"

#include "core/error.hpp"
#include "core/phases.hpp"

namespace dspmv {

template <Scalar T>
ProductCheck<T>::ProductCheck(const ProductOperands<T>& operands, RowSelection selection, Count held_entries)
    : selection_(std::move(selection)),
      width_(operands.width),
      elements_(operands.a.shape().rows * width_),
      rows_(selection_.size() * width_) {
  std::atomic<double> seconds = 0;
  const auto multiply = [&](const Task& /*task*/, Count first_place, const GlobalCsr& block) {
    const Stopwatch watch;
    for (Index row = 0; row < block.rows(); ++row) {
      for (int column = 0; column < width_; ++column) {
        const T old_y = operands.beta == 0 ? 0 : operands.y[(first_place + row) * width_ + column];
        rows_[(first_place + row) * width_ + column] = expect(operands, block, row, column, old_y);
      }
    }
    seconds += watch.seconds();
  };
  scan_blocks(operands.a, selection_, multiply, 0, held_entries);
  loop_seconds_ = seconds;
}

template <Scalar T>
ProductCheck<T>::Row ProductCheck<T>::expect(const ProductOperands<T>& operands, const GlobalCsr& block, Index row,
                                             int column, T old_y) {
  Wide sum = 0;
  Wide magnitude = 0;
  for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
    const Count place = operands.x_rows == nullptr ? block.columns[k] : operands.x_rows->at(block.columns[k]);
    const Wide term = Wide{static_cast<T>(block.values[k])} * operands.x[place * operands.width + column];
    sum += term;
    magnitude += std::abs(term);
  }
  const Wide alpha = operands.alpha;
  const Wide addend = Wide{operands.beta} * old_y;
  const Wide scaled_magnitude = std::abs(alpha) * magnitude + std::abs(addend);

  // In any order of summation a term meets at most this many roundings, the epilogue's included.
  const Count roundings = block.starts[row + 1] - block.starts[row] + 3;
  const double growth = rounding_growth<T>(roundings);
  const Wide underflow = std::max<Wide>(1, std::abs(alpha)) * roundings * std::numeric_limits<T>::min();
  return {.value = alpha * sum + addend,
          .bound = static_cast<double>(growth * scaled_magnitude + underflow),
          .may_overflow = (1 + growth) * std::max(magnitude, scaled_magnitude) > std::numeric_limits<T>::max()};
}

template <Scalar T>
Verdict ProductCheck<T>::judge(std::span<const T> selected, Wide squares, double norm) const {
  const auto judge_part = [&](Range part) {
    Verdict own;
    for (Count i = part.begin; i < part.end; ++i) {
      const auto name = [&] {
        const Index row = selection_.row_at(i / width_);
        return width_ == 1 ? fmt::format("y[{}]", row) : fmt::format("y[{}, {}]", row, i % width_);
      };
      if (rows_[i].may_overflow && !std::isfinite(selected[i])) {
        throw failure("{} overflows {}; {}", name(), precision_name<T>, overflow_advice<T>);
      }
      own.compare(selected[i], rows_[i].value, rows_[i].bound, name);
    }
    return own;
  };
  Verdict verdict;
  for (const Verdict& part : map_ranges(std::ssize(rows_), judge_part)) verdict.merge(part);

  if (verdict.passed() && !std::isfinite(squares)) {
    throw failure("y is not finite in a row outside the sample. It probably overflows {}; --verify full would tell",
                  precision_name<T>);
  }
  verdict.compare_norm(norm, squares, elements_, "the norm of y");
  return verdict;
}

DSPMV_INSTANTIATE_CLASS(ProductCheck);

}  // namespace dspmv
