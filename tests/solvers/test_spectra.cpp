// Planted spectra: the lists of eigs and svds against the values that were planted.

#include <numbers>

#include <Eigen/Jacobi>

#include "device/dense_kernels.hpp"
#include "dist/matrix/matrix.hpp"
#include "solvers/eigen/spectrum.hpp"
#include "solvers/krylov/dense_matrix.hpp"
#include "solvers/krylov/filter.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int seed_step = 7;  // a sanitized solve takes many times as long
#else
constexpr int seed_step = 1;
#endif

/// Groups of values, each a repeated value, a tight cluster, some zeros or a scatter. The ends get their share of them.
std::vector<double> plant(Count size, Random& random) {
  const bool is_signed = random.below(3) > 0;
  std::vector<double> values;
  while (std::ssize(values) < size) {
    const Count kind = random.below(10);
    const Count members = 1 + random.below(random.below(4) == 0 ? size / 2 + 1 : 9);
    double center = 0;
    if (kind > 0) center = is_signed ? random.signed_uniform() : random.uniform();
    double spread = 0;
    if (kind >= 4) spread = kind < 8 ? std::pow(10.0, -2.0 - 11 * random.uniform()) : 0.2;
    for (Count i = 0; i < members; ++i) values.push_back(center + spread * random.uniform());
    if (is_signed && kind == 1) values.push_back(-center);
  }
  values.resize(size);
  return values;
}

/// Plane rotations hide the diagonal. With few of them the matrix stays in pieces, as a graph may.
template <WideScalar V>
void mix(DenseMatrix<V>& a, bool keeps_symmetry, Random& random) {
  const auto draw = [&] {
    const double angle = std::numbers::pi * random.signed_uniform();
    const double turn = is_complex<V> ? std::numbers::pi * random.signed_uniform() : 0;
    const V sine = std::sin(angle) * number<V>(std::cos(turn), std::sin(turn));
    return Eigen::JacobiRotation<Standard<V>>(std::cos(angle), to_standard(sine));
  };
  for (Count left = random.below(4) * a.rows() / 2; left > 0; --left) {
    Count p = random.below(a.rows());
    Count q = random.below(a.rows());
    auto rotation = draw();
    if (p != q) a.applyOnTheLeft(p, q, rotation.adjoint());
    if (!keeps_symmetry) std::tie(p, q, rotation) = std::tuple{random.below(a.cols()), random.below(a.cols()), draw()};
    if (p != q) a.applyOnTheRight(p, q, rotation);
  }
  if (keeps_symmetry) a = ((a + a.adjoint()) / 2).eval();
}

template <WideScalar V>
GlobalCsr<V> sparse(const DenseMatrix<V>& a) {
  GlobalCsr<V> rows{a.cols()};
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) {
      if (a(i, j) == 0.0) continue;
      rows.columns.push_back(j);
      rows.values.push_back(from_standard(a(i, j)));
    }
    rows.starts.push_back(std::ssize(rows.columns));
  }
  return rows;
}

/// Collective. The first columns of a basis, whole.
template <Scalar T>
DenseMatrix<Wide<T>> first_columns(Basis<T>& basis, int count) {
  DenseMatrix<Wide<T>> v(basis.layout().total(), count);
  for (int i = 0; i < count; ++i) {
    std::ranges::transform(world().concatenate(basis.local_column(i)), v.col(i).begin(), to_standard<Wide<T>>);
  }
  return v;
}

template <Scalar T>
SpectrumOptions draw_options(Count size, bool is_symmetric, Random& random) {
  SpectrumOptions options{.seed = random.bits()};
  options.count = static_cast<int>(1 + random.below(std::min<Count>(size, random.below(4) == 0 ? 60 : 12)));
  if (is_symmetric) options.which = static_cast<Which>(random.below(3));
  if (random.below(4) == 0) options.tolerance = default_tolerance<T> * std::pow(10.0, random.below(3) - 1);
  if (random.below(5) == 0) options.basis = options.count + 12 + static_cast<int>(random.below(30));
  return options;
}

