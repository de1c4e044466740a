#include <ranges>

#include "solvers/dense/gathering.hpp"
#include "solvers/direct/blas_threads.hpp"
#include "solvers/pencil/conclusion.hpp"
#include "solvers/pencil/methods.hpp"

namespace dspmv {
namespace {

/// C = L^H A R, where L^H M R = I. Its eigenvalues are the finite ones of the pencil.
template <WideScalar V>
struct StandardForm {
  DenseMatrix<V> c{};
  std::array<DenseMatrix<V>, 2> maps{};  ///< R and L, by their Hand. They are empty without a mass.
  bool is_rank_clear = true;  ///< Otherwise some directions may have lost a tiny mass, and so a huge finite value.

  /// From eigenvectors of C to those of the pencil.
  [[nodiscard]] DenseMatrix<V> expanded(const DenseMatrix<V>& vectors, Hand hand) const {
    const DenseMatrix<V>& map = maps.at(static_cast<std::size_t>(hand));
    return map.size() == 0 ? vectors : dense_product<V>(map, vectors);
  }
};

/// The directions without mass follow the others statically, so they are condensed out.
template <WideScalar V>
StandardForm<V> condensed(const DenseMatrix<V>& a, const DenseMatrix<V>& m, double epsilon) {
  const Eigen::ArrayXd diagonal = m.diagonal().real();
  const Eigen::VectorXd scales = (diagonal > 0).select(diagonal.rsqrt(), 1);
  const auto [masses, directions] = hermitian_pairs<V>(scales.asDiagonal() * m * scales.asDiagonal());
  const double cut = 16 * epsilon * masses.maxCoeff();
  const Count massless = (masses.array() <= cut).count();
  const Count finite = masses.size() - massless;
  const Eigen::VectorXd roots = masses.tail(finite).array().rsqrt();
  DenseMatrix<V> moving = scales.asDiagonal() * directions.rightCols(finite) * roots.asDiagonal();
  const DenseMatrix<V> following = scales.asDiagonal() * directions.leftCols(massless);

  const auto map_for = [&](const DenseMatrix<V>& stiffness) -> DenseMatrix<V> {
    if (massless == 0) return moving;
    const DenseMatrix<V> forces = dense_product<V>(following.adjoint(), stiffness);
    const auto response = dense_solution<V>(dense_product<V>(forces, following), dense_product<V>(forces, moving));
    if (!response) throw bad_input("the dense method needs the unknowns without mass to have a stiffness of their own");
    return moving - dense_product<V>(following, *response);
  };
  StandardForm<V> form{.maps = {map_for(a), map_for(a.adjoint())}};
  const double exact_zero = 16 * std::numeric_limits<double>::epsilon() * masses.maxCoeff();
  form.is_rank_clear =
      massless == (diagonal == 0).count() ||
      (masses.array().abs() <= exact_zero).count() == (masses.array() <= std::max(cut, 1e3 * exact_zero)).count();
  form.c = dense_product<V>(moving.adjoint(), dense_product<V>(a, form.maps[0]));
  return form;
}

/// Collective. Calls `solve(form, count)` on rank 0.
template <Scalar T>
void solve_on_root(const Pencil<T>& pencil, const SpectrumOptions& options, const auto& solve) {
  using V = Wide<T>;
  const Comm& comm = pencil.context().comm;
  const Index n = pencil.layout().total();
  const auto gathered = [&](Operator<T>& a) -> DenseMatrix<V> {
    const std::vector<V> elements = dense_on_root(a);
    return collectively(comm, [&]() -> DenseMatrix<V> {
      return DenseMatrix<V>::Map(as_standard(elements.data()), n, comm.is_root() ? n : 0);
    });
  };
  StandardForm<V> form{gathered(pencil.a)};
  const DenseMatrix<V> m = pencil.mass != nullptr ? gathered(*pencil.mass) : DenseMatrix<V>();
  const BlasThreads threads(n > 512 ? threads_for_blas(comm) : 1);
  on_root(comm, [&] {
    if (pencil.mass != nullptr) form = condensed<V>(form.c, m, std::numeric_limits<Real<T>>::epsilon());
    const bool seeks_huge = !options.near && (options.which != Which::smallest || options.count >= form.c.rows());
    if (seeks_huge && !form.is_rank_clear) throw unclear_mass<T>();
    solve(form, options.count_among(form.c.rows()));
  });
}

/// What rank 0 tells the others of all the values, which come best first.
struct DenseOutcome {
  ComplexValues values{};
  int count = 0;
  double uncertainty = 0;  ///< Of each, from LAPACK's rounding.

  /// Collective.
  void share(const Comm& comm) {
    *this = {comm.concatenate(values), comm.broadcast(count), comm.broadcast(uncertainty)};
  }

  [[nodiscard]] std::vector<double> other_sizes() const {
    std::vector<double> sizes;
    for (const std::complex<double> value : values | std::views::drop(count)) sizes.push_back(std::abs(value));
    return sizes;
  }

