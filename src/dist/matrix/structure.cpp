#include "dist/matrix/structure.hpp"

#include <bit>

#include "core/hash_key.hpp"
#include "core/random.hpp"

namespace dspmv {
namespace {

/// Complex numbers have no order, so their magnitudes stand in for them.
template <WideScalar V>
double size_in_range(V value) {
  return is_complex<V> ? magnitude(value) : real_part(value) + 0.0;  // which makes -0 the same as 0
}

/// Collective. Each hash goes to one rank. The last level is the lowest that fits, whatever the number of ranks.
void count_distinct(const Comm& comm, ValueSample mine, ValueSummary& summary) {
  mine.thin_to(comm.max(mine.level()));
  std::vector<std::uint64_t> hashes(mine.hashes().begin(), mine.hashes().end());
  const auto owner = [&](std::uint64_t hash) { return hash % comm.size(); };
  std::ranges::sort(hashes, {}, owner);
  std::vector<Count> counts(comm.size());
  for (const std::uint64_t hash : hashes) ++counts[owner(hash)];
  comm.exchange_in_place(hashes, counts);

  ValueSample owned;
  owned.thin_to(mine.level());
  for (const std::uint64_t hash : hashes) owned.add(hash);
  owned.thin_to(comm.max(owned.level()));
  while (comm.sum(std::ssize(owned.hashes())) > ValueSample::most) owned.thin_to(owned.level() + 1);
  summary.distinct = comm.sum(std::ssize(owned.hashes())) << owned.level();
  summary.is_exact = owned.level() == 0;
}

}  // namespace

template <WideScalar V>
void SymmetryTally::add(Index first_row, const GlobalCsr<V>& rows) {
  const Random origin(0);
  for_each_entry(first_row, rows, [&](const Entry<V>& entry) {
    const Random here = origin.at(entry.row).at(entry.col);
    const Random opposite = origin.at(entry.col).at(entry.row);
    pattern_ += here.at(0).bits() - opposite.at(0).bits();
    if (entry.value == 0) return;
    const std::uint64_t hash = here.at(hash_key(entry.value)).bits();
    const auto less_image = [&](V image) { return hash - opposite.at(hash_key(image)).bits(); };
    values_ += less_image(entry.value);
    skew_ += less_image(-entry.value);
    hermitian_ += less_image(conj(entry.value));
    skew_hermitian_ += less_image(-conj(entry.value));
  });
}

Symmetries SymmetryTally::of_all(const Comm& comm, Shape shape) const {
  if (shape.rows != shape.cols) return {};
  return {comm.sum(values_) == 0, comm.sum(skew_) == 0, comm.sum(hermitian_) == 0, comm.sum(skew_hermitian_) == 0,
          comm.sum(pattern_) == 0};
}

void ValueSample::add(std::uint64_t hash) {
  if (std::countl_zero(hash) < level_) return;
  hashes_.insert(hash);
  if (std::ssize(hashes_) > most) thin_to(level_ + 1);
}

void ValueSample::thin_to(int level) {
  level_ = level;
  std::erase_if(hashes_, [&](std::uint64_t hash) { return std::countl_zero(hash) < level; });
}

template <WideScalar V>
void StructureTally::add(Index first_row, const GlobalCsr<V>& rows) {
  entries_ += rows.entries();
  if (shape_.rows == shape_.cols) symmetry_.add(first_row, rows);
  for (Index row = 0; row < rows.rows(); ++row) {
    const Count length = rows.starts[row + 1] - rows.starts[row];
    lengths_.shortest = std::min(lengths_.shortest, length);
    lengths_.longest = std::max(lengths_.longest, length);
    ++lengths_.histogram[std::bit_width(static_cast<std::uint64_t>(length))];
  }
  for_each_entry(first_row, rows, [&](const Entry<V>& entry) {
    bandwidth_ = {std::max(bandwidth_.lower, entry.row - entry.col), std::max(bandwidth_.upper, entry.col - entry.row)};
    const double size = size_in_range(entry.value);
    values_.least = std::min(values_.least, size);
    values_.greatest = std::max(values_.greatest, size);
    values_.zeros += entry.value == 0 ? 1 : 0;
    sample_.add(Random(hash_key(entry.value)).bits());  // one to one with the key, so a small count is exact
  });
}

RowLengths StructureTally::row_lengths() const {
  if (shape_.rows == 0) return {};
  RowLengths all{-comm_.max(-lengths_.shortest), comm_.max(lengths_.longest), comm_.sum_each(lengths_.histogram)};
  while (all.histogram.back() == 0) all.histogram.pop_back();
  return all;
}

ValueSummary StructureTally::values() const {
  if (entries() == 0) return {};
  ValueSummary all{-comm_.max(-values_.least), comm_.max(values_.greatest), comm_.sum(values_.zeros)};
  count_distinct(comm_, sample_, all);
  return all;
}

template void SymmetryTally::add(Index, const GlobalCsr<double>&);
template void SymmetryTally::add(Index, const GlobalCsr<Complex<double>>&);
template void StructureTally::add(Index, const GlobalCsr<double>&);
template void StructureTally::add(Index, const GlobalCsr<Complex<double>>&);

}  // namespace dspmv