template <Scalar T>
void check_planted(std::uint64_t seed, bool is_symmetric) {
  Random random(seed);
  const Count size = 1 + random.below(random.below(5) == 0 ? 20 : 400);
  const Count longer = is_symmetric ? size : size + random.below(60);
  using Whole = DenseMatrix<Wide<T>>;
  Whole a = random.below(2) == 0 ? Whole::Zero(size, longer) : Whole::Zero(longer, size);
  std::vector<double> all = plant(size, random);
  std::ranges::copy(all, a.diagonal().begin());
  mix<Wide<T>>(a, is_symmetric, random);
  for (double& value : all) value = is_symmetric ? value : std::abs(value);
  const SpectrumOptions options = draw_options<T>(size, is_symmetric, random);
  CAPTURE(seed, a.rows(), a.cols(), options.count, options.which, options.basis.value_or(0), precision_name<T>,
          is_complex<T>);

  const DistributedCsr<T> rows = on_devices<T>(sparse<Wide<T>>(a));
  Matrix<T> plain(rows.share());
  Matrix<T> back(rows.share(), Orientation::adjoint);
  Spectrum<T> found = is_symmetric ? lanczos(plain, options) : golub_kahan(plain, back, options);
  CAPTURE(found.iterations, found.degree, found.width);
  CHECK(found.ending == Ending::converged);

  const std::vector<int> order = best_first(all, options.which);
  const double tolerance =
      options.tolerance.value_or(default_tolerance<T>) * Eigen::VectorXd::Map(all.data(), size).cwiseAbs().maxCoeff();
  Eigen::VectorXd errors(options.count);
  for (int i = 0; i < options.count; ++i) {
    errors[i] = level_of(found.values.at(i), options.which) - level_of(all[order[i]], options.which);
  }
  CHECK(errors.cwiseAbs().maxCoeff() <= 2 * tolerance);
  CHECK(std::ranges::max(found.residuals) <= tolerance * 1.001);
  const Whole v = first_columns(found.bases.front(), options.count);
  const Whole u = first_columns(found.bases.back(), options.count);
  CHECK(v.adjoint().lazyProduct(v).isIdentity(default_tolerance<T> / 2));
  const Whole residuals = a.lazyProduct(v) - u * Eigen::VectorXd::Map(found.values.data(), options.count).asDiagonal();
  CHECK(residuals.colwise().norm().maxCoeff() <= tolerance * 1.1);
}

void check_planted(int seed, bool is_symmetric) {
  seed % 5 == 0 ? check_planted<float>(seed, is_symmetric) : check_planted<double>(seed, is_symmetric);
}

void check_planted_complex(int seed, bool is_hermitian) {
  seed % 5 == 0 ? check_planted<C64>(seed, is_hermitian) : check_planted<C128>(seed, is_hermitian);
}

/// A spectrum too large for a dense solver: an even bulk in [-1, 1], and some `others`.
template <Scalar T>
GlobalCsr<double> diagonal_matrix(const std::vector<double>& others, Index bulk_values = 20'000) {
  constexpr Index rows = 20'000;
  GlobalCsr<double> a{rows};
  for (Index i = 0; i < rows; ++i) {
    const double in_bulk = 2.0 * static_cast<double>(i % bulk_values) / static_cast<double>(bulk_values) - 1;
    a.columns.push_back(i);
    a.values.push_back(static_cast<Real<T>>(i < std::ssize(others) ? others[i] : in_bulk));
    a.starts.push_back(i + 1);
  }
  return a;
}

template <Scalar T>
Spectrum<T> check_diagonal(const std::vector<double>& others, const SpectrumOptions& options,
                           Index bulk_values = 20'000) {
  const GlobalCsr<double> a = diagonal_matrix<T>(others, bulk_values);
  Matrix<T> matrix(on_devices<T>(converted<Wide<T>>(a)));
  Spectrum<T> found = lanczos(matrix, options);
  CAPTURE(others, options.count, options.which, found.iterations, found.degree, precision_name<T>);
  CHECK(found.ending == Ending::converged);

  const std::vector<int> order = best_first(a.values, options.which);
  for (int i = 0; i < options.count; ++i) {
    const double error = level_of(found.values.at(i), options.which) - level_of(a.values[order[i]], options.which);
    CHECK(std::abs(error) <= 2 * options.tolerance.value_or(default_tolerance<T>) * found.norm);
  }
  const DenseMatrix<Wide<T>> v = first_columns(found.bases[0], options.count);
  CHECK(v.adjoint().lazyProduct(v).isIdentity(200 * std::numeric_limits<Real<T>>::epsilon()));
  return found;
}

/// So many values from 1.5 down, a hundredth apart.
std::vector<double> cluster_beside(std::vector<double> outliers, int size) {
  for (int i = 0; i < size; ++i) outliers.push_back(1.5 - 0.01 * i);
  return outliers;
}

}  // namespace

