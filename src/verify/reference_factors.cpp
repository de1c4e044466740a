#include "verify/reference_factors.hpp"

#include <cmath>

#include "core/vectorized.hpp"

namespace dspmv {
namespace {

template <WideScalar V>
GlobalCsr<V> read_selected(const MatrixSource& source, const RowSelection& selection) {
  if (const RowSource* by_rows = source.by_rows()) {
    return RowBlocks(*by_rows, selection.ranges()).read_all<V>();
  }
  GlobalCsr<V> kept{source.shape().cols};
  scan_rows<V>(source, selection,
               [&](Count /*first*/, const GlobalCsr<V>& block) { append_rows(kept, block, {0, block.rows()}); });
  return kept;
}

/// In one pass over the source, since the rows may be scattered all over it.
template <WideScalar V>
GlobalCsr<V> read_scattered(const MatrixSource& source, const Numbering& wanted) {
  GlobalCsr<V> kept{source.shape().cols};
  auto next = wanted.members().begin();
  scan_rows<V>(source, RowSelection::all(source.shape().rows), [&](Index first_row, const GlobalCsr<V>& block) {
    for (; next != wanted.members().end() && *next < first_row + block.rows(); ++next) {
      append_rows(kept, block, Range{*next, *next + 1}.shifted(-first_row));
    }
  });
  return kept;
}

/// Returns whether all that are not zero then lie between 1 / `limit` and `limit`.
template <RealScalar T>
bool round_within(std::span<double> values, double limit) {
  std::atomic<bool> are_within = true;
  parallel_ranges(std::ssize(values), [&](Range part) {
    for (double& value : values.subspan(part.begin, part.size())) {
      if constexpr (is_single_precision<T>) value = static_cast<T>(value);
      if (std::abs(value) > limit || (std::abs(value) * limit < 1 && value != 0)) are_within = false;
    }
  });
  return are_within;
}

}  // namespace

template <Scalar T>
ReferenceFactors read_factors(FactorSources sources, const RowSelection& selection) {
  const bool holds_all = selection.size() == sources.front().shape().rows;
  const double limit = std::ldexp(1.0, 900 / static_cast<int>(sources.size()));
  ReferenceFactors all{{}, has_fast_fma()};
  for (auto matrix = sources.begin(); matrix != sources.end(); ++matrix) {
    if (const auto earlier = std::find(sources.begin(), matrix, *matrix); holds_all && earlier != matrix) {
      all.factors.push_back({all.factors[earlier - sources.begin()].rows});
      continue;
    }
    std::optional<Numbering> held;
    if (!holds_all && matrix != sources.begin()) {
      all.factors.back().visit<T>([&](const auto& rows) { held.emplace(rows.columns); });
    }
    matrix->with_entry_type<T>([&]<WideScalar V> {
      const MatrixSource& source = *matrix->source;
      GlobalCsr<V> rows =
          held ? read_scattered<V>(source, *held)
               : read_selected<V>(source, holds_all ? RowSelection::all(source.shape().rows) : selection);
      if (!round_within<Real<T>>(parts_of(std::span(rows.values)), limit)) all.suits_compensated_sums = false;
      all.factors.push_back({std::make_shared<const ReferenceFactors::Factor::Rows>(std::move(rows)), std::move(held)});
    });
  }
  return all;
}

DSPMV_INSTANTIATE(read_factors);

}  // namespace dspmv
