#include "verify/sparse_product_check.hpp"

#include "core/error.hpp"

namespace dspmv {

template <Scalar T>
SparseProductCheck<T>::SparseProductCheck(FactorSources sources, RowSelection selection, std::uint64_t seed,
                                          bool may_probe)
    : shape_{sources.front()->shape().rows, sources.back()->shape().cols},
      selection_(std::move(selection)),
      reference_(sources, selection_) {
  if (may_probe && selection_.size() < shape_.rows) freivalds_.emplace(sources, seed);
}

template <Scalar T>
void SparseProductCheck<T>::judge_rows(Index first_row, const GlobalCsr& block, Range rows) {
  for (Index i = rows.begin; i < rows.end; ++i) {
    const Index row = first_row + i - rows.begin;
    const Count length = block.starts[i + 1] - block.starts[i];
    const auto columns = std::span(block.columns).subspan(block.starts[i], length);
    const auto values = std::span(block.values).subspan(block.starts[i], length);
    Wide squares = 0;
    for (const double value : values) squares += Wide{value} * value;
    squares_ += squares;
    entries_seen_ += length;
    ++rows_seen_;

    if (!judge_form(row, columns)) continue;
    if (const std::optional<Count> place = selection_.place_of(row)) {
      reference_.compute(*place);
      if (!std::isfinite(squares) && reference_.largest_magnitude() > std::numeric_limits<T>::max()) {
        throw failure("row {} of C overflows {}; {}", row, precision_name<T>, overflow_advice<T>);
      }
      judge_exactly(row, columns, values);
    } else if (!std::isfinite(squares)) {
      throw failure(
          "row {} of C, outside the sample, is not finite. It probably overflows {}; --verify full would tell", row,
          precision_name<T>);
    }
    if (freivalds_) freivalds_->judge(row, columns, values, verdict_);
  }
}

template <Scalar T>
bool SparseProductCheck<T>::judge_form(Index row, std::span<const Index> columns) {
  const bool ascends = std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end();
  if (ascends && (columns.empty() || (columns.front() >= 0 && columns.back() < shape_.cols))) return true;
  verdict_.fail(fmt::format("the columns in row {} of C are out of order or out of range", row));
  return false;
}

template <Scalar T>
void SparseProductCheck<T>::judge_exactly(Index row, std::span<const Index> columns, std::span<const double> values) {
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const auto* sum = reference_.find(columns[k]);
    if (sum == nullptr) {
      verdict_.fail(fmt::format("C[{}, {}] is stored, but no product falls there", row, columns[k]));
      return;
    }
    verdict_.compare(values[k], sum->value, reference_.bound(*sum),
                     [&] { return fmt::format("C[{}, {}]", row, columns[k]); });
  }
  if (columns.size() == reference_.sums().size()) return;
  const auto missing = std::ranges::find_if(reference_.sums(), [&](const auto& sum) {
    return !std::ranges::binary_search(columns, reference_.column_of(sum));
  });
  verdict_.fail(fmt::format("C[{}, {}] is missing", row, reference_.column_of(*missing)));
}

template <Scalar T>
Verdict SparseProductCheck<T>::conclude(Count entries, Count products, double frobenius) {
  verdict_.compare_counts(rows_seen_, shape_.rows, "the number of rows");
  verdict_.compare_counts(entries, entries_seen_, "the number of entries");
  if (selection_.size() == shape_.rows) {
    verdict_.compare_counts(products, reference_.products(), "the number of products");
  }
  // Each batch, of at least a row, adds a few roundings of its own.
  verdict_.compare_norm(frobenius, squares_, entries_seen_ + 4 * rows_seen_, "the Frobenius norm of C");
  return verdict_;
}

template <Scalar T>
Verdict check_lengths(FactorSources sources, const RowSelection& selection, std::span<const Count> lengths,
                      Count products) {
  Verdict verdict;
  ReferenceRows<T> reference(sources, selection);
  for (Count place = 0; place < selection.size() && verdict.passed(); ++place) {
    reference.compute(place);
    if (const Count length = std::ssize(reference.sums()); lengths[place] != length) {
      verdict.compare_counts(lengths[place], length, fmt::format("the length of row {}", selection.row_at(place)));
    }
  }
  if (selection.size() == sources.front()->shape().rows) {
    verdict.compare_counts(products, reference.products(), "the number of products");
  }
  return verdict;
}

DSPMV_INSTANTIATE_CLASS(SparseProductCheck);
DSPMV_INSTANTIATE(check_lengths);

}  // namespace dspmv
