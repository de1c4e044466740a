// Knyazev's locally optimal block preconditioned conjugate gradients. The basis holds the Ritz vectors X, their last
// moves P, and the preconditioned residuals W. It is orthonormal in A + s M, which unlike M is definite where there is
// no mass, and unlike the plain product keeps a penalty's rows small. So the small problem is a standard one, for S^H M
// S, whose eigenvalues are 1 / (value + s).

#include "solvers/driver.hpp"
#include "solvers/krylov/gram_schmidt.hpp"
#include "solvers/pencil/conclusion.hpp"
#include "solvers/pencil/definiteness.hpp"
#include "solvers/pencil/methods.hpp"

namespace dspmv {
namespace {

template <Scalar T>
class Lobpcg {
 public:
  using V = Wide<T>;

  Lobpcg(const Pencil<T>& pencil, Operator<T>& preconditioner, const SpectrumOptions& options,
         const Monitor<T>& monitor)
      : pencil_(pencil), preconditioner_(preconditioner), options_(options), driver_(monitor) {
    preconditioner.reserve(block_width);
    for (WorkBlock<T>* block : {&w_, &image_}) block->reserve(pencil.a, block_width);
  }

  Spectrum<T> run() && {
    History history = driver_.run(*this);
    result_.history = std::move(history);
    return std::move(result_);
  }

  /// Smoothed, so that no rough part has to be cancelled.
  void start() {
    while (size_ < block_) {
      for (int j = 0; j < block_width; ++j) basis_.randomize(size_ + j, Random(random_.bits()));
      basis_.load(size_, w_(block_width));
      pencil_.apply_mass(w_(block_width), image_(block_width));
      preconditioner_.multiply(image_(block_width), w_(block_width), {});
      append(w_(block_width));
    }
    restart({});
  }

  /// Another tolerance or limit may let it go on.
  void resume() { ending_.reset(); }

  void advance() {
    std::vector<PairMeasure> pairs;
    std::vector<int> moving;
    const auto is_done = [&] { return count_accepted(pairs) >= count_needed(pairs); };
    for (int first = 0; first < block_; first += block_width) {
      const std::vector<PairMeasure> block = gauge_.measure_block(basis_, first, block_width);
      pairs.insert(pairs.end(), block.begin(), block.end());
      if (is_done() || count_accepted(block) == block_width) continue;
      preconditioner_.multiply(gauge_.residuals(block_width), w_(block_width), {});
      append(w_(block_width));
      for (int j = 0; j < block_width; ++j) moving.push_back(first + j);
    }
    ++iterations_;
    report(Activity::lobpcg, pairs);
    if (pairs.front().value.real() < -zero_share<T> * pairs.front().scale) ending_ = Ending::indefinite;
    if (ending_) return;
    is_done() ? probe(pairs) : restart(moving);
    if (!ending_ && !is_done()) watch_progress(pairs);
  }

  [[nodiscard]] bool is_running() const { return !ending_ && iterations_ < options_.most_iterations; }

  bool conclude() {
    const int count = options_.count;
    Basis<T> vectors = copy_columns<T>(pencil_.context(), basis_, count);
    rayleigh_ritz(pencil_, vectors, count, options_);
    const std::vector<PairMeasure> pairs = gauge_.measure(vectors, count);
    std::vector<double> guards;
    for (const PairMeasure& pair : gauge_.measure(basis_, block_)) guards.push_back(std::abs(pair.value));
    result_ = judged(pencil_, std::move(vectors), pairs, std::span(guards).subspan(count), options_);
    if (ending_ != Ending::converged) result_.ending = ending_.value_or(Ending::out_of_iterations);
    result_.splits_tie = splits_tie_ && result_.ending == Ending::converged;
    result_.algorithm = Algorithm::preconditioned;
    result_.iterations = iterations_;
    result_.width = block_;
    return result_.ending == Ending::converged;
  }

  [[nodiscard]] Count iterations() const { return iterations_; }

  [[nodiscard]] std::vector<SavedVectors<T>> vectors() { return {saved_columns("v", basis_, size_)}; }

