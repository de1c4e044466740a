#include "verify/sampled_rows.hpp"

#include "core/numbering.hpp"

namespace dspmv {
namespace {

/// Calls `visit(place, column, value)` with the terms of the selected rows of the symmetrised and divided matrix.
/// A position may come twice, with a part of its value each time.
template <Scalar T>
void for_each_in_rows(const MatrixSource& source, const Preprocessing& preprocessing, const RowSelection& rows,
                      const auto& visit) {
  const RowSelection read = preprocessing.is_mirrored() ? RowSelection::all(source.shape().rows) : rows;
  const Wide unit = preprocessing.unit();
  const auto add = [&](Index i, Index j, Wide value) {
    if (const std::optional<Count> place = rows.place_of(i)) visit(*place, j, value);
  };
  scan_rows(source, read, [&](Count first_place, const GlobalCsr& block) {
    for_each_entry(first_place, block, [&](const Entry& entry) {
      const Index i = read.row_at(entry.row);
      if (!preprocessing.uses(i, entry.col)) return;
      const Wide value = static_cast<T>(entry.value) * preprocessing.share(i, entry.col) * unit;
      add(i, entry.col, value);
      if (i != entry.col && preprocessing.is_mirrored()) add(entry.col, i, value);
    });
  });
}

}  // namespace

template <Scalar T>
SampledRows<T>::SampledRows(const MatrixSource& source, const Preprocessing& preprocessing, RowSelection rows)
    : rows_(std::move(rows)) {
  const bool is_graph = preprocessing.is_graph();
  std::vector<Index> used = is_graph ? rows_.rows() : std::vector<Index>{};
  for_each_in_rows<T>(source, preprocessing, rows_, [&](Count place, Index column, Wide value) {
    terms_.push_back({place, column, value});
    used.push_back(column);
  });
  columns_ = RowSelection::of(Numbering(used).members());
  if (is_graph) make_laplacian(source, preprocessing);
}

template <Scalar T>
void SampledRows<T>::make_laplacian(const MatrixSource& source, const Preprocessing& preprocessing) {
  std::vector<Wide> degrees(columns_.size());
  for_each_in_rows<T>(source, preprocessing, columns_,
                      [&](Count place, Index, Wide value) { degrees[place] += value; });
  const auto degree = [&](Index vertex) { return degrees[columns_.at(vertex)]; };

  const bool is_plain = preprocessing.transforms.laplacian == Laplacian::plain;
  for (auto& [place, column, value] : terms_) {
    const Wide both = degree(rows_.row_at(place)) * degree(column);
    value = is_plain || both == 0 ? -value : -value / std::sqrt(both) * preprocessing.unit();
  }
  for (Count place = 0; const Index row : rows_.rows()) {
    terms_.push_back({place++, row, is_plain || degree(row) == 0 ? degree(row) : preprocessing.unit()});
  }
}

template <Scalar T>
void SampledRows<T>::judge(const ResidualClaim& claim, std::string_view name, Verdict& verdict) const {
  struct Row {
    Wide sum = 0;
    Wide magnitude = 0;
    Count terms = 0;
  };
  std::vector<Row> rows(rows_.size());
  for (const auto& [place, column, value] : terms_) {
    const Wide term = value * claim.x[columns_.at(column)];
    rows[place] = {rows[place].sum + term, rows[place].magnitude + std::abs(term), rows[place].terms + 1};
  }

  Wide squares = 0;
  Wide noise = 0;
  for (Count place = 0; const auto& [sum, magnitude, terms] : rows) {
    const Wide target = claim.target[place++];
    squares += std::pow(sum - claim.shift - target, 2);
    noise += std::pow(rounding_growth<T>(terms + 8) * (magnitude + claim.shift_magnitude + std::abs(target)), 2);
  }
  const Wide bound = std::sqrt(noise) + 1e-3 * claim.residual + std::sqrt(std::numeric_limits<T>::min());
  verdict.compare(std::max<Wide>(std::sqrt(squares), claim.residual), claim.residual, bound, [&] { return name; });
}

DSPMV_INSTANTIATE_CLASS(SampledRows);

}  // namespace dspmv
