#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

/// Compressed sparse rows on the host.
template <Scalar T, std::integral Column = LocalIndex>
struct Csr {
  Index cols = 0;
  std::vector<Count> starts{0};  ///< Row r holds the entries [starts[r], starts[r + 1]).
  std::vector<Column> columns{};
  std::vector<T> values{};

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }
  [[nodiscard]] Count entries() const { return starts.back(); }
  [[nodiscard]] Range entries_of(Range rows) const { return {starts[rows.begin], starts[rows.end]}; }
  bool operator==(const Csr&) const = default;
};

/// Consecutive rows as a source gives them: in double precision, with the whole matrix's column numbers.
template <WideScalar V>
using GlobalCsr = Csr<V, Index>;

template <WideScalar V>
struct Entry {
  Index row = 0;
  Index col = 0;
  V value = 0;
};

/// Calls `visit` with each entry of rows that begin at row `first`.
template <WideScalar V, std::invocable<Entry<V>> Visit>
void for_each_entry(Index first, const GlobalCsr<V>& rows, const Visit& visit) {
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Count k = rows.starts[row]; k < rows.starts[row + 1]; ++k) {
      visit(Entry<V>{first + row, rows.columns[k], rows.values[k]});
    }
  }
}

/// What several entries at one position mean: files add them up, and generators drew the same position twice.
enum class Repeats : std::uint8_t { sum, keep_first };

/// Whether every column lies in the matrix, and every value is finite.
template <WideScalar V>
bool has_valid_entries(const GlobalCsr<V>& a);

/// Sorts each row by column and merges repeats, in their stored order.
template <WideScalar V>
void canonicalize(GlobalCsr<V>& a, Repeats repeats);

/// Whether it is quick to see that no row has a column twice, as it is if there are more entries than columns.
template <WideScalar V>
bool plainly_lacks_repeats(const GlobalCsr<V>& a);

/// Rounds to T the rows from `first_row` on, refusing a value that is too large for it. Returns how many became zero.
template <Scalar T>
Count round_values(const std::string& name, Index first_row, GlobalCsr<Wide<T>>& rows);

/// The canonical CSR form of entries that lie in several `parts`, and all in `rows`.
template <WideScalar V>
GlobalCsr<V> assemble_parts(std::span<const std::span<const Entry<V>>> parts, Range rows, Index cols, Repeats repeats);

template <WideScalar V>
GlobalCsr<V> assemble(std::span<const Entry<V>> entries, Range rows, Index cols, Repeats repeats) {
  return assemble_parts<V>({&entries, 1}, rows, cols, repeats);
}

/// The differences of row starts, and back.
std::vector<Count> lengths_of(std::span<const Count> starts);
std::vector<Count> starts_of(std::span<const Count> lengths);

/// Of a block of rows that stays in a core's cache.
inline constexpr Count cached_entries = Count{1} << 16U;

/// Cuts rows, given by starts with any origin, into blocks of at most `most` entries, or of one row if that is longer.
std::vector<Range> cut_into_blocks(std::span<const Count> starts, Count most);

/// The same into blocks that have no more than `most` rows either, as tasks for threads.
std::vector<Range> cut_into_tasks(std::span<const Count> starts, Count most = cached_entries);

template <WideScalar V>
void append_rows(GlobalCsr<V>& to, const GlobalCsr<V>& from, Range rows);

}  // namespace dspmv
