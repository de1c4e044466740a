#include "verify/reference_rows.hpp"

namespace dspmv {
namespace {

/// In one pass over the source, since the rows may be scattered all over it.
template <Scalar T>
GlobalCsr read_wanted(const MatrixSource& source, const auto& is_wanted) {
  GlobalCsr kept{source.shape().cols};
  scan_rows(source, RowSelection({{0, source.shape().rows}}), [&](Index first_row, const GlobalCsr& block) {
    for (Index row = 0; row < block.rows(); ++row) {
      if (is_wanted(first_row + row)) append_rows(kept, block, {row, row + 1});
    }
  });
  for (double& value : kept.values) value = static_cast<T>(value);
  return kept;
}

}  // namespace

template <Scalar T>
ReferenceRows<T>::ReferenceRows(FactorSources sources, const RowSelection& selection) {
  for (const MatrixSource* source : sources) {
    GlobalCsr rows = read_wanted<T>(*source, [&](Index row) {
      return factors_.empty() ? selection.place_of(row).has_value()
                              : factors_.back().used.number_of(row) != Numbering::absent;
    });
    Numbering used(rows.columns);
    for (Index& column : rows.columns) column = used.number_of(column);
    slots_.resize(std::max(std::ssize(slots_), used.size()), unused);
    factors_.push_back({std::move(rows), std::move(used)});
  }
}

template <Scalar T>
void ReferenceRows<T>::compute(Count place) {
  for (const Sum& sum : sums_) slots_[sum.column] = unused;
  sums_.clear();
  earlier_roundings_ = 0;
  earlier_magnitude_ = 0;

  const GlobalCsr& a = factors_.front().rows;
  for (Count k = a.starts[place]; k < a.starts[place + 1]; ++k) {
    sums_.push_back({a.values[k], std::abs(a.values[k]), a.columns[k], 0});
  }
  for (std::size_t next = 1; next < factors_.size(); ++next) multiply(factors_[next].rows);
}

template <Scalar T>
void ReferenceRows<T>::multiply(const GlobalCsr& b) {
  earlier_magnitude_ = largest_magnitude();
  std::swap(earlier_, sums_);
  sums_.clear();
  Count most_terms = 0;
  for (Sum& left : earlier_) {
    slots_[left.column] = unused;
    most_terms = std::max(most_terms, left.terms);
    if (left.terms > 0) left.magnitude += underflow_magnitude;
  }
  earlier_roundings_ += roundings_in_entry<T>(most_terms);

  for (const Sum& left : earlier_) {
    products_ += b.starts[left.column + 1] - b.starts[left.column];
    for (Count k = b.starts[left.column]; k < b.starts[left.column + 1]; ++k) {
      Count& slot = slots_[b.columns[k]];
      if (slot == unused) {
        slot = std::ssize(sums_);
        sums_.push_back({.column = b.columns[k]});
      }
      Sum& sum = sums_[slot];
      sum.value += left.value * b.values[k];
      sum.magnitude += left.magnitude * std::abs(b.values[k]);
      ++sum.terms;
    }
  }
}

template <Scalar T>
Wide ReferenceRows<T>::largest_magnitude() const {
  Wide largest = earlier_magnitude_;
  for (const Sum& sum : sums_) largest = std::max(largest, sum.magnitude + bound(sum));
  return largest;
}

DSPMV_INSTANTIATE_CLASS(ReferenceRows);

}  // namespace dspmv
