// Eigenpairs without symmetry. One search finds the right invariant subspace, and a second one, on the adjoint pencil,
// the left. The two give the condition numbers, and a value that only one of them has found ends up with a huge one.

#include "solvers/driver.hpp"
#include "solvers/pencil/conclusion.hpp"
#include "solvers/pencil/methods.hpp"
#include "solvers/schur/inverted_pencil.hpp"
#include "solvers/schur/pole.hpp"

namespace dspmv {
namespace {

/// What a search has locked, as eigenpairs.
template <Scalar T>
struct SidePairs {
  Basis<T> basis;
  ComplexMatrix coefficients;  ///< Of each eigenvector in the basis, which give it length 1.
  ComplexValues values;
};

/// What a search works on.
template <Scalar T>
struct SideOperator {
  Operator<T>& a;
  Operator<T>* lift = nullptr;  ///< As of an InvertedPencil.
};

template <Scalar T>
SidePairs<T> pairs_of(const Pencil<T>& pencil, KrylovSchur<T>& search, SideOperator<T> side,
                      const Transformation<T>& transformation) {
  const Context& context = pencil.context();
  const int count = search.locked();
  const Schur<Wide<T>> schur = search.schur_form();
  SidePairs<T> pairs{
      side.lift != nullptr ? search.purified(*side.lift) : copy_columns<T>(context, search.basis(), count),
      ComplexMatrix(count, count),
      {}};
  const ComplexMatrix gram =
      projected<T>(pencil, nullptr, pairs.basis, count, pairs.basis, count).template cast<std::complex<double>>();
  on_root(context.comm, [&] {
    const ByValue tie = [&](auto image) { return transformation.tie(image) * transformation.stretch(image); };
    pairs.coefficients = independent_eigenvectors(schur, count, Hand::right, tie);
    const ComplexMatrix images = dense_product<Complex<double>>(gram, pairs.coefficients);
    for (int j = 0; j < count; ++j) {
      pairs.coefficients.col(j) /= std::sqrt(std::abs(pairs.coefficients.col(j).dot(images.col(j))));
    }
  });
  share_from_root(context.comm, pairs.coefficients);
  for (int i = 0; i < count; ++i) pairs.values.push_back(transformation.value_of(schur.value(i)));
  return pairs;
}

template <Scalar T>
class GeneralSearch {
 public:
  /// `inverse` is the factor of the two operators that has a pole, or null.
  GeneralSearch(const Pencil<T>& pencil, SideOperator<T> a, SideOperator<T> adjoint, ShiftedInverse<T>* inverse,
                const SpectrumOptions& options, const Monitor<T>& monitor)
      : pencil_(pencil), a_(a), adjoint_(adjoint), inverse_(inverse), options_(options), driver_(monitor) {
    if (inverse != nullptr) pole_ = std::make_unique<Pole<T>>(*inverse, of_right_, pencil.scales);
  }

  Spectrum<ComplexOf<T>> run() && {
    History history = driver_.run(*this);
    if (!is_done()) settle();  // only now, since a checkpoint must keep the search as it was
    result_.history = std::move(history);
    return std::move(result_);
  }

  void start() {
    if (pole_) pole_->place(-1);
    right_.start();
  }

  void resume() {
    if (pole_) pole_->factorize();
  }

  void advance() {
    if (right_.is_done() && !left_) begin_left();
    KrylovSchur<T>& search = left_ ? *left_ : right_;
    const bool is_first_round = right_.locked() == 0;
    if (!search.is_done()) {
      search.advance(limit() - iterations(), left_has_caught_up() ? Search::quick : Search::thorough);
    }
    driver_.report({left_ ? Activity::adjoint : Activity::schur, iterations(),
                    std::min(search.converged(), options_.count), search.residual()});
    if (pole_ && is_first_round && iterations() < limit()) pole_->adapt(right_);
  }

  [[nodiscard]] bool is_running() const { return !is_done() && iterations() < limit(); }

  bool conclude() {
    if (is_done()) extract();
    return is_done() && result_.ending == Ending::converged;
  }

  [[nodiscard]] Count iterations() const { return right_.products() + (left_ ? left_->products() : 0); }

  [[nodiscard]] std::vector<SavedVectors<T>> vectors() {
    std::vector<SavedVectors<T>> all{right_.vectors("v")};
    if (left_) all.push_back(left_->vectors("u"));
    return all;
  }

  void list_fields(auto& visit) {
    bool has_left = left_ != nullptr;
    visit("transformation", of_right_, "right", right_, "has_left", has_left);
    if (pole_) visit("pole", *pole_);
    if (has_left && !left_) make_left();
    if (has_left) visit("adjoint", of_left_, "left", *left_);
  }

 private:
  [[nodiscard]] bool is_done() const { return left_ && left_->is_done(); }

  [[nodiscard]] bool left_has_caught_up() const {
    const int last = right_.locked() - 1;
    if (!left_ || left_->locked() <= last) return false;
    const std::complex<double> image = right_.schur_form().value(last);
    return of_left_.level(left_->schur_form().value(last)) >= of_right_.level(image) - (10 * of_right_.tie(image));
  }

