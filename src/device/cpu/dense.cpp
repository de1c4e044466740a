#include "device/cpu/dense.hpp"

#include <array>
#include <numeric>
#include <span>

#include <Eigen/Core>

#include "core/standard.hpp"
#include "core/threads.hpp"

namespace dspmv::cpu {
namespace {

/// Rows that stay in the cache while the columns of a basis stream past. Summing by tiles also keeps errors small.
constexpr Count tile_rows = 256;

/// The rows of a task that goes through a whole basis.
constexpr Count basis_task_rows = 32 * tile_rows;

struct OneThread {
  static void synchronize() {}
};

void for_each_tile(Range rows, const auto& visit) {
  for (Count first = rows.begin; first < rows.end; first += tile_rows) {
    visit(first, std::min(tile_rows, rows.end - first));
  }
}

/// Adds up `part(first, rows)` over the tiles, on all threads.
template <WideScalar Sum>
Sum sum_over_tiles(Count size, const auto& part) {
  const std::vector<ExtendedOf<Sum>> sums = map_ranges(size, [&](Range range) {
    ExtendedOf<Sum> sum = 0;  // in a double, the roundings of many equal parts would all go one way
    for_each_tile(range, [&](Count first, Count rows) { sum += from_standard(part(first, rows)); });
    return sum;
  });
  return static_cast<Sum>(std::accumulate(sums.begin(), sums.end(), ExtendedOf<Sum>{0}));
}

template <typename T>
using Element = Standard<std::remove_const_t<T>>;

template <typename T>
auto vector_of(View<T> x) {
  return Eigen::VectorX<Element<T>>::Map(as_standard(x.data), x.size);
}

template <typename T>
auto matrix_of(Block<T> w) {
  using RowByRow = Eigen::Matrix<Element<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return RowByRow::Map(as_standard(w.data), w.rows, w.width);
}

template <typename T>
auto matrix_of(Columns<T> v) {
  return Eigen::MatrixX<Element<T>>::Map(as_standard(v.data), v.rows, v.count, Eigen::OuterStride<>(v.stride));
}

/// y += factor x
template <WideScalar Sum, typename Number>
void add_multiple(Sum factor, const Number* x, Standard<Sum>* y, Count size) {
  if constexpr (is_complex<Sum>) {  // for which Eigen takes up to eight times as long
    for (Count i = 0; i < size; ++i) y[i] = to_standard(from_standard(y[i]) + (factor * from_standard(x[i])));
  } else {
    Eigen::VectorXd::Map(y, size) += factor * Eigen::VectorX<Number>::Map(x, size).template cast<double>();
  }
}

template <Scalar T>
class CpuDenseKernels final : public DenseKernels<T> {
 public:
  using Sum = Accumulator<T>;
  using Tile = Eigen::MatrixX<Standard<Sum>>;  ///< Some rows of a Block, column by column.

  void randomize(View<T> x, Random random, Index first) override {
    for (Count i = 0; i < x.size; ++i) x.data[i] = random_element<T>(random.at(first + i));
  }

  void interleave(Columns<const T> v, Block<T> w) override { matrix_of(w) = matrix_of(v); }

  void project(Columns<const T> v, Block<const T> w, Block<const T> image, Projection<T> projection) override {
    using Longer = std::conditional_t<is_complex<T>, std::complex<Extended>, Extended>;
    const Eigen::MatrixX<Longer> zero = Eigen::MatrixX<Longer>::Zero(v.count + w.width, w.width);
    const auto project_rows = [&](Range range) {
      Eigen::MatrixX<Longer> sums = zero;
      Tile parts(sums.rows(), sums.cols());
      Tile tile;
      Tile own_tile;
      for_each_tile(range, [&](Count first, Count rows) {
        tile = widened(matrix_of(image), first, rows);
        if (w.data != image.data) own_tile = widened(matrix_of(w), first, rows);
        parts.topRows(v.count).noalias() = widened(matrix_of(v), first, rows).adjoint() * tile;
        parts.bottomRows(w.width) = (w.data != image.data ? own_tile : tile).adjoint().lazyProduct(tile);
        sums += parts.template cast<Longer>();
      });
      return sums;
    };
    Eigen::MatrixX<Longer> all = zero;
    for (const Eigen::MatrixX<Longer>& sums : map_ranges(w.rows, project_rows, basis_task_rows)) all += sums;
    matrix_of(Block<Sum>(projection.data, all.rows(), w.width)) = all.template cast<Standard<Sum>>();
  }

  void add_combination(Columns<const T> v, Projection<T> projection, Sum weight, Block<T> w) override {
    update(v, projection, weight, w, [](Tile& /*tile*/, Count /*first*/) {});
  }

