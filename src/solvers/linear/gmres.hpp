#pragma once

#include <Eigen/Jacobi>

#include "solvers/krylov/arnoldi.hpp"
#include "solvers/linear/correction.hpp"

namespace dspmv {

/// The y that minimises |beta e1 - H y|, for a Hessenberg matrix that grows by columns. Rotations keep it triangular.
template <WideScalar V>
class HessenbergLeastSquares {
 public:
  HessenbergLeastSquares(double beta, int most_columns)
      : r_(most_columns + 1, most_columns), g_(beta * DenseVector<V>::Unit(most_columns + 1, 0)) {}

  /// Returns false, and leaves it out, if the column is not finite or adds nothing to the others.
  bool append(DenseVector<V> column, double rounding) {
    const int k = size();
    for (int i = 0; i < k; ++i) column.applyOnTheLeft(i, i + 1, rotations_[i].adjoint());
    if (!(column.tail(2).norm() > rounding * column.norm())) return false;
    rotations_.emplace_back().makeGivens(column[k], column[k + 1]);
    column.applyOnTheLeft(k, k + 1, rotations_[k].adjoint());
    g_.applyOnTheLeft(k, k + 1, rotations_[k].adjoint());
    r_.col(k).head(k + 2) = column;
    return true;
  }

  [[nodiscard]] int size() const { return static_cast<int>(rotations_.size()); }
  [[nodiscard]] double residual_norm() const { return std::abs(g_[size()]); }

  [[nodiscard]] DenseVector<V> solution() const {
    return r_.topLeftCorner(size(), size()).template triangularView<Eigen::Upper>().solve(g_.head(size()));
  }

  /// beta e1 - H y, without the cancellation of that formula.
  [[nodiscard]] DenseVector<V> residual() const {
    DenseVector<V> residual = g_[size()] * DenseVector<V>::Unit(size() + 1, size());
    for (int i = size() - 1; i >= 0; --i) residual.applyOnTheLeft(i, i + 1, rotations_[i]);
    return residual;
  }

 private:
  DenseMatrix<V> r_;
  DenseVector<V> g_;
  std::vector<Eigen::JacobiRotation<Standard<V>>> rotations_;
};

/// Saad's flexible GMRES, restarted. It keeps each z = M v, so M may differ from step to step.
template <Scalar T>
class Gmres {
 public:
  /// Collective.
  Gmres(Correction<T>& equation, int restart)
      : e_(equation), restart_(static_cast<int>(std::min<Count>(restart, e_.r.layout().total()))) {
    e_.weigh_rows();
    for (int j = 0; j < e_.r.width(); ++j) {
      columns_.push_back({{context_, e_.r.layout(), restart_}, {context_, e_.r.layout(), restart_}});
    }
  }

  /// Collective. One cycle, after which r and d are all of its state.
  void advance(Count most_steps) {
    // v = r / beta
    MultiVector<T>& v = e_.r;
    std::vector<LeastSquares> problems;
    problems.reserve(v.width());
    for (int j = 0; j < v.width(); ++j) problems.emplace_back(columns_[j].arnoldi.start(v[j]), restart_);

    for (int k = 0; k < std::min<Count>(restart_, most_steps); ++k) {
      const std::vector<Convergence::Column> seen = e_.convergence.look();
      if (std::ranges::none_of(seen, &Convergence::Column::is_active)) break;

      // A Z = V H, where z = M v
      e_.precondition(v, z_);
      e_.multiply(z_, v);
      std::vector<double> residuals(v.width());
      for (int j = 0; j < v.width(); ++j) {
        if (seen[j].is_active) residuals[j] = extend(columns_[j], problems[j], z_[j], v[j]);
        if (!seen[j].is_active) v.clear(j);
      }
      context_.comm.broadcast_each(residuals);  // since all ranks must stop together
      e_.convergence.require(Reals(context_, residuals) >= 0);
      e_.convergence.note({context_, residuals});
    }

    // d += Z y and r = V (beta e1 - H y)
    for (int j = 0; j < v.width(); ++j) {
      add_combination(context_, columns_[j].z, problems[j].solution(), e_.d[j]);
      e_.r.clear(j);
      add_combination(context_, columns_[j].arnoldi.basis(), problems[j].residual(), e_.r[j]);
    }
  }

 private:
  using LeastSquares = HessenbergLeastSquares<Wide<T>>;

  struct Column {
    Arnoldi<T> arnoldi;
    Basis<T> z;
  };

  /// Takes in w = A z. Returns the least residual over the larger space, or -1 for a breakdown.
  double extend(Column& column, LeastSquares& problem, View<const T> z, View<T> w) {
    context_.device->copy(column.z[column.arnoldi.steps()].data, z.data, z.bytes());
    column.arnoldi.extend(w);
    const bool has_grown =
        problem.append(column.arnoldi.hessenberg().rightCols(1), std::numeric_limits<Real<T>>::epsilon());
    return has_grown ? problem.residual_norm() : -1;
  }

  Correction<T>& e_;
  const Context& context_ = e_.r.context();
  int restart_;
  MultiVector<T> z_ = e_.r.another();
  std::vector<Column> columns_;
};

}  // namespace dspmv
