#include "verify/sparse_product_check.hpp"

#include "core/error.hpp"
#include "core/meter.hpp"
#include "verify/reference_row.hpp"

namespace dspmv {
namespace {

/// Calls work(number, reference) for each task, with its thread's ReferenceRow in the fastest arithmetic that is safe.
template <Scalar T>
void with_reference_rows(const ReferenceFactors& factors, Count tasks, const auto& work) {
  const auto run = [&]<typename Value>(Value /*kind*/) {
    PerThread<ReferenceRow<T, Value>> references;
    parallel_for(tasks, [&](const Task& task) { work(task.index, references.mine()); });
  };
  factors.suits_compensated_sums ? run(CompensatedSum<Wide<T>>()) : run(ExtendedSum<Wide<T>>());
}

template <WideScalar V>
void judge_exactly(Index row, std::span<const Index> columns, std::span<const V> values, const auto& reference,
                   Verdict& verdict) {
  const std::span sums = reference.sums();
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const auto& sum = sums[k];
    if (sum.terms == 0) {
      verdict.fail(fmt::format("C[{}, {}] is stored, but no product falls there", row, columns[k]));
      return;
    }
    const auto bound = reference.bound(sum);
    if (sum.value.distance_to(values[k]) <= std::min(verdict.error(), 1.0) * bound) continue;
    verdict.compare_parts(values[k], sum.value.value(), bound,
                          [&] { return fmt::format("C[{}, {}]", row, columns[k]); });
  }
  if (sums.size() == columns.size()) return;
  verdict.fail(fmt::format("C[{}, {}] is missing", row, sums[columns.size()].column));
}

}  // namespace

template <Scalar T>
SparseProductCheck<T>::SparseProductCheck(FactorSources sources, RowSelection selection, std::uint64_t seed,
                                          bool may_probe)
    : shape_{sources.front().shape().rows, sources.back().shape().cols},
      selection_(std::move(selection)),
      factors_(read_factors<T>(sources, selection_)) {
  if (may_probe && selection_.size() < shape_.rows) freivalds_.emplace(sources, seed);
}

template <Scalar T>
void SparseProductCheck<T>::judge_rows(std::span<const Index> rows, const GlobalCsr<Wide<T>>& piece) {
  const std::vector<Range> tasks = cut_into_tasks(piece.starts, cached_entries / 4);
  std::vector<Findings> parts(tasks.size());
  with_reference_rows<T>(factors_, std::ssize(tasks), [&](Count task, auto& reference) {
    Findings findings;
    for (Index i = tasks[task].begin; i < tasks[task].end; ++i) {
      const Range entries = piece.entries_of({i, i + 1});
      judge_row(rows[i], std::span(piece.columns).subspan(entries.begin, entries.size()),
                std::span(piece.values).subspan(entries.begin, entries.size()), reference, findings);
    }
    parts[task] = std::move(findings);
  });
  for (const Findings& part : parts) {
    findings_.verdict.merge(part.verdict);
    findings_.products += part.products;
    findings_.squares += part.squares;
  }
  rows_seen_ += piece.rows();
  entries_seen_ += piece.entries();
}

template <Scalar T>
void SparseProductCheck<T>::judge_row(Index row, std::span<const Index> columns, std::span<const Wide<T>> values,
                                      auto& reference, Findings& findings) const {
  const Extended squares = sum_of_squares(values);
  findings.squares += squares;

  const bool ascends = std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end();
  if (!ascends || (!columns.empty() && (columns.front() < 0 || columns.back() >= shape_.cols))) {
    findings.verdict.fail(fmt::format("the columns in row {} of C are out of order or out of range", row));
    return;
  }
  if (const std::optional<Count> place = selection_.place_of(row)) {
    findings.products += reference.compute(factors_, *place, columns);
    if (!std::isfinite(squares) && reference.largest_magnitude() > std::numeric_limits<Real<T>>::max()) {
      throw failure("row {} of C overflows {}; {}", row, precision_name<T>, overflow_advice<T>);
    }
    judge_exactly(row, columns, values, reference, findings.verdict);
  } else if (!std::isfinite(squares)) {
    throw failure("row {} of C, outside the sample, is not finite. It probably overflows {}; --verify full would tell",
                  row, precision_name<T>);
  }
  if (freivalds_) freivalds_->judge(row, columns, values, findings.verdict);
}

template <Scalar T>
Verdict SparseProductCheck<T>::conclude(Count entries, Count products, double frobenius) {
  Verdict& verdict = findings_.verdict;
  verdict.compare_counts(rows_seen_, shape_.rows, "the number of rows");
  verdict.compare_counts(entries, entries_seen_, "the number of entries");
  if (selection_.size() == shape_.rows) verdict.compare_counts(products, findings_.products, "the number of products");
  // Each batch, of at least a row, adds a few roundings of its own.
  verdict.compare_norm(frobenius, findings_.squares, (parts_in<T> * entries_seen_) + (4 * rows_seen_),
                       "the Frobenius norm of C");
  return verdict;
}

template <Scalar T>
Verdict check_lengths(FactorSources sources, const RowSelection& selection, std::span<const Count> lengths,
                      Count products) {
  const ReferenceFactors factors = read_factors<T>(sources, selection);
  const std::vector<Range> tasks =
      factors.factors.front().visit<T>([](const auto& a) { return cut_into_tasks(a.starts, cached_entries / 16); });
  std::vector<Verdict> parts(tasks.size());
  std::atomic<Count> expected_products = 0;
  Meter meter(static_cast<double>(tasks.size()));
  with_reference_rows<T>(factors, std::ssize(tasks), [&](Count task, auto& reference) {
    Count own_products = 0;
    for (Count place = tasks[task].begin; place < tasks[task].end; ++place) {
      own_products += reference.compute(factors, place);
      if (const Count length = std::ssize(reference.sums()); lengths[place] != length) {
        parts[task].compare_counts(lengths[place], length,
                                   fmt::format("the length of row {}", selection.row_at(place)));
      }
    }
    expected_products += own_products;
    meter.advance(1);
  });
  Verdict verdict;
  for (const Verdict& part : parts) verdict.merge(part);
  if (selection.size() == sources.front().shape().rows) {
    verdict.compare_counts(products, expected_products, "the number of products");
  }
  return verdict;
}

DSPMV_INSTANTIATE_CLASS(SparseProductCheck);
DSPMV_INSTANTIATE(check_lengths);

}  // namespace dspmv
