#include "dist/matrix/structure.hpp"

#include <bit>

#include "core/random.hpp"

namespace dspmv {
namespace {

std::uint64_t bits_of(double value) {
  return std::bit_cast<std::uint64_t>(value + 0.0);  // which makes -0 the same as 0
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

void SymmetryTally::add(Index first_row, const GlobalCsr& rows) {
  const Random origin(0);
  for_each_entry(first_row, rows, [&](const Entry& entry) {
    const Random here = origin.at(entry.row).at(entry.col);
    const Random opposite = origin.at(entry.col).at(entry.row);
    pattern_ += here.at(0).bits() - opposite.at(0).bits();
    if (entry.value == 0) return;
    const std::uint64_t hash = here.at(bits_of(entry.value)).bits();
    values_ += hash - opposite.at(bits_of(entry.value)).bits();
    skew_ += hash - opposite.at(bits_of(-entry.value)).bits();
  });
}

Symmetries SymmetryTally::of_all(const Comm& comm, Shape shape) const {
  if (shape.rows != shape.cols) return {};
  return {comm.sum(values_) == 0, comm.sum(skew_) == 0, comm.sum(pattern_) == 0};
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

void StructureTally::add(Index first_row, const GlobalCsr& rows) {
  entries_ += rows.entries();
  if (shape_.rows == shape_.cols) symmetry_.add(first_row, rows);
  for (Index row = 0; row < rows.rows(); ++row) {
    const Count length = rows.starts[row + 1] - rows.starts[row];
    lengths_.shortest = std::min(lengths_.shortest, length);
    lengths_.longest = std::max(lengths_.longest, length);
    ++lengths_.histogram[std::bit_width(static_cast<std::uint64_t>(length))];
  }
  for_each_entry(first_row, rows, [&](const Entry& entry) {
    bandwidth_ = {std::max(bandwidth_.lower, entry.row - entry.col), std::max(bandwidth_.upper, entry.col - entry.row)};
    values_.least = std::min(values_.least, entry.value + 0.0);
    values_.greatest = std::max(values_.greatest, entry.value + 0.0);
    values_.zeros += entry.value == 0 ? 1 : 0;
    sample_.add(Random(bits_of(entry.value)).bits());  // one to one, so a small count is exact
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

}  // namespace dspmv
