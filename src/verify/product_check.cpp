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
  const auto multiply = [&](const Task& /*task*/, Count first_place, const auto& block) {
    const Stopwatch watch;
    for (Index row = 0; row < block.rows(); ++row) {
      for (int column = 0; column < width_; ++column) {
        const T old_y = operands.beta == 0 ? T{0} : operands.y[(first_place + row) * width_ + column];
        rows_[(first_place + row) * width_ + column] = expect(operands, block, row, column, old_y);
      }
    }
    seconds += watch.seconds();
  };
  operands.a.template with_entry_type<T>(
      [&]<WideScalar V> { scan_blocks<V>(*operands.a.source, selection_, multiply, 0, held_entries); });
  loop_seconds_ = seconds;
}

template <Scalar T>
template <WideScalar V>
ProductCheck<T>::Row ProductCheck<T>::expect(const ProductOperands<T>& operands, const GlobalCsr<V>& block, Index row,
                                             int column, T old_y) {
  ExtendedOf<T> sum = 0;
  Extended size = 0;
  for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
    const Count place = operands.x_rows == nullptr ? block.columns[k] : operands.x_rows->at(block.columns[k]);
    const ExtendedOf<V> entry = rounded_like<T>(block.values[k]);
    const ExtendedOf<T> factor = operands.x[place * operands.width + column];
    sum += entry * factor;
    size += size_of_product(entry, factor);
  }
  const ExtendedOf<T> alpha = operands.alpha;
  const ExtendedOf<T> beta = operands.beta;
  const Extended scaled_size = (taxicab(alpha) * size) + size_of_product(beta, extended(old_y));

  // In any order of summation a real product meets at most this many roundings, the epilogue's included.
  const Count roundings = (parts_in<V> * block.entries_of({row, row + 1}).size()) + (3 * parts_in<T>);
  const double growth = rounding_growth<Real<T>>(roundings);
  const Extended underflow =
      std::max<Extended>(1, taxicab(alpha)) * (parts_in<T> * roundings) * std::numeric_limits<Real<T>>::min();
  return {.value = (alpha * sum) + (beta * old_y),
          .bound = static_cast<double>((growth * scaled_size) + underflow),
          .may_overflow = (1 + growth) * std::max(size, scaled_size) > std::numeric_limits<Real<T>>::max()};
}

template <Scalar T>
Verdict ProductCheck<T>::judge(std::span<const T> selected, Extended squares, double norm) const {
  const auto judge_part = [&](Range part) {
    Verdict own;
    for (Count i = part.begin; i < part.end; ++i) {
      const auto name = [&] {
        const Index row = selection_.row_at(i / width_);
        return width_ == 1 ? fmt::format("y[{}]", row) : fmt::format("y[{}, {}]", row, i % width_);
      };
      if (rows_[i].may_overflow && !is_finite(selected[i])) {
        throw failure("{} overflows {}; {}", name(), precision_name<T>, overflow_advice<T>);
      }
      own.compare_parts(selected[i], rows_[i].value, rows_[i].bound, name);
    }
    return own;
  };
  Verdict verdict;
  for (const Verdict& part : map_ranges(std::ssize(rows_), judge_part)) verdict.merge(part);

  if (verdict.passed() && !std::isfinite(squares)) {
    throw failure("y is not finite in a row outside the sample. It probably overflows {}; --verify full would tell",
                  precision_name<T>);
  }
  verdict.compare_norm(norm, squares, parts_in<T> * elements_, "the norm of y");
  return verdict;
}

DSPMV_INSTANTIATE_CLASS(ProductCheck);

}  // namespace dspmv
