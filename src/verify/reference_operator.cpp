#include "verify/reference_operator.hpp"

#include "verify/by_columns.hpp"

namespace dspmv {
namespace {

/// Makes both those of the matrix plus its adjoint.
template <WideScalar V>
void add_mirror_image(LineSums<V>& rows, LineSums<V>& columns) {
  rows.images.for_each_place([&](Index i, int j) { rows.images.at(i, j) += columns.images.at(i, j); });
  columns.images = {};
  parallel_ranges(std::ssize(rows.lines), [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      const auto [magnitude, weight] = columns.lines[i];
      columns.lines[i] = rows.lines[i] = {rows.lines[i].magnitude + magnitude, rows.lines[i].weight + weight};
    }
  });
}

/// y -= left right^T x, where that matrix has this `norm`. `crossing` are the lines that go with x.
template <WideScalar V>
void subtract_rank_one(const auto& left, const auto& right, double norm, const Panel<V>& x, Panel<V>& y,
                       LineSums<V>& crossing) {
  const std::vector<ExtendedOf<V>> along =
      x.template sum_by_column<ExtendedOf<V>>([&](Index i, int j) { return right(i) * x.at(i, j); });
  y.for_each_place([&](Index i, int j) { y.at(i, j) -= static_cast<V>(along[j] * left(i)); });
  for (LineSize& line : crossing.lines) line.weight += 64 * norm * norm;
}

template <Scalar T, WideScalar V>
std::vector<double> noise_of(const Panel<V>& x, const LineSums<V>& crossing) {
  std::vector<double> noise = x.template sum_by_column<double>(
      [&](Index i, int j) { return crossing.lines[i].weight * squared_magnitude(x.at(i, j)); });
  for (double& squares : noise) squares = rounding_growth<T>(4) * std::sqrt(squares);
  return noise;
}

}  // namespace

template <Scalar T>
ReferenceOperator<T>::ReferenceOperator(CheckedMatrix matrix, Preprocessing preprocessing, Sides sides)
    : matrix_(matrix), preprocessing_(preprocessing), unit_(preprocessing.unit()) {
  if (sides == Sides::one && preprocessing.transforms == Transforms() && !preprocessing.is_centered) return;
  survey_ = survey_columns<T>(matrix, preprocessing);
  centers_entries_ =
      preprocessing.is_centered && std::ranges::count(survey_.columns, shape().rows, &ColumnSums<V>::terms) > 0;
}

template <Scalar T>
ExtendedOf<T> ReferenceOperator<T>::mean(Index column) const {
  const ColumnSums<V>& sums = survey_.columns[column];
  return (sums.first() * sums.terms + sums.sum()) / shape().rows * unit_;
}

template <Scalar T>
Extended ReferenceOperator<T>::squares(Index column) const {
  const ColumnSums<V>& sums = survey_.columns[column];
  if (!preprocessing_.is_centered) return sums.squares() * unit_ * unit_;
  const Count gaps = shape().rows - sums.terms;
  const Extended about_first = sums.squares() + (gaps * squared_magnitude(sums.first()));
  return (about_first - (squared_magnitude(sums.sum() - (gaps * sums.first())) / shape().rows)) * unit_ * unit_;
}

template <Scalar T>
ExtendedOf<T> ReferenceOperator<T>::term_of(Index row, Index column, V value) const {
  const ExtendedOf<T> term = preprocessing_.share_of(row, column, value) * unit_;
  const Laplacian laplacian = preprocessing_.transforms.laplacian;
  if (laplacian == Laplacian::plain) return -term;
  if (laplacian == Laplacian::normalized) {
    const Extended both = degree(row) * degree(column);
    return both == 0 ? ExtendedOf<T>{0} : -term / std::sqrt(both) * unit_;
  }
  if (!centers_entries_) return term;
  const ColumnSums<V>& sums = survey_.columns[column];
  return sums.terms < shape().rows ? term : ((value - sums.first()) - sums.sum() / shape().rows) * unit_;
}

template <Scalar T>
void ReferenceOperator<T>::scan(const BlockVisitor<V>& visit, int stages) const {
  const bool only_divides = preprocessing_.transforms == Transforms() && !centers_entries_ &&
                            std::abs(preprocessing_.exponent) < std::numeric_limits<double>::max_exponent;
  const auto visit_terms = [&](const Task& task, Index first_row, GlobalCsr<V>& block) {
    keep_used_entries<T>(preprocessing_, first_row, block);
    if (only_divides) {
      vectorized([&block, unit = static_cast<double>(unit_)] {
        for (double& part : parts_of(std::span(block.values))) part *= unit;
      });
    } else {
      auto value = block.values.begin();
      for_each_entry(first_row, block, [&](const Entry<V>& entry) {
        *value++ = static_cast<V>(term_of(entry.row, entry.col, entry.value));
      });
    }
    visit(task, first_row, block);
  };
  matrix_.scan_as<V>(visit_terms, stages);
}