  [[nodiscard]] Count limit() const {
    return options_.may_give_way ? std::min<Count>(options_.most_iterations, pole_ ? 5000 : 30'000)
                                 : options_.most_iterations;
  }

  /// If the list ends in a tie, the second search may break it another way, so it takes some more values.
  void make_left() {
    const Index finite = pencil_.scales.rows_with_mass;
    of_left_ = of_right_.adjoint();
    of_left_.wanted.count = static_cast<int>(std::min<Index>(finite, right_.locked() + (right_.splits_tie() ? 8 : 0)));
    if (options_.basis) of_left_.wanted.basis = *options_.basis + of_left_.wanted.count - options_.count;
    of_left_.wanted.seed = ~options_.seed;
    left_ = std::make_unique<KrylovSchur<T>>(adjoint_.a, of_left_, finite);
  }

  void begin_left() {
    make_left();
    left_->start();
  }

  void settle() {
    const Ending ending = right_.has_full_list() ? Ending::unconfirmed : Ending::out_of_iterations;
    right_.settle();
    extract();
    result_.ending = iterations() < options_.most_iterations ? Ending::stalled : ending;
  }

  std::vector<double> conditions_of(SidePairs<T>& right) {
    using C = Complex<double>;
    const Comm& comm = pencil_.context().comm;
    if (!is_done()) return std::vector(right.values.size(), unknown_condition);
    SidePairs<T> left = pairs_of(pencil_, *left_, adjoint_, of_left_);
    const ComplexMatrix masses =
        projected(pencil_, pencil_.mass, left.basis, left_->locked(), right.basis, right_.locked())
            .template cast<std::complex<double>>();
    std::vector<double> conditions;
    on_root(comm, [&] {
      for (std::complex<double>& value : left.values) value = std::conj(value);
      // The two searches round differently, so copies of a value are told by a wide margin.
      const ByValue tie = [&](std::complex<double> value) {
        return 10 * of_right_.tie(of_right_.is_inverted ? 1.0 / (value - of_right_.pole) : value);
      };
      const ComplexMatrix overlaps =
          dense_product<C>(left.coefficients.adjoint(), dense_product<C>(masses, right.coefficients));
      conditions = condition_numbers(right.values, left.values, overlaps, tie);
    });
    return comm.concatenate(conditions);
  }

  void extract() {
    const int count = right_.locked();
    SidePairs<T> right = pairs_of(pencil_, right_, a_, of_right_);
    Basis<ComplexOf<T>> vectors = copy_columns<ComplexOf<T>>(pencil_.context(), right.basis, count);
    vectors.rotate(0, count, elements_of<ComplexOf<T>>(right.coefficients));
    std::vector<double> others;
    const auto add_other = [&](std::complex<double> value) { others.push_back(std::abs(value)); };
    if (const auto next = right_.next()) add_other(of_right_.value_of(*next));
    for (int i = count; is_done() && i < left_->locked(); ++i) {
      add_other(of_left_.value_of(left_->schur_form().value(i)));
    }
    result_ = judged_general(pencil_, std::move(vectors), right.values, conditions_of(right), others, options_);
    result_.splits_tie = right_.splits_tie() && result_.ending == Ending::converged;
    result_.algorithm = pole_ ? Algorithm::shift_invert : Algorithm::schur;
    result_.iterations = iterations();
    result_.basis = right_.capacity();
    result_.factorizations = pole_ ? inverse_->factorizations() : 0;
  }

  Pencil<T> pencil_;
  SideOperator<T> a_;
  SideOperator<T> adjoint_;
  ShiftedInverse<T>* inverse_;
  const SpectrumOptions& options_;
  Driver<T> driver_;
  Transformation<T> of_right_{
      .wanted = options_, .is_inverted = inverse_ != nullptr, .stiffness = pencil_.scales.softest};
  Transformation<T> of_left_ = of_right_;
  std::unique_ptr<Pole<T>> pole_;
  KrylovSchur<T> right_{a_.a, of_right_, pencil_.scales.rows_with_mass};
  std::unique_ptr<KrylovSchur<T>> left_;

  Spectrum<ComplexOf<T>> result_;
};

}  // namespace

template <Scalar T>
Spectrum<ComplexOf<T>> general_at_end(const Pencil<T>& pencil, Operator<T>& adjoint, Operator<T>* inverse_mass,
                                      const SpectrumOptions& options, const Monitor<T>& monitor) {
  Product<T> right({inverse_mass, &pencil.a});
  Product<T> left({inverse_mass, &adjoint});
  return GeneralSearch<T>(pencil, {right}, {left}, nullptr, options, monitor).run();
}

template <Scalar T>
Spectrum<ComplexOf<T>> general_near(const Pencil<T>& pencil, ShiftedInverse<T>& inverse, const SpectrumOptions& options,
                                    const Monitor<T>& monitor) {
  const std::unique_ptr<Operator<T>> adjoint = inverse.adjoint();
  InvertedPencil<T> right(pencil, inverse);
  InvertedPencil<T> left(pencil, *adjoint);
  return GeneralSearch<T>(pencil, {right.weighted(), &right.lift()}, {left.weighted(), &left.lift()}, &inverse, options,
                          monitor)
      .run();
}

DSPMV_INSTANTIATE(general_at_end);
DSPMV_INSTANTIATE(general_near);

}  // namespace dspmv
