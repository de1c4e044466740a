#include "device/cpu/dense.hpp"

#include <span>

#include <Eigen/Core>

#include "device/cpu/total.hpp"

namespace dspmv::cpu {
namespace {

/// Rows that stay in the cache while the columns of a basis stream past. Summing by tiles also keeps errors small.
constexpr Count tile_rows = 256;

void for_each_tile(Count rows, const auto& visit) {
  for (Count first = 0; first < rows; first += tile_rows) visit(first, std::min(tile_rows, rows - first));
}

/// Some rows of a Block, as doubles and column by column.
struct Tile {
  template <typename T>
  Tile(Block<T> w, Count first, Count rows) : values(rows, w.width) {
    for (Count i = 0; i < rows; ++i) {
      for (int j = 0; j < w.width; ++j) values(i, j) = w.data[(first + i) * w.width + j];
    }
  }

  template <Scalar T>
  void store(Block<T> w, Count first) const {
    for (Count i = 0; i < values.rows(); ++i) {
      for (int j = 0; j < w.width; ++j) w.data[(first + i) * w.width + j] = static_cast<T>(values(i, j));
    }
  }

  template <Scalar T>
  [[nodiscard]] auto part_of(Columns<const T> v, Count first, int j) const {
    return Eigen::Map<const Eigen::VectorX<T>>(&v.at(first, j), values.rows()).template cast<double>();
  }

  template <Scalar T>
  void add_combination(Columns<const T> v, Count first, Projection projection, double weight) {
    for (int i = 0; i < v.count; ++i) {
      for (int j = 0; j < values.cols(); ++j) values.col(j) += weight * projection.c(i, j) * part_of(v, first, i);
    }
  }

  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, tile_rows, block_width> values;
};

template <Scalar T>
class CpuDenseKernels final : public DenseKernels<T> {
 public:
  void randomize(View<T> x, Random random, Index first) override {
    for (Count i = 0; i < x.size; ++i) x.data[i] = static_cast<T>(random.at(first + i).signed_uniform());
  }

  void interleave(Columns<const T> v, Block<T> w) override {
    for (Count i = 0; i < w.rows; ++i) {
      for (int j = 0; j < w.width; ++j) w.data[i * w.width + j] = v.at(i, j);
    }
  }

  void project(Columns<const T> v, Block<const T> w, Projection projection) override {
    Eigen::MatrixX<Total> sums = Eigen::MatrixX<Total>::Zero(v.count + w.width, w.width);
    for_each_tile(w.rows, [&](Count first, Count rows) {
      const Tile tile(w, first, rows);
      for (int i = 0; i < v.count; ++i) {
        for (int j = 0; j < w.width; ++j) sums(i, j) += tile.part_of(v, first, i).dot(tile.values.col(j));
      }
      for (int i = 0; i < w.width; ++i) {
        for (int j = 0; j < w.width; ++j) sums(v.count + i, j) += tile.values.col(i).dot(tile.values.col(j));
      }
    });
    Eigen::VectorXd::Map(projection.data, sums.size()) = sums.reshaped<Eigen::RowMajor>().cast<double>();
  }

  void add_combination(Columns<const T> v, Projection projection, double weight, Block<T> w) override {
    for_each_tile(w.rows, [&](Count first, Count rows) {
      Tile tile(w, first, rows);
      tile.add_combination(v, first, projection, weight);
      tile.store(w, first);
    });
  }

  void orthonormalize(Columns<const T> v, Projection projection, Block<T> w, Columns<T> copy) override {
    for (int i = 0; i < w.width; ++i) {
      for (int j = 0; j < w.width; ++j) projection.find_remainder(i, j);
    }
    projection.factor(gram_noise<T>);
    for_each_tile(w.rows, [&](Count first, Count rows) {
      Tile tile(w, first, rows);
      tile.add_combination(v, first, projection, -1);
      for (int j = 0; j < w.width; ++j) {
        for (int k = 0; k < j; ++k) tile.values.col(j) -= projection.r(k, j) * tile.values.col(k);
        tile.values.col(j) *= projection.inverse_pivot(j);
        if (j < copy.count) Eigen::VectorX<T>::Map(&copy.at(first, j), rows) = tile.values.col(j).template cast<T>();
      }
      tile.store(w, first);
    });
  }

  void rotate(Columns<T> v, View<const T> s, int kept) override {
    const Eigen::Map<const Eigen::MatrixX<T>> rotation(s.data, v.count, kept);
    Eigen::MatrixX<T> rotated;
    for_each_tile(v.rows, [&](Count first, Count rows) {
      auto tile = Eigen::MatrixX<T>::Map(v.data + first, rows, v.count, Eigen::OuterStride<>(v.stride));
      rotated.noalias() = tile * rotation;
      tile.leftCols(kept) = rotated;
    });
  }

  void combine(View<const T> x, View<T> y, const Weights* weights, double* squares) override {
    const auto [of_x, of_y] = *weights;
    Total sum = 0;
    for_each_tile(y.size, [&](Count first, Count rows) {
      auto part = Eigen::VectorX<T>::Map(y.data + first, rows);
      const auto other = Eigen::VectorX<T>::Map(x.data + first, rows);
      part = (of_x * other.template cast<double>() + of_y * part.template cast<double>()).template cast<T>();
      sum += part.template cast<double>().squaredNorm();
    });
    if (squares != nullptr) *squares = static_cast<double>(sum);
  }

  void scale(View<const T> factors, View<const T> x, View<T> y) override {
    for (Count i = 0; i < y.size; ++i) y.data[i] = factors.data[i] * x.data[i];
  }

  void divide(Block<T> x, View<const T> divisors) override {
    for (Count i = 0; i < x.rows; ++i) {
      const T divisor = divisors.data[i];
      for (T& element : std::span(x.data + i * x.width, x.width)) element = divisor == 0 ? 0 : element / divisor;
    }
  }

  void keep_largest(Block<const T> x, View<T> y) override {
    for (Count i = 0; i < x.rows; ++i) {
      for (int j = 0; j < x.width; ++j) y.data[i] = std::max(y.data[i], std::abs(x.data[i * x.width + j]));
    }
  }

  void advance(LsqrRecurrence* recurrence, LsqrRecurrence::Moment moment) override { recurrence->advance(moment); }

  Diagonalization jacobi(std::vector<double> a, int n, double tolerance, int most_sweeps) override {
    return cpu::jacobi(std::move(a), n, tolerance, most_sweeps);
  }
};

}  // namespace

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels() {
  return std::make_unique<CpuDenseKernels<T>>();
}

DSPMV_INSTANTIATE(make_dense_kernels);

}  // namespace dspmv::cpu
