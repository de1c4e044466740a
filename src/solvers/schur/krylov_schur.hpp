#pragma once

#include "solvers/checkpoint_store.hpp"
#include "solvers/dense/lapack.hpp"
#include "solvers/krylov/arnoldi.hpp"
#include "solvers/schur/transformation.hpp"

namespace dspmv {

/// A value at a corner of the spectrum converges long before a better one shows that lies beside a long edge.
enum class Search : std::uint8_t {
  quick,     ///< The caller has another way to notice a value that is missing.
  thorough,  ///< The last round goes on until its polynomial leaves no room for one.
};

/// Stewart's Krylov-Schur method. One Krylov space holds one copy of each value, so it works in rounds: each begins
/// with a random vector that is orthogonal to the locked Schur vectors, and locks what belongs in the list. The search
/// ends with a round whose best value converges outside the list. Every member that is not const is collective.
template <Scalar T>
class KrylovSchur {
 public:
  using V = Wide<T>;
  using Number = std::complex<double>;

  /// The operator has at most so many `images` that are not zero. Both references must outlive it.
  KrylovSchur(Operator<T>& a, Transformation<T>& transformation, Index images);

  /// Discards all that it has found.
  void start();

  /// Begins another round, even if the search has ended.
  void search_again();

  /// Takes some steps, and looks at them. It takes more than the `affordable` ones only to have a full list to offer.
  void advance(Count affordable, Search search = Search::quick);

  /// Locks the best that it has.
  void settle();

  /// Applies the operator once more to the locked vectors, in a copy and in the form that `lift` has. That removes what
  /// the random vectors left in the rows of a penalty. No image may be zero.
  [[nodiscard]] Basis<T> purified(Operator<T>& lift);

  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] bool has_full_list() const { return locked_ >= count_; }
  [[nodiscard]] int locked() const { return locked_; }
  [[nodiscard]] int capacity() const { return capacity_; }
  [[nodiscard]] Count products() const { return products_; }
  [[nodiscard]] Basis<T>& basis() { return arnoldi_.basis(); }

  /// Of the locked vectors, best first.
  [[nodiscard]] Schur<V> schur_form() const { return {arnoldi_.hessenberg().topLeftCorner(locked_, locked_), {}}; }

  /// The best image outside the list, once the search has ended, unless there is none.
  [[nodiscard]] std::optional<Number> next() const { return has_next_ ? std::optional(next_) : std::nullopt; }
  [[nodiscard]] bool splits_tie() const;

  /// At the last look: the largest image, and the size of the one that follows the list.
  [[nodiscard]] std::pair<double, double> image_sizes() const { return image_sizes_; }

  [[nodiscard]] int converged() const { return converged_; }

  /// The worst estimate, relative to its image or the norm.
  [[nodiscard]] double residual() const { return residual_; }

  [[nodiscard]] SavedVectors<T> vectors(std::string name) {
    return saved_columns(std::move(name), basis(), std::min(arnoldi_.steps() + 1, static_cast<int>(dimension())));
  }

  void list_fields(auto& visit) {
    visit("arnoldi", arnoldi_, "random", random_, "locked", locked_, "products", products_, "is_done", is_done_,
          "has_next", has_next_, "next", next_, "polynomial", polynomial_);
  }

 private:
  [[nodiscard]] Index dimension() const { return a_.domain().total(); }

  /// Of a block of the projected matrix, with its best `sorted` values first. It is the same on all ranks.
  [[nodiscard]] Schur<V> sorted_schur(Range block, int sorted) const;

  /// How many of the first values of the active part belong in the list.
  [[nodiscard]] int count_wanted(const Schur<V>& active) const;
  [[nodiscard]] double last_level() const;
  void look(Search search);
  [[nodiscard]] bool rules_out_better(const Schur<V>& active);
  void restart(const Schur<V>& active, int kept);

  /// Shrinks the part from column `first` on to its `kept` best Schur vectors.
  void compress(int first, const Schur<V>& part, int kept);
  void lock(const Schur<V>& active, int wanted);

  Operator<T>& a_;
  Transformation<T>& transformation_;
  int count_ = transformation_.wanted.count;
  Index images_;
  int capacity_;
  Arnoldi<T> arnoldi_;
  Vector<T> x_;
  Vector<T> y_;

  Random random_ = random_for(Purpose::start, transformation_.wanted.seed);
  int locked_ = 0;
  Count products_ = 0;
  bool is_done_ = false;
  bool has_next_ = false;
  Number next_ = 0;
  ResidualPolynomial polynomial_;  ///< Of this round.

  std::pair<double, double> image_sizes_{1, 1};
  int converged_ = 0;
  double residual_ = 0;
};

}  // namespace dspmv
