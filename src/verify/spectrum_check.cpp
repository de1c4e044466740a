#include "verify/spectrum_check.hpp"

#include <numeric>

namespace dspmv {
namespace {

template <Scalar T>
constexpr double orthogonality = by_precision<T>(2e-4, 1e-10);

/// Bounds the memory of one pass over the source.
Count pairs_in_a_pass(Shape shape) {
  return ceil_div(Count{1} << 28U, shape.rows + shape.cols);
}

template <Scalar T>
Panel panel_of(const HostColumns<T>& columns, Range which) {
  if (columns.empty()) return {};
  Panel panel(std::ssize(columns.front()), static_cast<int>(which.size()));
  for (Index row = 0; row < std::ssize(columns.front()); ++row) {
    for (int j = 0; j < panel.width; ++j) panel.at(row, j) = columns[which.begin + j][row];
  }
  return panel;
}

/// The norms of the columns of images - vectors diag(values).
std::vector<double> residuals_of(const Panel& images, const Panel& vectors, const double* values) {
  std::vector<double> norms(images.width);
  for (Index row = 0; row < images.rows(); ++row) {
    for (int j = 0; j < images.width; ++j) norms[j] += std::pow(images.at(row, j) - values[j] * vectors.at(row, j), 2);
  }
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

template <Scalar T>
void check_orthonormal(const HostColumns<T>& columns, char name, Verdict& verdict) {
  constexpr Count tile = 1024;  // rows that stay in the cache
  const Count count = std::ssize(columns);
  std::vector<double> gram(count * count);
  for (Index first = 0; count > 0 && first < std::ssize(columns[0]); first += tile) {
    const Count rows = std::min(tile, std::ssize(columns[0]) - first);
    for (Count i = 0; i < count; ++i) {
      for (Count j = 0; j <= i; ++j) {
        gram[i * count + j] += std::transform_reduce(&columns[i][first], &columns[i][first] + rows, &columns[j][first],
                                                     0.0, std::plus{}, std::multiplies<double>{});
      }
    }
  }
  for (Count i = 0; i < count; ++i) {
    for (Count j = 0; j <= i; ++j) {
      verdict.compare(gram[i * count + j], i == j ? 1 : 0, orthogonality<T>,
                      [&] { return fmt::format("the product of {0}[{1}] and {0}[{2}]", name, j, i); });
    }
  }
}

}  // namespace

template <Scalar T>
Verdict check_spectrum(const ReferenceOperator<T>& a, const SpectrumClaim<T>& claim) {
  Verdict verdict;
  check_orthonormal(claim.v, 'v', verdict);
  check_orthonormal(claim.u, 'u', verdict);

  const Count count = std::ssize(claim.values);
  const Count batch = pairs_in_a_pass(a.shape());
  const double own_noise = rounding_growth<T>(32) * claim.norm;
  for (Count first = 0; first < count; first += batch) {
    const Range which{first, std::min(count, first + batch)};
    const Panel v = panel_of(claim.v, which);
    const Panel u = panel_of(claim.u, which);
    const auto [plain, transposed, norm] = a.apply(v, u);
    verdict.compare(std::max(claim.norm, norm), norm, 1e-3 * norm, [] { return "the estimate of the norm"; });

    const std::vector<double> forth = residuals_of(plain.panel, u.width == 0 ? v : u, &claim.values[first]);
    const std::vector<double> back = residuals_of(transposed.panel, v, &claim.values[first]);
    for (int j = 0; j < v.width; ++j) {
      const double residual = u.width == 0 ? forth[j] : std::max(forth[j], back[j]);
      const double noise = own_noise + plain.noise[j] + (u.width == 0 ? 0 : transposed.noise[j]);
      const double reported = claim.residuals[first + j];
      const auto name = [&] { return fmt::format("the scaled residual of pair {}", first + j); };
      verdict.compare(reported, residual, noise + 1e-3 * reported, name);
      if (claim.tolerance) verdict.compare(residual, 0, noise + 1.001 * *claim.tolerance * claim.norm, name);
    }
  }
  return verdict;
}

template <Scalar T>
void check_centering(const ReferenceOperator<T>& a, std::span<const double> means, Wide squares, Verdict& verdict) {
  const auto [rows, cols] = a.shape();
  const Wide underflow = std::numeric_limits<double>::denorm_min() * a.unit();
  Wide expected = 0;
  for (Index j = 0; j < cols; ++j) {
    const Wide size = std::abs(a.mean(j)) + std::sqrt(a.squares(j) / rows);
    verdict.compare(means[j] * a.unit(), a.mean(j), rounding_growth<double>(rows + 2) * size + underflow,
                    [&] { return fmt::format("the scaled mean of column {}", j); });
    expected += a.squares(j);
  }
  const Wide growth = rounding_growth<T>(8) + rounding_growth<double>(rows + cols);
  verdict.compare(squares * a.unit() * a.unit(), expected, growth * expected,
                  [] { return "the scaled total variance"; });
}

template <Scalar T>
double spectrum_check_bytes(Shape shape, Count pairs, bool is_singular) {
  const auto elements = static_cast<double>(pairs * (shape.cols + (is_singular ? shape.rows : 0)));
  return (elements * sizeof(T)) + ReferenceOperator<T>::bytes_for(shape, std::min(pairs, pairs_in_a_pass(shape)));
}

DSPMV_INSTANTIATE(spectrum_check_bytes);
DSPMV_INSTANTIATE(check_spectrum);
DSPMV_INSTANTIATE(check_centering);

}  // namespace dspmv
