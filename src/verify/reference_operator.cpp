#include "verify/reference_operator.hpp"

#include <unordered_map>

namespace dspmv {
namespace {

/// One product, of the matrix or of its transpose, as its terms arrive.
class ProductSums {
 public:
  ProductSums(const Panel& x, Count rows)
      : x_(x), y_(rows, x.width), magnitudes_(rows), terms_(rows), weights_(x.rows()) {}

  /// `terms` is the length of that row.
  void add(Index row, Index column, double value, Count terms) {
    magnitudes_[row] += std::abs(value);
    if (x_.width == 0) return;
    const auto length = static_cast<double>(terms + 1);
    weights_[column] += (length + 64) * length * value * value;
    double* sums = &y_.at(row, 0);
    const double* factors = &x_.elements[column * x_.width];
    for (int j = 0; j < x_.width; ++j) sums[j] += value * factors[j];
    // In one chain, the roundings of a long row of equal terms would all go one way.
    if (++terms_[row] != 0) return;
    std::vector<Wide>& totals = totals_.try_emplace(row, x_.width).first->second;
    for (int j = 0; j < x_.width; ++j) totals[j] += std::exchange(sums[j], 0);
  }

  /// Of the matrix left right^T.
  void subtract(const auto& left, const auto& right, double norm) {
    for (int j = 0; j < x_.width; ++j) {
      Wide along = 0;
      for (Index i = 0; i < x_.rows(); ++i) along += right(i) * x_.at(i, j);
      for (Index i = 0; i < y_.rows(); ++i) y_.at(i, j) -= static_cast<double>(along * left(i));
    }
    for (double& weight : weights_) weight += 64 * norm * norm;
  }

  [[nodiscard]] double largest_row_sum() const { return magnitudes_.empty() ? 0 : std::ranges::max(magnitudes_); }

  template <Scalar T>
  [[nodiscard]] ReferenceOperator<T>::Images finish() && {
    for (const auto& [row, totals] : totals_) {
      for (int j = 0; j < x_.width; ++j) y_.at(row, j) = static_cast<double>(totals[j] + y_.at(row, j));
    }
    std::vector<double> noise(x_.width);
    for (Index i = 0; i < x_.rows(); ++i) {
      for (int j = 0; j < x_.width; ++j) noise[j] += weights_[i] * x_.at(i, j) * x_.at(i, j);
    }
    for (double& squares : noise) squares = rounding_growth<T>(4) * std::sqrt(squares);
    return {std::move(y_), std::move(noise)};
  }

 private:
  const Panel& x_;
  Panel y_;
  std::vector<double> magnitudes_;
  std::vector<std::uint8_t> terms_;  ///< Of each row, since it was last added to its totals.
  std::unordered_map<Index, std::vector<Wide>> totals_;
  std::vector<double> weights_;
};

}  // namespace

template <Scalar T>
ReferenceOperator<T>::ReferenceOperator(const MatrixSource& source, Preprocessing preprocessing)
    : source_(source),
      preprocessing_(preprocessing),
      unit_(preprocessing.unit()),
      row_terms_(shape().rows),
      columns_(shape().cols) {
  for_each_symmetrized<T>(source_, preprocessing_, all_rows(), [&](Index i, Index j, Wide value) {
    ++row_terms_[i];
    // A degree is the sum of a row, which equals that of its column to rounding only.
    Column& column = columns_[preprocessing_.transforms.laplacian == Laplacian::none ? j : i];
    if (column.terms++ == 0 && preprocessing_.is_centered) column.first = value;
    column.sum += value - column.first;
    column.squares += (value - column.first) * (value - column.first);
  });
}

template <Scalar T>
Wide ReferenceOperator<T>::mean(Index column) const {
  const auto [first, sum, squares, terms] = columns_[column];
  return (first * terms + sum) / shape().rows;
}

template <Scalar T>
Wide ReferenceOperator<T>::squares(Index column) const {
  const auto [first, sum, squares, terms] = columns_[column];
  if (!preprocessing_.is_centered) return squares;
  const Count gaps = shape().rows - terms;
  return squares + gaps * first * first - (sum - gaps * first) * (sum - gaps * first) / shape().rows;
}

template <Scalar T>
double ReferenceOperator<T>::mean_left(Index column) const {
  return columns_[column].terms == shape().rows ? 0 : static_cast<double>(mean(column));
}

/// All of the matrix but the means that are left.
template <Scalar T>
void ReferenceOperator<T>::for_each_term(const auto& visit) const {
  const Laplacian laplacian = preprocessing_.transforms.laplacian;
  for_each_symmetrized<T>(source_, preprocessing_, all_rows(), [&](Index i, Index j, Wide value) {
    if (laplacian == Laplacian::plain) {
      value = -value;
    } else if (laplacian == Laplacian::normalized) {
      const Wide both = columns_[i].sum * columns_[j].sum;
      value = both == 0 ? 0 : -value / std::sqrt(both) * unit_;
    } else if (preprocessing_.is_centered && columns_[j].terms == shape().rows) {
      value = (value - columns_[j].first) - columns_[j].sum / shape().rows;
    }
    visit(i, j, static_cast<double>(value));
  });
  if (laplacian == Laplacian::none) return;
  for (Index i = 0; i < shape().rows; ++i) {
    const Wide degree = columns_[i].sum;
    visit(i, i, static_cast<double>(laplacian == Laplacian::plain || degree == 0 ? degree : unit_));
  }
}

template <Scalar T>
ReferenceOperator<T>::Products ReferenceOperator<T>::apply(const Panel& v, const Panel& u) const {
  ProductSums plain(v, shape().rows);
  ProductSums transposed(u, shape().cols);
  for_each_term([&](Index i, Index j, double value) {
    plain.add(i, j, value, row_terms_[i]);
    transposed.add(j, i, value, u.width == 0 ? 0 : columns_[j].terms);
  });
  double norm = std::sqrt(plain.largest_row_sum() * transposed.largest_row_sum());

  if (preprocessing_.is_centered) {
    double squares = 0;
    for (Index j = 0; j < shape().cols; ++j) squares += mean_left(j) * mean_left(j);
    const double norm_of_means = std::sqrt(squares * static_cast<double>(shape().rows));
    const auto ones = [](Index) { return 1.0; };
    const auto means = [&](Index j) { return mean_left(j); };
    plain.subtract(ones, means, norm_of_means);
    transposed.subtract(means, ones, norm_of_means);
    norm += norm_of_means;
  }
  return {std::move(plain).finish<T>(), std::move(transposed).finish<T>(), norm};
}

template <Scalar T>
void ReferenceOperator<T>::for_each_row(const RowVisitor& visit) const {
  std::vector<double> values;
  scan_rows(source_, all_rows(), [&](Index first_row, const GlobalCsr& block) {
    for (Index row = 0; row < block.rows(); ++row) {
      values.clear();
      for (Count k = block.starts[row]; k < block.starts[row + 1]; ++k) {
        values.push_back(static_cast<double>(static_cast<T>(block.values[k]) * unit_));
      }
      visit(first_row + row, std::span(block.columns).subspan(block.starts[row], values.size()), values);
    }
  });
}

DSPMV_INSTANTIATE_CLASS(ReferenceOperator);

}  // namespace dspmv
