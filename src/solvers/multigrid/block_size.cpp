#include "solvers/multigrid/block_size.hpp"

#include <map>
#include <numeric>
#include <set>

#include "core/numbering.hpp"

namespace dspmv {
namespace {

constexpr int largest_detected = 6;

/// Rows and columns by their numbers in the file.
template <WideScalar V>
using RowSample = std::map<Index, std::vector<std::pair<Index, V>>>;

/// A few runs of this rank's rows.
template <Scalar T>
std::vector<Entry<Wide<T>>> sample_entries(const DistributedCsr<T>& a) {
  constexpr Count runs = 3;
  constexpr Count run_rows = 36;
  constexpr Count most_entries = 1000 * run_rows;
  std::vector<Entry<Wide<T>>> sample;
  for (Count run = 0; run < runs; ++run) {
    // Off the middle of each share, which on a grid is the start of a line.
    const Range share = Share{run, runs}.of(a.local.rows);
    const Index first =
        share.begin + static_cast<Index>(0.4321 * static_cast<double>(std::max<Count>(0, share.size() - run_rows)));
    const std::vector<Count> starts =
        download(a.device(), a.local.starts.view().slice({first, std::min(first + run_rows, share.end) + 1}));
    const Range entries{starts.front(), starts.back()};
    if (entries.size() > most_entries) continue;
    const std::vector<LocalIndex> columns = download(a.device(), a.local.columns.view().slice(entries));
    const std::vector<T> values = download(a.device(), a.local.values.view().slice(entries));
    for (Index i = 0; i + 1 < std::ssize(starts); ++i) {
      for (Count k = starts[i] - entries.begin; k < starts[i + 1] - entries.begin; ++k) {
        if (values[k] != 0) sample.push_back({a.rows().file_index(first + i), a.map().global(columns[k]), values[k]});
      }
    }
  }
  return sample;
}

template <Scalar T>
RowSample<Wide<T>> sample_rows(const DistributedCsr<T>& a) {
  const Layout& layout = a.rows();
  std::vector<Entry<Wide<T>>> entries = collectively(layout.comm(), [&] { return sample_entries(a); });
  if (layout.is_reordered()) {
    std::vector<Index> mine(layout.local_size());
    for (Index i = 0; i < std::ssize(mine); ++i) mine[i] = layout.file_index(i);
    std::vector<Index> columns(entries.size());
    std::ranges::transform(entries, columns.begin(), &Entry<Wide<T>>::col);
    const Numbering used(columns);
    const std::vector<Index> in_file = look_up<Index>(layout.comm(), layout.partition(), mine, used.members());
    for (Entry<Wide<T>>& entry : entries) entry.col = in_file[used.number_of(entry.col)];
  }
  RowSample<Wide<T>> rows;
  for (const auto& [row, col, value] : entries) rows[row].emplace_back(col, value);
  return rows;
}

/// Whether the rows from `first` on look like one node. It is empty if they cannot tell, as those of a fixed node
/// cannot.
template <WideScalar V>
std::optional<bool> is_node(const RowSample<V>& rows, Index first, int size) {
  std::vector<std::set<Index>> nodes(size);
  double force = 0;
  double terms = 0;
  for (int kind = 0; kind < size; ++kind) {
    const auto row = rows.find(first + kind);
    if (row == rows.end() || row->second.size() < 2) return std::nullopt;
    V sum = 0;
    for (const auto& [column, value] : row->second) {
      nodes[kind].insert(column / size);
      if (kind == 0 || column % size != 0) continue;
      sum += value;
      terms += magnitude(value);
    }
    force += magnitude(sum);
  }
  // Some terms of an element vanish on a regular mesh, so a row may lack a few nodes.
  std::set<Index> all;
  for (const std::set<Index>& some : nodes) all.insert(some.begin(), some.end());
  const bool are_alike =
      std::ranges::all_of(nodes, [&](const auto& some) { return 4 * some.size() >= 3 * all.size(); });
  return are_alike && force < terms / 5;
}

}  // namespace

template <Scalar T>
int detect_block_size(const DistributedCsr<T>& a) {
  const RowSample<Wide<T>> rows = sample_rows(a);
  std::vector<Count> votes(largest_detected + 1);
  for (int size = 2; size <= largest_detected; ++size) {
    if (a.rows().total() % size != 0) continue;
    for (const auto& [row, entries] : rows) {
      // Those for it must be more than twice as many as those against.
      if (const auto vote = row % size == 0 ? is_node(rows, row, size) : std::nullopt) votes[size] += *vote ? 1 : -2;
    }
  }
  votes = a.context->comm.sum_each(std::move(votes));
  // The least, since two neighbouring nodes can pass for one.
  const auto found = std::ranges::find_if(votes, [](Count balance) { return balance > 0; });
  return found == votes.end() ? 1 : static_cast<int>(found - votes.begin());
}

DSPMV_INSTANTIATE(detect_block_size);

}  // namespace dspmv
