#include "verify/spectrum_check.hpp"

#include <numeric>

#include "core/host_columns.hpp"
#include "core/vectorized.hpp"

namespace dspmv {
namespace {

template <Scalar T>
constexpr double orthogonality = by_precision<T>(2e-4, 1e-10);

/// Bounds the memory of one pass over the source.
template <Scalar T>
Count pairs_in_a_pass(Shape shape) {
  return ceil_div((Count{1} << 28U) / parts_in<T>, shape.rows + shape.cols);
}

template <Scalar T>
using Vectors = std::vector<std::span<const T>>;

template <Scalar T>
Panel<Wide<T>> panel_of(const Vectors<T>& columns, Range which) {
  if (columns.empty()) return {};
  return {std::ssize(columns.front()), static_cast<int>(which.size()),
          [&](Index row, int j) { return columns[which.begin + j][row]; }};
}

/// The norms of the columns of images - vectors diag(values).
template <WideScalar V>
std::vector<double> residuals_of(const Panel<V>& images, const Panel<V>& vectors, const double* values) {
  std::vector<double> norms = images.template sum_by_column<double>(
      [&](Index row, int j) { return squared_magnitude(images.at(row, j) - (values[j] * vectors.at(row, j))); });
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

template <RealScalar T>
double dot_product(std::span<const T> a, std::span<const T> b) {
  constexpr std::size_t chains = 16;
  std::array<double, chains> sums{};
  std::size_t i = 0;
  for (; i + chains <= a.size(); i += chains) {
#pragma omp simd
    for (std::size_t chain = 0; chain < chains; ++chain) sums[chain] += double{a[i + chain]} * b[i + chain];
  }
  for (; i < a.size(); ++i) sums[0] += double{a[i]} * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Rows of V that stay in the cache.
template <Scalar T>
constexpr Count tile = 1024 / parts_in<T>;

/// Adds v^H images[j] over a tile of `rows` to sums[j], for each j up to i.
template <Scalar T>
void add_inner_products(std::span<const T> v, const Vectors<T>& images, Range rows, Count i, Wide<T>* sums) {
  const std::span<const T> own = v.subspan(rows.begin, rows.size());
  const auto piece = [&](Count j) { return images[j].subspan(rows.begin, rows.size()); };
  if constexpr (is_complex<T>) {
    // The imaginary part of a^H b is the real part of (i a)^H b.
    std::array<T, tile<T>> turned;
    std::ranges::transform(own, turned.begin(), [](T z) { return T(-z.im, z.re); });
    const std::span turned_parts = parts_of(std::span<const T>(turned.data(), rows.size()));
    for (Count j = 0; j <= i; ++j) {
      const std::span other = parts_of(piece(j));
      sums[j] += Wide<T>(dot_product(parts_of(own), other), dot_product(turned_parts, other));
    }
  } else {
    for (Count j = 0; j <= i; ++j) sums[j] += dot_product(own, piece(j));
  }
}

/// The lower triangle of V^H images, row by row. A task takes some rows of V, and a band of the result.
template <Scalar T>
std::vector<Wide<T>> inner_products(const Vectors<T>& v, const Vectors<T>& images) {
  constexpr Count band = 64;
  const Count count = std::ssize(v);
  const Count rows = v.empty() ? 0 : std::ssize(v.front());
  const Count bands = ceil_div(count, band);
  std::vector parts(ceil_div(rows, task_elements), std::vector<Wide<T>>(count * count));
  parallel_for(std::ssize(parts) * bands, [&](const Task& task) {
    const Count part = task.index / bands;
    const Count top = task.index % bands * band;
    vectorized([&] {
      for (Index first = part * task_elements; first < std::min(rows, (part + 1) * task_elements); first += tile<T>) {
        for (Count i = top; i < std::min(top + band, count); ++i) {
          add_inner_products(v[i], images, {first, std::min(first + tile<T>, rows)}, i, &parts[part][i * count]);
        }
      }
    });
  });
  std::vector<Wide<T>> gram(count * count);
  for (const std::vector<Wide<T>>& part : parts) std::ranges::transform(gram, part, gram.begin(), std::plus());
  return gram;
}

/// In the inner product of M, if there are `images` M V. Its condition costs some digits.
template <Scalar T>
void check_orthonormal(const Vectors<T>& columns, char name, Verdict& verdict, const Vectors<T>& images = {}) {
  const double bound = orthogonality<T> * (images.empty() ? 1 : by_precision<T>(10, 100));
  const Count count = std::ssize(columns);
  const std::vector<Wide<T>> gram = inner_products(columns, images.empty() ? columns : images);
  for (Count i = 0; i < count; ++i) {
    for (Count j = 0; j <= i; ++j) {
      verdict.compare(conj(gram[(i * count) + j]), i == j ? 1 : 0, bound,
                      [&] { return fmt::format("the product of {0}[{1}] and {0}[{2}]", name, j, i); });
    }
  }
}

template <WideScalar V>
std::vector<double> lengths_of(const Panel<V>& x) {
  std::vector<double> lengths =
      x.template sum_by_column<double>([&](Index row, int j) { return squared_magnitude(x.at(row, j)); });
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

/// Of these pairs. Returns M V.
template <Scalar T>
Panel<Wide<T>> check_pairs(const ReferenceOperator<T>& a, const ReferenceOperator<T>* mass,
                           const SpectrumClaim<T>& claim, Range which, Verdict& verdict) {
  using V = Wide<T>;
  const bool is_hermitian = claim.imaginary_parts.empty();
  const Panel<V> x = panel_of(claim.v, which);
  const auto value = [&](int j) {
    return from_parts<T>(claim.values[which.begin + j], is_hermitian ? 0 : claim.imaginary_parts[which.begin + j]);
  };
  const auto of_a = a.apply(x, {});
  typename ReferenceOperator<T>::Products of_mass{{x, std::vector<double>(x.width)}, {}};
  if (mass != nullptr) {
    const auto unit = static_cast<double>(1 / mass->unit());
    of_mass = mass->apply(x, {});
    of_mass.plain.panel.for_each_place([&](Index row, int j) { of_mass.plain.panel.at(row, j) *= unit; });
    for (double& noise : of_mass.plain.noise) noise *= unit;
    of_mass.norm *= unit;
  }
  verdict.compare(std::max(claim.norm, of_a.norm), of_a.norm, 1e-3 * of_a.norm,
                  [] { return "the estimate of the norm"; });
  verdict.compare(std::max(claim.mass_norm, of_mass.norm), of_mass.norm, 1e-3 * of_mass.norm,
                  [] { return "the estimate of the mass's norm"; });

  const Panel<V>& mx = of_mass.plain.panel;
  const Panel<V> r(x.rows(), x.width,
                   [&](Index row, int j) { return of_a.plain.panel.at(row, j) - (value(j) * mx.at(row, j)); });
  const std::vector<V> along =
      x.template sum_by_column<V>([&](Index row, int j) { return conj(x.at(row, j)) * r.at(row, j); });
  const std::array lengths{lengths_of(x), lengths_of(mx), lengths_of(r)};
  for (int j = 0; j < x.width; ++j) {
    const Count i = which.begin + j;
    const auto [length, mass_length, residual] = std::array{lengths[0][j], lengths[1][j], lengths[2][j]};
    const double size = magnitude(value(j));
    // It has no part that goes with the norm of A, so a penalty elsewhere excuses nothing.
    const double noise =
        of_a.plain.noise[j] + (size * (of_mass.plain.noise[j] + (rounding_growth<T>(32) * mass_length)));
    const auto name = [&](std::string_view what) { return [=] { return fmt::format("{} of pair {}", what, i); }; };
    verdict.compare(claim.residuals[i], residual, noise + (1e-3 * claim.residuals[i]), name("the scaled residual"));
    if (claim.tolerance) {
      const double most = 1.001 * *claim.tolerance * (claim.norm + (size * claim.mass_norm)) * length;
      verdict.compare(residual, 0, noise + most, name("the scaled residual"));
    }
    if (is_hermitian) {
      verdict.compare(value(j), value(j) + along[j], claim.bounds[i] + (noise * length), name("the scaled value"));
    } else {
      verdict.compare(length, 1, orthogonality<T>, name("the length"));
    }
  }
  return std::move(of_mass.plain.panel);
}

}  // namespace

template <Scalar T>
Verdict check_pencil(const ReferenceOperator<T>& a, const ReferenceOperator<T>* mass, const SpectrumClaim<T>& claim) {
  Verdict verdict;
  const bool is_hermitian = claim.imaginary_parts.empty();
  const Count count = std::ssize(claim.values);
  const Count batch = ceil_div(pairs_in_a_pass<T>(a.shape()), 2);
  HostColumns<T> images;
  for (Count first = 0; first < count; first += batch) {
    const Panel<Wide<T>> mx = check_pairs(a, mass, claim, {first, std::min(count, first + batch)}, verdict);
    if (mass == nullptr || !is_hermitian) continue;
    images.resize(first + mx.width, std::vector<T>(mx.rows()));
    mx.for_each_place([&](Index row, int j) { images[first + j][row] = static_cast<T>(mx.at(row, j)); });
  }
  if (is_hermitian) check_orthonormal(claim.v, 'v', verdict, {images.begin(), images.end()});
  return verdict;
}

template <Scalar T>
Verdict check_spectrum(const ReferenceOperator<T>& a, const SpectrumClaim<T>& claim) {
  Verdict verdict;
  check_orthonormal(claim.v, 'v', verdict);
  check_orthonormal(claim.u, 'u', verdict);

  const Count count = std::ssize(claim.values);
  const Count batch = pairs_in_a_pass<T>(a.shape());
  const double own_noise = rounding_growth<T>(32) * claim.norm;
  for (Count first = 0; first < count; first += batch) {
    const Range which{first, std::min(count, first + batch)};
    const Panel<Wide<T>> v = panel_of(claim.v, which);
    const Panel<Wide<T>> u = panel_of(claim.u, which);
    const auto [plain, adjoint, norm] = a.apply(v, u);
    verdict.compare(std::max(claim.norm, norm), norm, 1e-3 * norm, [] { return "the estimate of the norm"; });

    const std::vector<double> forth = residuals_of(plain.panel, u.width == 0 ? v : u, &claim.values[first]);
    const std::vector<double> back = residuals_of(adjoint.panel, v, &claim.values[first]);
    for (int j = 0; j < v.width; ++j) {
      const double residual = u.width == 0 ? forth[j] : std::max(forth[j], back[j]);
      const double noise = own_noise + plain.noise[j] + (u.width == 0 ? 0 : adjoint.noise[j]);
      const double reported = claim.residuals[first + j];
      const auto name = [&] { return fmt::format("the scaled residual of pair {}", first + j); };
      verdict.compare(reported, residual, noise + 1e-3 * reported, name);
      if (claim.tolerance) verdict.compare(residual, 0, noise + 1.001 * *claim.tolerance * claim.norm, name);
    }
  }
  return verdict;
}

template <Scalar T>
void check_centering(const ReferenceOperator<T>& a, std::span<const Wide<T>> means, Extended squares,
                     Verdict& verdict) {
  const auto [rows, cols] = a.shape();
  const Extended underflow = parts_in<T> * std::numeric_limits<double>::denorm_min() * a.unit();
  Extended expected = 0;
  for (Index j = 0; j < cols; ++j) {
    const Extended size = magnitude(a.mean(j)) + std::sqrt(a.squares(j) / rows);
    verdict.compare(means[j] * a.unit(), a.mean(j), rounding_growth<Wide<T>>(rows + 2) * size + underflow,
                    [&] { return fmt::format("the scaled mean of column {}", j); });
    expected += a.squares(j);
  }
  const Extended growth = rounding_growth<T>(8) + rounding_growth<Wide<T>>(rows + cols);
  verdict.compare(squares * a.unit() * a.unit(), expected, growth * expected,
                  [] { return "the scaled total variance"; });
}

template <Scalar T>
double spectrum_check_bytes(Shape shape, Count pairs, bool is_singular) {
  const auto elements = static_cast<double>(pairs * (shape.cols + (is_singular ? shape.rows : 0)));
  return (elements * sizeof(T)) + ReferenceOperator<T>::bytes_for(shape, std::min(pairs, pairs_in_a_pass<T>(shape)));
}

DSPMV_INSTANTIATE(spectrum_check_bytes);
DSPMV_INSTANTIATE(check_spectrum);
DSPMV_INSTANTIATE(check_pencil);
DSPMV_INSTANTIATE(check_centering);

}  // namespace dspmv
