#include "verify/sampled_rows.hpp"

#include "core/numbering.hpp"
#include "verify/degrees.hpp"

namespace dspmv {
namespace {

/// Calls `visit(place, column, value)` with the terms of the selected rows of the symmetrised and divided matrix.
/// A position may come twice, with a part of its value each time.
template <Scalar T>
void for_each_in_rows(CheckedMatrix matrix, const Preprocessing& preprocessing, const RowSelection& rows,
                      const auto& visit) {
  const RowSelection read = preprocessing.is_mirrored() ? RowSelection::all(matrix.shape().rows) : rows;
  const Extended unit = preprocessing.unit();
  const auto add = [&](Index i, Index j, ExtendedOf<T> value) {
    if (const std::optional<Count> place = rows.place_of(i)) visit(*place, j, value);
  };
  matrix.with_entry_type<T>([&]<WideScalar V> {
    scan_rows<V>(*matrix.source, read, [&](Count first_place, const GlobalCsr<V>& block) {
      for_each_entry(first_place, block, [&](const Entry<V>& entry) {
        const Index i = read.row_at(entry.row);
        if (!preprocessing.uses(i, entry.col)) return;
        const ExtendedOf<V> value = preprocessing.share_of(i, entry.col, rounded_like<T>(entry.value)) * unit;
        add(i, entry.col, value);
        if (i != entry.col && preprocessing.is_mirrored()) add(entry.col, i, conj(value));
      });
    });
  });
}

/// Of these vertices of the symmetrised and divided matrix.
template <Scalar T>
std::vector<Extended> degrees_at(CheckedMatrix matrix, const Preprocessing& preprocessing,
                                 const RowSelection& vertices) {
  if constexpr (is_complex<T>) {
    if (preprocessing.is_averaged()) {
      std::vector<Extended> degrees = degrees_of_average<T>(*matrix.source, vertices);
      for (Extended& degree : degrees) degree *= preprocessing.unit();
      return degrees;
    }
  }
  std::vector<Extended> degrees(vertices.size());
  for_each_in_rows<T>(matrix, preprocessing, vertices,
                      [&](Count place, Index, ExtendedOf<T> value) { degrees[place] += weight_of(value); });
  return degrees;
}

}  // namespace

template <Scalar T>
SampledRows<T>::SampledRows(CheckedMatrix matrix, const Preprocessing& preprocessing, RowSelection rows)
    : rows_(std::move(rows)) {
  const bool is_graph = preprocessing.is_graph();
  std::vector<Index> used = is_graph ? rows_.rows() : std::vector<Index>{};
  for_each_in_rows<T>(matrix, preprocessing, rows_, [&](Count place, Index column, ExtendedOf<T> value) {
    terms_.push_back({place, column, value});
    used.push_back(column);
  });
  columns_ = RowSelection::of(Numbering(used).members());
  if (is_graph) make_laplacian(matrix, preprocessing);
}

template <Scalar T>
void SampledRows<T>::make_laplacian(CheckedMatrix matrix, const Preprocessing& preprocessing) {
  const std::vector<Extended> degrees = degrees_at<T>(matrix, preprocessing, columns_);
  const auto degree = [&](Index vertex) { return degrees[columns_.at(vertex)]; };

  const bool is_plain = preprocessing.transforms.laplacian == Laplacian::plain;
  for (auto& [place, column, value] : terms_) {
    const Extended both = degree(rows_.row_at(place)) * degree(column);
    value = is_plain || both == 0 ? -value : -value / std::sqrt(both) * preprocessing.unit();
  }
  for (Count place = 0; const Index row : rows_.rows()) {
    terms_.push_back({place++, row, is_plain || degree(row) == 0 ? degree(row) : preprocessing.unit()});
  }
}

template <Scalar T>
std::vector<Wide<T>> SampledRows<T>::times(const std::vector<Wide<T>>& x) const {
  std::vector<ExtendedOf<T>> sums(rows_.size());
  for (const auto& [place, column, value] : terms_) sums[place] += value * x[columns_.at(column)];
  std::vector<Wide<T>> product(sums.size());
  std::ranges::transform(sums, product.begin(), [](ExtendedOf<T> sum) { return static_cast<Wide<T>>(sum); });
  return product;
}

template <Scalar T>
void SampledRows<T>::judge(const ResidualClaim<Wide<T>>& claim, std::string_view name, Verdict& verdict) const {
  struct Row {
    ExtendedOf<T> sum = 0;
    Extended magnitude = 0;
    Count terms = 0;
  };
  std::vector<Row> rows(rows_.size());
  for (const auto& [place, column, value] : terms_) {
    const ExtendedOf<T> factor = claim.x[columns_.at(column)];
    Row& row = rows[place];
    row = {row.sum + (value * factor), row.magnitude + size_of_product(value, factor), row.terms + 1};
  }

  Extended squares = 0;
  Extended noise = 0;
  for (Count place = 0; const auto& [sum, magnitude, terms] : rows) {
    const ExtendedOf<T> target = claim.target[place++];
    squares += squared_magnitude(sum - claim.shift - target);
    noise += std::pow(rounding_growth<T>(terms + 8) * (magnitude + claim.shift_magnitude + taxicab(target)), 2);
  }
  const Extended bound = std::sqrt(noise) + 1e-3 * claim.residual + std::sqrt(std::numeric_limits<Real<T>>::min());
  verdict.compare(std::max<Extended>(std::sqrt(squares), claim.residual), claim.residual, bound, [&] { return name; });
}

DSPMV_INSTANTIATE_CLASS(SampledRows);

}  // namespace dspmv