  void orthonormalize(Columns<const T> v, Projection<T> projection, Block<T> w, Columns<T> copy) override {
    factor_projection<OneThread>(projection, gram_noise<T>, 0, 1);
    update(v, projection, -1, w, [&](Tile& tile, Count first) {
      // Eigen's triangular solver would divide by the pivot of a column of zeros.
      for (int j = 0; j < w.width; ++j) {
        for (int k = 0; k < j; ++k) add_multiple(-projection.r(k, j), &tile(0, k), &tile(0, j), tile.rows());
        tile.col(j) *= projection.inverse_pivot(j);
      }
      if (copy.count > 0) matrix_of(copy).middleRows(first, tile.rows()) = tile.template cast<Standard<T>>();
    });
  }

  void rotate(Columns<T> v, View<const T> s, int kept) override {
    const Eigen::Map<const Eigen::MatrixX<Standard<T>>> rotation(as_standard(s.data), v.count, kept);
    const auto rotate_rows = [&](Range range) {
      Eigen::MatrixX<Standard<T>> rotated;
      for_each_tile(range, [&](Count first, Count rows) {
        rotated.noalias() = matrix_of(v).middleRows(first, rows) * rotation;
        matrix_of(v).block(first, 0, rows, kept) = rotated;
      });
    };
    parallel_ranges(v.rows, rotate_rows, basis_task_rows);
  }

  int axpby(Coefficient<Sum> a, View<const T> x, Coefficient<Sum> b, View<T> y, double* squares) override {
    const Standard<Sum> of_x = to_standard(a.value());
    const Standard<Sum> of_y = to_standard(b.value());
    const auto sum = sum_over_tiles<double>(y.size, [&](Count first, Count rows) {
      auto part = vector_of(y.slice({first, first + rows}));
      part = (of_x * widened(vector_of(x), first, rows) + of_y * part.template cast<Standard<Sum>>())
                 .template cast<Standard<T>>();
      return squares != nullptr ? part.template cast<Standard<Sum>>().squaredNorm() : 0;
    });
    if (squares != nullptr) *squares = sum;
    return 1;
  }

  int dot(View<const T> x, View<const T> y, double* parts) override {
    const auto sum = sum_over_tiles<Sum>(y.size, [&](Count first, Count rows) {
      return widened(vector_of(x), first, rows).dot(widened(vector_of(y), first, rows));
    });
    store_partial_sum(sum, parts);
    return 1;
  }

  void run(const ScalarProgram& program, double* cells, const double* parts) override {
    std::array<double, ScalarProgram::most_instructions> values;  // each is set before it is read
    for (int k = 0; k < program.sum_count; ++k) {
      const auto [instruction, count] = program.sums[k];
      values[instruction] = std::accumulate(parts, parts + count, 0.0);
      parts += most_partial_sums;
    }
    for (int i = 0; i < program.size; ++i) {
      const ScalarInstruction instruction = program.instructions[i];
      if (instruction.op != ScalarOp::sum) values[i] = program.execute(instruction, values.data(), cells);
    }
  }

  void scale(View<const T> factors, View<const T> x, View<T> y) override {
    vector_of(y) = vector_of(factors).cwiseProduct(vector_of(x));
  }

  void divide(Block<T> x, View<const T> divisors) override {
    for (Count i = 0; i < x.rows; ++i) {
      const T divisor = divisors.data[i];
      for (T& element : std::span(x.data + i * x.width, x.width)) element = divisor == 0 ? 0 : element / divisor;
    }
  }

  void keep_largest(Block<const T> x, View<T> y) override {
    for (Count i = 0; i < x.rows; ++i) {
      for (int j = 0; j < x.width; ++j) {
        y.data[i] = std::max(real_part(y.data[i]), magnitude(x.data[(i * x.width) + j]));
      }
    }
  }

  Diagonalization<Wide<T>> jacobi(std::vector<Wide<T>> a, int n, double tolerance, int most_sweeps) override {
    return cpu::jacobi(std::move(a), n, tolerance, most_sweeps);
  }

 private:
  /// Some rows of a matrix, in the type of the sums.
  static auto widened(const auto& matrix, Count first, Count rows) {
    return matrix.middleRows(first, rows).template cast<Standard<Sum>>();
  }

  /// W += weight V C. `finish(tile, first)` sees each tile before it is rounded.
  static void update(Columns<const T> v, Projection<T> projection, Sum weight, Block<T> w, const auto& finish) {
    const auto update_rows = [&](Range range) {
      Tile tile;
      for_each_tile(range, [&](Count first, Count rows) {
        tile = widened(matrix_of(w), first, rows);
        // A column at a time: Eigen's general product reads so many at once that the prefetcher loses track.
        for (int i = 0; i < v.count; ++i) {
          for (int j = 0; j < w.width; ++j) {
            add_multiple(weight * projection.c(i, j), as_standard(&v.at(first, i)), &tile(0, j), rows);
          }
        }
        finish(tile, first);
        matrix_of(w).middleRows(first, rows) = tile.template cast<Standard<T>>();
      });
    };
    parallel_ranges(w.rows, update_rows, basis_task_rows);
  }
};

}  // namespace

template <Scalar T>
std::unique_ptr<DenseKernels<T>> make_dense_kernels() {
  return std::make_unique<CpuDenseKernels<T>>();
}

DSPMV_INSTANTIATE(make_dense_kernels);

}  // namespace dspmv::cpu