TEMPLATE_TEST_CASE("a survey that orthogonalises little notices when that is too little", "[spectra]", float, double) {
  const SpectrumOptions options{.count = GENERATE(1, 3, 6)};
  for (const double outlier : {0.0, 3.0, 30.0, -3.0, -30.0}) {
    check_diagonal<TestType>(cluster_beside({outlier}, 8), options);
  }
  // With so few distinct values, the space is invariant before the survey ends.
  for (const Index distinct : {1, 2, 11, 23}) check_diagonal<TestType>({}, options, distinct);
}

TEST_CASE("a survey of a large matrix serves complex vectors too", "[spectra]") {
  for (const double outlier : {0.0, 30.0, -30.0}) check_diagonal<C128>(cluster_beside({outlier}, 8), {.count = 3});
  check_diagonal<C64>(cluster_beside({}, 8), {.count = 4}, 11);
}

TEST_CASE("an outlier does not keep the other values from a filter, nor hide its own copies", "[spectra]") {
  const SpectrumOptions options{
      .count = 10, .which = GENERATE(Which::largest, Which::magnitude), .tolerance = GENERATE(1e-8, 1e-12)};
  CHECK(check_diagonal<double>(cluster_beside({12}, 12), options).degree > 1);
  check_diagonal<double>(cluster_beside({12, 12, 12, 12, 12, 12}, 12), options);
  check_diagonal<double>(cluster_beside({12, 12 + 1e-10, 3, -2, -12, -12}, 12), options);
  check_diagonal<double>(cluster_beside({1e5}, 12), options);
}

TEST_CASE("copies of a locked outlier do not keep the other values from a tight tolerance", "[spectra]") {
  std::vector others(9, GENERATE(20.0, 24.0));
  for (int i = 0; i < 300; ++i) others.push_back(2 - std::sqrt(i / 300.0));
  check_diagonal<double>(others, {.count = 20, .tolerance = 1e-13, .most_iterations = 1500});
}

TEST_CASE("a higher limit does not lose what a survey has found", "[spectra]") {
  Matrix<double> matrix(on_devices<double>(diagonal_matrix<double>({30})));
  const Spectrum<double> found = lanczos(matrix, {.count = 1, .most_iterations = GENERATE(range(6, 60))});
  CHECK(std::abs(found.values.at(0) - 30) < 1e-3);
}

TEST_CASE("eigs misses no value in 500 planted spectra", "[spectra]") {
  check_planted(GENERATE(range(0, 500, seed_step)), true);
}

TEST_CASE("svds misses no value in 200 planted spectra", "[spectra]") {
  check_planted(GENERATE(range(500, 700, seed_step)), false);
}

TEST_CASE("eigs misses no value in 150 planted spectra of complex matrices", "[spectra]") {
  check_planted_complex(GENERATE(range(1000, 1150, seed_step)), true);
}

TEST_CASE("svds misses no value in 60 planted spectra of complex matrices", "[spectra]") {
  check_planted_complex(GENERATE(range(1300, 1360, seed_step)), false);
}

TEST_CASE("planted spectra on any number of ranks", "[distributed]") {
  const int seed = GENERATE(range(700, 712));
  check_planted(seed, seed % 3 != 0);
  if (seed < 706) check_planted_complex(seed, seed % 3 != 0);
}

TEST_CASE("the basis shrinks to the room that is left, or is refused", "[serial]") {
  Matrix<double> a(on_devices(load("gen:heisenberg:16")));
  const SpectrumOptions options{.count = 4, .which = Which::smallest};
  const auto with_room_for = [&](Count columns) {
    Device& device = *context().device;
    const Count left = 2 * (2 * dense_workspace_bytes + columns * a.domain().total() * size_of<double>);
    const Buffer<std::byte> taken(device, device.room() - left);  // and never touched
    return lanczos(a, options);
  };
  const Spectrum<double> roomy = lanczos(a, options);
  const Spectrum<double> cramped = with_room_for(14);
  CHECK((roomy.width == block_width && cramped.width == 1));
  CHECK(cramped.basis < 14);
  for (int i = 0; i < options.count; ++i) CHECK(std::abs(cramped.values[i] - roomy.values[i]) < 1e-10);
  CHECK_THAT(refusal([&] { with_room_for(5); }, Status::failed), has("a basis of 7 vectors does not fit"));
}

}  // namespace dspmv::test