  void list_fields(auto& visit) {
    visit("size", size_, "iterations", iterations_, "random", random_, "best_excess", best_excess_, "best_at", best_at_,
          "leniency", leniency_);
    for (auto& element : masses_.topLeftCorner(size_, size_).reshaped()) visit("masses", element);
  }

 private:
  /// By what factor a pair misses its goal.
  [[nodiscard]] double excess(const PairMeasure& pair) const {
    const double in_norm = 2 * pair.relative / options_.tolerance.value_or(default_tolerance<T>);
    if (options_.tolerance) return in_norm;
    return std::max(in_norm, pair.error / std::max(1e-5 * std::abs(pair.value), leniency_ * pair.noise));
  }

  /// From the first on.
  [[nodiscard]] int count_accepted(const std::vector<PairMeasure>& pairs) const {
    const auto is_accepted = [&](const PairMeasure& pair) { return excess(pair) <= 1; };
    return static_cast<int>(std::ranges::find_if_not(pairs, is_accepted) - pairs.begin());
  }

  /// A list that ends in zeros must be followed up to the first value that is none.
  [[nodiscard]] int count_needed(const std::vector<PairMeasure>& pairs) const {
    const int most = std::min(count_accepted(pairs) + 1, block_ - 1);
    int count = options_.count;
    while (count < most && !pairs[count - 1].is_known_to(widest_bound)) ++count;
    return count;
  }

  void report(Activity activity, const std::vector<PairMeasure>& pairs) {
    const double worst = std::ranges::max(std::span(pairs).first(options_.count), {}, &PairMeasure::relative).relative;
    driver_.report({activity, iterations_, std::min(options_.count, count_accepted(pairs)), worst});
  }

  /// Adds W to the basis. A direction that the basis has already gives way to a random one.
  void append(Block<T> w) {
    const Context& context = pencil_.context();
    const Passes passes{size_, size_, size_, w.width};
    Buffer<V> record(*context.device, passes.size());
    passes.queue(basis_, w, record.data());
    Expansion<V> expansion = passes.read(context.fetch(record.view()).data());
    if (!expansion.within.allFinite()) {
      throw SharedError(bad_input("the preconditioned method needs a matrix without negative eigenvalues"));
    }
    make_sound(context, basis_, size_, w, expansion, random_);

    const int first = std::exchange(size_, size_ + w.width);
    const Projection<T> projection{record.data(), size_, w.width};
    pencil_.apply_mass(w, image_(w.width));
    basis_.project_plainly(0, image_(w.width), projection);
    masses_.block(0, first, size_, w.width) = row_by_row(context.fetch(projection.sums()).data(), size_, w.width);
    masses_.block(first, 0, w.width, first) = masses_.block(0, first, first, w.width).adjoint();
  }

  /// Rayleigh-Ritz. The new P completes the new X to a basis that also holds the old vectors that were `moving`.
  void restart(const std::vector<int>& moving) {
    const Comm& comm = pencil_.context().comm;
    const int kept = block_ + static_cast<int>(moving.size());
    const DenseMatrix<V> masses = masses_.topLeftCorner(size_, size_);
    DenseMatrix<V> rotation(size_, kept);
    DenseMatrix<V> rotated(kept, kept);
    on_root(comm, [&] {
      const DenseMatrix<V> ritz = hermitian_pairs<V>(-masses).vectors;
      const DenseMatrix<V> others = ritz.rightCols(size_ - block_);
      const DenseMatrix<V> old = others(moving, Eigen::indexing::all).adjoint();
      rotation << ritz.leftCols(block_), dense_product<V>(others, orthonormalized<V>(old));
      rotated = dense_product<V>(rotation.adjoint(), dense_product<V>(masses, rotation));
    });
    share_from_root(comm, rotation);
    share_from_root(comm, rotated);
    basis_.rotate(0, size_, elements_of<T>(rotation));
    masses_.topLeftCorner(kept, kept) = rotated;
    size_ = kept;
  }

