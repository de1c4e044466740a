#include "verify/digest.hpp"

#include <bit>

#include "core/random.hpp"

namespace dspmv {
namespace {

template <Scalar T>
Digest digest_of_row(const GlobalCsr& rows, Index i, Index row, Role role) {
  const Random of_row = Random(0).at(row);
  Digest digest;
  for (Count k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
    const auto bits = std::bit_cast<std::uint64_t>(double{static_cast<T>(rows.values[k])});
    if (bits != 0 || role == Role::matrix) digest = digest + Digest{1, of_row.at(rows.columns[k]).at(bits).bits()};
  }
  return digest;
}

}  // namespace

Digest digest_of(const GlobalCsr& rows, Index first_row, const RowSelection& selection) {
  Digest digest;
  for (const Range& range : selection.ranges()) {
    for (Index row = std::max(range.begin, first_row); row < std::min(range.end, first_row + rows.rows()); ++row) {
      digest = digest + digest_of_row<double>(rows, row - first_row, row, Role::matrix);
    }
  }
  return digest;
}

template <Scalar T>
Digest digest_of(const MatrixSource& source, const RowSelection& selection, Role role) {
  Digest digest;
  scan_rows(source, selection, [&](Count first_place, const GlobalCsr& block) {
    for (Index i = 0; i < block.rows(); ++i) {
      digest = digest + digest_of_row<T>(block, i, selection.row_at(first_place + i), role);
    }
  });
  return digest;
}

DSPMV_INSTANTIATE(digest_of);

Verdict compare_digests(const Digest& actual, const Digest& expected) {
  Verdict verdict;
  verdict.compare_counts(actual.entries, expected.entries, "the number of entries");
  if (actual.hash != expected.hash) verdict.fail("the position or the value of an entry differs");
  return verdict;
}

}  // namespace dspmv
