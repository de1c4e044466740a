#include "verify/digest.hpp"

#include <bit>
#include <mutex>
#include <numeric>

#include "core/random.hpp"

namespace dspmv {
namespace {

template <Scalar T>
Digest digest_of_row(const GlobalCsr<Wide<T>>& rows, Index i, Index row, Role role) {
  const Random of_row = Random(0).at(row);
  Digest digest;
  for (Count k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
    const Wide<T> value{static_cast<T>(rows.values[k])};
    const auto real_bits = std::bit_cast<std::uint64_t>(real_part(value));
    const auto imaginary_bits = std::bit_cast<std::uint64_t>(imaginary_part(value));
    if (real_bits == 0 && imaginary_bits == 0 && role != Role::matrix) continue;
    Random of_entry = of_row.at(rows.columns[k]).at(real_bits);
    if (imaginary_bits != 0) of_entry = of_entry.at(imaginary_bits);
    digest = digest + Digest{1, of_entry.bits()};
  }
  return digest;
}

}  // namespace

template <WideScalar V>
Digest digest_of(const GlobalCsr<V>& rows, Index first_row, const RowSelection& selection) {
  const auto of_part = [&](Range part) {
    Digest digest;
    for (Index i = part.begin; i < part.end; ++i) {
      if (selection.place_of(first_row + i)) {
        digest = digest + digest_of_row<V>(rows, i, first_row + i, Role::matrix);
      }
    }
    return digest;
  };
  const std::vector<Digest> parts = map_ranges(rows.rows(), of_part, 1024);
  return std::accumulate(parts.begin(), parts.end(), Digest());
}

template <Scalar T>
Digest digest_of_source(const MatrixSource& source, const RowSelection& selection, Role role, Count held_entries) {
  std::mutex mutex;
  Digest all;
  const auto add = [&](const Task& /*task*/, Count first_place, const GlobalCsr<Wide<T>>& block) {
    Digest digest;
    for (Index i = 0; i < block.rows(); ++i) {
      digest = digest + digest_of_row<T>(block, i, selection.row_at(first_place + i), role);
    }
    const std::scoped_lock lock(mutex);
    all = all + digest;
  };
  scan_blocks<Wide<T>>(source, selection, add, 0, held_entries);
  return all;
}

DSPMV_INSTANTIATE_WIDE(digest_of);
DSPMV_INSTANTIATE(digest_of_source);

Verdict compare_digests(const Digest& actual, const Digest& expected) {
  Verdict verdict;
  verdict.compare_counts(actual.entries, expected.entries, "the number of entries");
  if (actual.hash != expected.hash) verdict.fail("the position or the value of an entry differs");
  return verdict;
}

}  // namespace dspmv