  /// A residual vouches for a value in the list, but not for those that were left out.
  template <Scalar T>
  void finish(Spectrum<T>& spectrum, const PencilScales& scales, const SpectrumOptions& options) const {
    spectrum.algorithm = Algorithm::dense;
    if (spectrum.ending == Ending::converged && count < std::ssize(values)) {
      const double gap = options.level(values[count - 1]) - options.level(values[count]);
      spectrum.splits_tie = gap <= std::max(uncertainty, spectrum.bounds.back());
      if (gap <= uncertainty && !is_fine_enough(uncertainty, spectrum, scales, options)) {
        spectrum.ending = Ending::at_rounding;
        spectrum.bounds.back() = std::max(spectrum.bounds.back(), uncertainty);
      }
    }
    const double worst = std::ranges::max(spectrum.residuals);
    spectrum.history.add(
        {Activity::dense, 0, spectrum.ending == Ending::converged ? count : 0, worst == 0 ? 0 : worst / scales.norm});
  }
};

double rounding_of(const auto& matrix) {
  return 32 * std::numeric_limits<double>::epsilon() * matrix.cwiseAbs().colwise().sum().maxCoeff();
}

/// `map` times a complex matrix.
template <WideScalar V>
ComplexMatrix mapped(const auto& map, const ComplexMatrix& x) {
  if constexpr (is_complex<V>) {
    return map(x);
  } else {
    return map(x.real()) + (std::complex<double>(0, 1) * map(x.imag()));
  }
}

}  // namespace

template <Scalar T>
Spectrum<T> dense_hermitian(const Pencil<T>& pencil, const SpectrumOptions& options) {
  using V = Wide<T>;
  DenseOutcome outcome;
  DenseMatrix<V> vectors;
  solve_on_root(pencil, options, [&](StandardForm<V>& form, int count) {
    outcome = {.count = count, .uncertainty = rounding_of(form.c)};
    const HermitianPairs<V> all = hermitian_pairs<V>(std::move(form.c));
    std::vector<int> order = options.best_first(std::span(all.values.data(), all.values.size()));
    for (const int i : order) outcome.values.emplace_back(all.values[i]);
    order.resize(count);
    vectors = form.expanded(all.vectors(Eigen::indexing::all, order), Hand::right);
  });
  outcome.share(pencil.context().comm);

  Basis<T> basis(pencil.context(), pencil.layout(), outcome.count);
  scatter_columns(basis, outcome.count, [&](int i) { return vectors.col(i); });
  const std::vector<PairMeasure> pairs = PairGauge<T>(pencil).measure(basis, outcome.count);
  Spectrum<T> spectrum = judged(pencil, std::move(basis), pairs, outcome.other_sizes(), options);
  outcome.finish(spectrum, pencil.scales, options);
  return spectrum;
}

template <Scalar T>
Spectrum<ComplexOf<T>> dense_general(const Pencil<T>& pencil, const SpectrumOptions& options) {
  using V = Wide<T>;
  using C = Complex<double>;
  const Comm& comm = pencil.context().comm;
  DenseOutcome outcome;
  ComplexMatrix vectors;
  std::vector<double> conditions;
  solve_on_root(pencil, options, [&](StandardForm<V>& form, int count) {
    const auto n = static_cast<int>(form.c.rows());
    const Eigen::VectorXd balance = balance_rows_and_columns<V>(form.c);
    const double rounding = rounding_of(form.c);
    const ByValue tie = [&](std::complex<double> /*value*/) { return rounding; };
    Schur<V> schur = Schur<V>::of(std::move(form.c), tie);
    if (count < n) schur.sort([&](std::complex<double> value) { return options.level(value); }, std::min(n, count + 2));
    outcome = {.count = schur.whole(count), .uncertainty = rounding};
    for (int i = 0; i < n; ++i) outcome.values.push_back(schur.value(i));

    // Vectors of the form, scaled so that those of the pencil have length 1.
    const auto find = [&](Hand hand, int columns) {
      const ComplexMatrix small = independent_eigenvectors(schur, columns, hand, tie);
      const Eigen::VectorXd factors = hand == Hand::right ? balance : balance.cwiseInverse();
      const auto expand = [&](const DenseMatrix<V>& x) {
        return form.expanded(factors.asDiagonal() * dense_product<V>(schur.vectors, x), hand);
      };
      vectors = mapped<V>(expand, small);
      const Eigen::VectorXd scales = vectors.colwise().norm().cwiseInverse();
      return ComplexMatrix(small * scales.asDiagonal());
    };
    const int with_ties = schur.whole(std::min(n, count + 2));
    const ComplexMatrix left = find(Hand::left, with_ties);
    const ComplexMatrix overlaps = dense_product<C>(left.adjoint(), find(Hand::right, outcome.count));
    const auto first = outcome.values.begin();
    conditions = condition_numbers({first, first + outcome.count}, {first, first + with_ties}, overlaps, tie);
  });
  outcome.share(comm);

  Basis<ComplexOf<T>> basis(pencil.context(), pencil.layout(), outcome.count);
  scatter_columns(basis, outcome.count, [&](int i) { return vectors.col(i); });
  const ComplexValues values(outcome.values.begin(), outcome.values.begin() + outcome.count);
  Spectrum<ComplexOf<T>> spectrum =
      judged_general(pencil, std::move(basis), values, comm.concatenate(conditions), outcome.other_sizes(), options);
  outcome.finish(spectrum, pencil.scales, options);
  return spectrum;
}

DSPMV_INSTANTIATE(dense_hermitian);
DSPMV_INSTANTIATE(dense_general);

}  // namespace dspmv
