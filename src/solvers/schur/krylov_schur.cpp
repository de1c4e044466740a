#include "solvers/schur/krylov_schur.hpp"

#include "solvers/krylov/sturm.hpp"

namespace dspmv {
namespace {

/// Beyond the list: one for a conjugate, and room for a pair to converge.
constexpr int least_spare_for_schur = 6;

int schur_capacity(const SpectrumOptions& options, Index dimension) {
  const Index least = std::min<Index>(dimension, options.count + least_spare_for_schur);
  if (options.basis.value_or(least) < least) {
    throw SharedError(bad_input("--basis must be at least {} for {} values", least, options.count));
  }
  return static_cast<int>(std::min<Index>(dimension, options.basis.value_or((2 * options.count) + 48)));
}

}  // namespace

template <Scalar T>
KrylovSchur<T>::KrylovSchur(Operator<T>& a, Transformation<T>& transformation, Index images)
    : a_(a),
      transformation_(transformation),
      images_(images),
      capacity_(schur_capacity(transformation.wanted, dimension())),
      arnoldi_(a.context(), a.domain(), capacity_),
      x_(a.context(), a.domain()),
      y_(a.context(), a.domain()) {
  a.reserve(1);
}

template <Scalar T>
void KrylovSchur<T>::start() {
  locked_ = 0;
  transformation_.norm = 0;
  search_again();
}

template <Scalar T>
void KrylovSchur<T>::search_again() {
  has_next_ = false;
  polynomial_ = {};
  is_done_ = locked_ >= images_;
  if (is_done_) return;
  basis().randomize(locked_, Random(random_.bits()));
  basis().load(locked_, x_.block());
  arnoldi_.branch_off(locked_, x_.view());
}

template <Scalar T>
void KrylovSchur<T>::advance(Count affordable, Search search) {
  // A product with an inverse costs far more than a look, and few of them suffice.
  const Count usual = transformation_.is_inverted ? std::max(8, count_ / 2) : capacity_;
  const Count steps = std::max<Count>(std::min(usual, affordable), count_ + 2 - arnoldi_.steps());
  basis().load(arnoldi_.steps(), x_.block());
  for (Count step = 0; step < steps && arnoldi_.steps() < capacity_; ++step, ++products_) {
    a_.apply(x_, y_);
    arnoldi_.extend(y_.view());
    polynomial_.divide_by(std::abs(arnoldi_.hessenberg()(arnoldi_.steps(), arnoldi_.steps() - 1)));
    std::swap(x_, y_);
  }
  transformation_.norm = std::max(transformation_.norm, arnoldi_.hessenberg().colwise().norm().maxCoeff());
  look(search);
}

template <Scalar T>
auto KrylovSchur<T>::sorted_schur(Range block, int sorted) const -> Schur<V> {
  const Comm& comm = a_.context().comm;
  const Count size = block.size();
  Schur<V> schur{arnoldi_.hessenberg().block(block.begin, block.begin, size, size), DenseMatrix<V>(size, size)};
  on_root(comm, [&] {
    schur = Schur<V>::of(schur.form, [&](Number image) { return transformation_.goal(image); });
    schur.sort([&](Number image) { return transformation_.level(image); }, sorted);
  });
  share_from_root(comm, schur.form);
  share_from_root(comm, schur.vectors);
  return schur;
}

template <Scalar T>
double KrylovSchur<T>::last_level() const {
  return transformation_.level(schur_form().value(locked_ - 1));
}

template <Scalar T>
bool KrylovSchur<T>::splits_tie() const {
  return has_next_ && transformation_.level(next_) >= last_level() - transformation_.tie(next_);
}

template <Scalar T>
int KrylovSchur<T>::count_wanted(const Schur<V>& active) const {
  const Schur<V> list = schur_form();
  const auto size = static_cast<int>(active.form.rows());
  const int most = std::min(size, capacity_ == dimension() ? size : capacity_ - locked_ - 4);
  int wanted = 0;
  for (int ahead = 0; wanted < most; ++wanted) {
    // One that only ties with a locked value ranks behind it.
    const Number image = active.value(wanted);
    const double bar = transformation_.level(image) - transformation_.tie(image);
    while (ahead < locked_ && transformation_.level(list.value(ahead)) >= bar) ++ahead;
    if (wanted + ahead >= count_) break;
  }
  return active.whole(wanted);
}

template <Scalar T>
void KrylovSchur<T>::look(Search search) {
  const int steps = arnoldi_.steps();
  const int size = steps - locked_;
  const Schur<V> active = sorted_schur({locked_, steps}, size);
  const Eigen::VectorXd residuals = (arnoldi_.hessenberg().row(steps).tail(size) * active.vectors).cwiseAbs();
  const int wanted = count_wanted(active);

  image_sizes_ = {0, std::abs(active.value(std::min<Count>({count_, size - 1, images_ - 1})))};
  for (int i = 0; i < size; ++i) image_sizes_.first = std::max(image_sizes_.first, std::abs(active.value(i)));

  // A value outside the list need only be known to lie outside.
  const double gap = wanted > 0 ? 0 : last_level() - transformation_.level(active.value(0));
  const int watched = std::max(wanted, active.whole(1));
  int good = 0;
  residual_ = 0;
  for (int i = 0; i < watched; ++i) {
    const Number image = active.value(i);
    if (residuals[i] <= std::max(transformation_.goal(image), 1e-4 * gap * transformation_.stretch(image))) ++good;
    const double unit = transformation_.is_inverted ? std::abs(image) : transformation_.norm;
    if (unit > 0) residual_ = std::max(residual_, residuals[i] / unit);
  }
  converged_ = std::clamp(count_ - wanted, 0, locked_) + std::min({good, wanted, count_});

  if (good == watched && wanted > 0) {
    lock(active, wanted);
    search_again();
  } else if (good == watched && (search == Search::quick || rules_out_better(active))) {
    is_done_ = has_next_ = true;
    next_ = active.value(0);
  } else if (steps == capacity_) {
    // Restarts of one size fall into a cycle of roots, which keeps the polynomial small along a part of the border.
    const bool is_probing = wanted == 0 && search == Search::thorough;
    const int kept = is_probing ? watched + static_cast<int>(random_.bits() % (1 + (2 * (size - watched) / 3)))
                                : (size + watched) / 2;
    restart(active, active.whole(std::min(size - 2, kept)));
  }
}

template <Scalar T>
bool KrylovSchur<T>::rules_out_better(const Schur<V>& active) {
  const std::optional<Border> border = transformation_.border_beyond(schur_form().value(locked_ - 1));
  if (!border || arnoldi_.steps() == dimension()) return true;
  std::vector<Number> values(active.form.rows());
  for (int i = 0; i < std::ssize(values); ++i) values[i] = active.value(i);
  return a_.context().comm.broadcast(polynomial_.reaches(growth_to_rule_out(dimension()), *border, values));
}

template <Scalar T>
void KrylovSchur<T>::restart(const Schur<V>& active, int kept) {
  for (int i = kept; i < active.form.rows(); ++i) polynomial_.add_root(active.value(i));
  compress(locked_, active, kept);
}

template <Scalar T>
void KrylovSchur<T>::compress(int first, const Schur<V>& part, int kept) {
  arnoldi_.compress(first, part.vectors.leftCols(kept), part.form.topLeftCorner(kept, kept));
}

template <Scalar T>
void KrylovSchur<T>::lock(const Schur<V>& active, int wanted) {
  compress(locked_, active, wanted);
  const int all = locked_ + wanted;
  const Schur<V> list = sorted_schur({0, all}, all);
  locked_ = list.whole(std::min(all, count_));
  compress(0, list, locked_);
}

template <Scalar T>
void KrylovSchur<T>::settle() {
  while (!has_full_list() && arnoldi_.steps() < count_) advance(0);
  if (has_full_list()) return;
  const int size = arnoldi_.steps() - locked_;
  const Schur<V> active = sorted_schur({locked_, arnoldi_.steps()}, size);
  lock(active, active.whole(std::min(size, count_)));
}

template <Scalar T>
Basis<T> KrylovSchur<T>::purified(Operator<T>& lift) {
  Basis<T> images(a_.context(), a_.domain(), locked_);
  for (int i = 0; i < locked_; ++i) lift.multiply(basis()[i], images[i], {});
  DenseMatrix<V> inverse = DenseMatrix<V>::Identity(locked_, locked_);
  on_root(a_.context().comm, [&] {
    const std::optional<DenseMatrix<V>> solution = dense_solution<V>(schur_form().form, inverse);
    if (!solution) throw bad_input("the mass matrix leaves fewer than {} finite eigenvalues; lower -k", count_);
    inverse = *solution;
  });
  share_from_root(a_.context().comm, inverse);
  images.rotate(0, locked_, elements_of<T>(inverse));
  return images;
}

DSPMV_INSTANTIATE_CLASS(KrylovSchur);

}  // namespace dspmv
