#pragma once

#include <map>

#include "solvers/krylov/filter.hpp"
#include "solvers/krylov/gram_schmidt.hpp"
#include "solvers/krylov/operator_pair.hpp"
#include "solvers/recorded_step.hpp"

namespace dspmv {

/// The columns of each basis are `locked` ones, which are only kept clear of; `size` that span the Krylov space; and
/// in the first basis a block that is next to be multiplied.
template <Scalar T>
struct KrylovState {
  using Small = DenseMatrix<Wide<T>>;

  std::vector<Basis<T>> bases;
  int capacity;  ///< For the first two kinds.
  Filter filter;
  Random random;

  int locked = 0;
  int size = 0;
  int kept = 0;  ///< At the last restart.
  int width = 1;

  /// Whether U is left to the recurrence, which halves the work of orthogonalising. As long as V is orthogonal, U is so
  /// to within rounding times the condition of the projected matrix (Simon and Zha, 2000).
  bool is_one_sided = false;
  int side = 0;  ///< From which the next product goes.

  Small projected{};  ///< U^H p(A) V
  Small coupling{};   ///< Of the last block to the next.
  Count products = 0;
  int patience = 1;  ///< Steps that may be queued without a look. It doubles while none breaks down.

  /// Between whole steps.
  void list_fields(auto& visit) {
    visit("filter", filter, "random", random, "locked", locked, "size", size, "kept", kept, "width", width,
          "is_one_sided", is_one_sided, "products", products, "patience", patience);
    projected.conservativeResizeLike(Small::Zero(capacity - locked, capacity - locked));
    for (auto& element : projected.topLeftCorner(size, size).reshaped()) visit("projected", element);
    coupling.conservativeResizeLike(Small::Zero(width, width));
    for (auto& element : coupling.reshaped()) visit("coupling", element);
  }
};

/// Of the filtered operator, best first.
template <WideScalar V>
struct Ritz : Decomposition<V> {
  Eigen::VectorXd levels;
  DenseMatrix<V> couplings;  ///< Each pair's residual, in terms of the next block.

  [[nodiscard]] double residual(int i) const { return couplings.col(i).norm(); }
  [[nodiscard]] bool has_begun_to_converge() const {
    return 256 * couplings.colwise().norm().minCoeff() <= this->values.cwiseAbs().maxCoeff();
  }
};

/// What a new block is orthogonalised against. The last blocks of the `recurrence` suffice for a Hermitian operator
/// with nothing locked, as long as no Ritz pair has begun to converge: the rest of the basis is then orthogonal to
/// within the rounding error divided by the least residual (Paige, 1971).
enum class Reach : std::uint8_t { recurrence, basis };

/// Block Lanczos if there is one side and block Golub-Kahan bidiagonalisation if there are two, with full
/// reorthogonalisation and thick restarts. With two sides the domain is not the larger. Every member that is not const
/// is collective, and so is `ritz`.
template <Scalar T>
class Krylov {
 public:
  Krylov(OperatorPair<T>& operators, KrylovState<T>& state) : operators_(operators), state_(state) {}

  /// Begins a new space, orthogonal to the locked columns, from sums of the `seeds` columns after them and from random
  /// vectors.
  void start(int width, int seeds);

  [[nodiscard]] int steps_left() const { return (state_.capacity - state_.locked - state_.size) / state_.width; }
  [[nodiscard]] Count products_per_step() const { return Count{state_.filter.degree()} * operators_.count(); }

  /// Adds at least one block, and at most `steps`. The host waits once, unless the space turns out to be invariant.
  void extend(int steps, Reach reach = Reach::basis);

  [[nodiscard]] Ritz<Wide<T>> ritz() const;

  /// Shrinks the space to its best Ritz vectors.
  void restart(const Ritz<Wide<T>>& ritz, int kept);

 private:
  /// One product and its orthogonalisation, which is a step, or half of one if there are two sides.
  struct Move {
    int side;
    Passes passes;
  };

  [[nodiscard]] Move move_after(int moves, Reach reach) const;
  void run(int moves, Reach reach);

  /// Y = p(A) X, where X is the block of that number among those to work in.
  void filter(Operator<T>& a, int work, Block<T> x, Block<T> y);
  void absorb(const Expansion<Wide<T>>& expansion);

  OperatorPair<T>& operators_;
  KrylovState<T>& state_;
  Filter filter_of_steps_ = state_.filter;
  std::map<std::pair<int, int>, RecordedStep> steps_;  ///< By the number and the width of the block that they filter.
};

}  // namespace dspmv
