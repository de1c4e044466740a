#include "dist/structure.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "core/random.hpp"

namespace dspmv {
namespace {

std::uint64_t bits_of(double value) {
  return std::bit_cast<std::uint64_t>(value + 0.0);  // which makes -0 the same as 0
}

/// The distinct values whose hashes begin with `level` zeros, which is one in 2^level of them.
class ValueSample {
 public:
  static constexpr Count most = Count{1} << 16U;

  [[nodiscard]] int level() const { return level_; }
  [[nodiscard]] const std::unordered_set<std::uint64_t>& hashes() const { return hashes_; }

  void add(std::uint64_t hash) {
    if (std::countl_zero(hash) < level_) return;
    hashes_.insert(hash);
    if (std::ssize(hashes_) > most) thin_to(level_ + 1);
  }

  void thin_to(int level) {
    level_ = level;
    std::erase_if(hashes_, [&](std::uint64_t hash) { return std::countl_zero(hash) < level; });
  }

 private:
  int level_ = 0;
  std::unordered_set<std::uint64_t> hashes_;
};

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

Symmetries symmetries_of(const Comm& comm, const DistributedRows& a) {
  if (a.shape().rows != a.shape().cols) return {};
  // Each is the sum over A less that over its mirror image.
  std::uint64_t values = 0;
  std::uint64_t skew = 0;
  std::uint64_t pattern = 0;
  const Random origin(0);
  for_each_entry(comm, a, [&](const Entry& entry) {
    const Random here = origin.at(entry.row).at(entry.col);
    const Random opposite = origin.at(entry.col).at(entry.row);
    pattern += here.at(0).bits() - opposite.at(0).bits();
    if (entry.value == 0) return;
    const std::uint64_t hash = here.at(bits_of(entry.value)).bits();
    values += hash - opposite.at(bits_of(entry.value)).bits();
    skew += hash - opposite.at(bits_of(-entry.value)).bits();
  });
  return {comm.sum(values) == 0, comm.sum(skew) == 0, comm.sum(pattern) == 0};
}

RowLengths row_lengths_of(const Comm& comm, const DistributedRows& a) {
  if (a.shape().rows == 0) return {};
  RowLengths mine{std::numeric_limits<Count>::max(), 0, std::vector<Count>(64)};
  for (Index row = 0; row < a.local.rows(); ++row) {
    const Count length = a.local.starts[row + 1] - a.local.starts[row];
    mine.shortest = std::min(mine.shortest, length);
    mine.longest = std::max(mine.longest, length);
    ++mine.histogram[std::bit_width(static_cast<std::uint64_t>(length))];
  }
  RowLengths all{-comm.max(-mine.shortest), comm.max(mine.longest), comm.sum_each(mine.histogram)};
  while (all.histogram.back() == 0) all.histogram.pop_back();
  return all;
}

Bandwidth bandwidth_of(const Comm& comm, const DistributedRows& a) {
  Bandwidth mine;
  for_each_entry(comm, a, [&](const Entry& entry) {
    mine = {std::max(mine.lower, entry.row - entry.col), std::max(mine.upper, entry.col - entry.row)};
  });
  return {comm.max(mine.lower), comm.max(mine.upper)};
}

ValueSummary summarize_values(const Comm& comm, const DistributedRows& a) {
  if (comm.sum(a.local.entries()) == 0) return {};
  ValueSummary mine{.least = INFINITY, .greatest = -INFINITY};
  ValueSample sample;
  for (const double value : a.local.values) {
    mine.least = std::min(mine.least, value + 0.0);
    mine.greatest = std::max(mine.greatest, value + 0.0);
    mine.zeros += value == 0 ? 1 : 0;
    sample.add(Random(bits_of(value)).bits());  // one to one, so a small count is exact
  }
  ValueSummary all{-comm.max(-mine.least), comm.max(mine.greatest), comm.sum(mine.zeros)};
  count_distinct(comm, std::move(sample), all);
  return all;
}

}  // namespace dspmv