  /// The worst pair must gain a digit every so often. If it is near the rounding, it has done what it can.
  void watch_progress(const std::vector<PairMeasure>& pairs) {
    double worst = 0;
    const std::span needed = std::span(pairs).first(count_needed(pairs));
    for (const PairMeasure& pair : needed) worst = std::max(worst, excess(pair));
    if (worst < best_excess_ / 10) {
      best_excess_ = worst;
      best_at_ = iterations_;
    }
    const Count waited = iterations_ - best_at_;
    if (waited > 20) leniency_ = 1000;
    const bool is_at_rounding = std::ranges::all_of(
        needed, [&](const auto& pair) { return excess(pair) <= 1 || pair.error <= leniency_ * pair.noise; });
    if (waited > (is_at_rounding || options_.may_give_way ? 50 : 2000)) {
      ending_ = is_at_rounding ? Ending::at_rounding : Ending::stalled;
    }
  }

  /// The list is complete if no value lies below its last but those that have been accepted.
  void probe(const std::vector<PairMeasure>& pairs) {
    const int count = count_needed(pairs);
    const int accepted = std::min(count_accepted(pairs), block_ - 1);
    const double last = pairs[count - 1].value.real();
    const double tie = 2 * std::ranges::max(std::span(pairs).first(count), {}, &PairMeasure::error).error;
    const auto ties = [&](int i) { return pairs[i].value.real() <= last + (2 * tie); };
    splits_tie_ = pairs[options_.count].value.real() <= pairs[options_.count - 1].value.real() + (2 * tie);
    const double bar = ties(accepted) ? last - tie : last + tie;
    if (!options_.tolerance && !pairs[count - 1].is_known_to(widest_bound)) {
      ending_ = Ending::only_zeros;
      return;
    }

    const Count limit = std::min(options_.most_iterations, iterations_ + (options_.may_give_way ? 1000 : 50'000));
    const auto may_step = [&] {
      if (iterations_ >= limit) return false;
      ++iterations_;
      report(Activity::probe, pairs);
      return true;
    };
    ProbeOutcome<T> outcome =
        probe_definiteness<T>(pencil_, preconditioner_, basis_, accepted, bar, Random(random_.bits()), may_step);
    if (outcome.witness) {
      append(outcome.witness->block());
      restart({});
      best_excess_ = INFINITY;
    } else if (outcome.is_definite) {
      ending_ = Ending::converged;
    } else {
      ending_ = iterations_ >= options_.most_iterations ? Ending::unconfirmed : Ending::stalled;
    }
  }

  Pencil<T> pencil_;
  Operator<T>& preconditioner_;
  const SpectrumOptions& options_;
  Driver<T> driver_;
  int block_ = lobpcg_block_size(options_.count);
  PairGauge<T> gauge_{pencil_};
  Shifted<T> energy_{pencil_.a, pencil_.mass, -pencil_.scales.softest / 100};
  InnerProduct<T> inner_product_{energy_, block_width};
  Basis<T> basis_{pencil_.context(), pencil_.layout(), (3 * block_) + 1, &inner_product_};
  WorkBlock<T> w_;
  WorkBlock<T> image_;

  int size_ = 0;
  DenseMatrix<V> masses_ = DenseMatrix<V>::Zero((3 * block_) + 1, (3 * block_) + 1);  ///< S^H M S
  Count iterations_ = 0;
  Random random_ = random_for(Purpose::start, options_.seed);
  double best_excess_ = INFINITY;
  Count best_at_ = 0;
  double leniency_ = 30;  ///< An error of so many times the noise is as good as none.

  bool splits_tie_ = false;
  std::optional<Ending> ending_;
  Spectrum<T> result_;
};

}  // namespace

template <Scalar T>
Spectrum<T> lobpcg(const Pencil<T>& pencil, Operator<T>& preconditioner, const SpectrumOptions& options,
                   const Monitor<T>& monitor) {
  return Lobpcg<T>(pencil, preconditioner, options, monitor).run();
}

DSPMV_INSTANTIATE(lobpcg);

}  // namespace dspmv