template <Scalar T>
auto ReferenceOperator<T>::multiply(const Panel<V>& v, const Panel<V>& u, const RowsVisitor& between) const
    -> std::pair<LineSums<V>, LineSums<V>> {
  std::vector<double> column_weights(u.width == 0 ? 0 : shape().cols);
  std::vector<Index> long_columns;
  for (Index j = 0; j < std::ssize(column_weights); ++j) {
    const Count terms = survey_.columns.at(j).terms;
    column_weights[j] = noise_weight(terms);
    if (terms >= longest_plain_chain) long_columns.push_back(j);
  }
  const bool is_mirrored = preprocessing_.is_mirrored();
  RowProduct<V> rows(v, shape().rows, column_weights);
  ColumnProduct<V> columns(u, shape().cols, long_columns, is_mirrored);
  const auto add = [&](const Task& task, Index first_row, const GlobalCsr<V>& block) {
    rows.add(first_row, block);
    if (between) between({first_row, first_row + block.rows()}, rows.images());
    std::vector<double> weights(block.rows());
    for (Index i = 0; i < block.rows(); ++i) {
      weights[i] =
          noise_weight(is_mirrored ? survey_.columns[first_row + i].terms : block.entries_of({i, i + 1}).size());
    }
    columns.add(task, first_row, block, weights);
  };
  scan(add, column_stripes);
  return {std::move(rows).finish(), std::move(columns).finish()};
}

template <Scalar T>
void ReferenceOperator<T>::add_diagonal(const Panel<V>& v, LineSums<V>& rows, LineSums<V>& columns) const {
  const bool is_plain = preprocessing_.transforms.laplacian == Laplacian::plain;
  parallel_ranges(shape().rows, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) {
      const auto value = static_cast<double>(is_plain || degree(i) == 0 ? degree(i) : unit_);
      for (int j = 0; j < v.width; ++j) rows.images.at(i, j) += value * v.at(i, j);
      rows.lines[i].magnitude += std::abs(value);
      columns.lines[i].magnitude += std::abs(value);
      columns.lines[i].weight += noise_weight(survey_.columns[i].terms) * value * value;
    }
  });
}

template <Scalar T>
double ReferenceOperator<T>::subtract_means(const Panel<V>& v, const Panel<V>& u, LineSums<V>& rows,
                                            LineSums<V>& columns) const {
  // The part of each mean that the column's terms do not account for.
  const Panel<V> left(shape().cols, 1, [&](Index j, int /*one*/) {
    return survey_.columns[j].terms == shape().rows ? V{0} : static_cast<V>(mean(j));
  });
  const auto ones = [](Index) { return 1.0; };
  const auto means = [&](Index j) { return left.elements[j]; };
  const double squares =
      left.template sum_by_column<double>([&](Index j, int /*one*/) { return squared_magnitude(means(j)); }).front();
  const double norm = std::sqrt(squares * static_cast<double>(shape().rows));
  subtract_rank_one(ones, means, norm, v, rows.images, columns);
  subtract_rank_one([&](Index j) { return conj(means(j)); }, ones, norm, u, columns.images, rows);
  return norm;
}

template <Scalar T>
ReferenceOperator<T>::Products ReferenceOperator<T>::apply(const Panel<V>& v, const Panel<V>& u,
                                                           const RowsVisitor& between) const {
  auto [rows, columns] = multiply(v, preprocessing_.is_mirrored() ? v : u, between);
  if (preprocessing_.is_mirrored()) add_mirror_image(rows, columns);
  if (preprocessing_.is_graph()) add_diagonal(v, rows, columns);
  double norm = std::sqrt(rows.largest_magnitude() * columns.largest_magnitude());
  if (preprocessing_.is_centered) norm += subtract_means(v, u, rows, columns);
  return {{std::move(rows.images), noise_of<T>(v, columns)}, {std::move(columns.images), noise_of<T>(u, rows)}, norm};
}

DSPMV_INSTANTIATE_CLASS(ReferenceOperator);

}  // namespace dspmv
