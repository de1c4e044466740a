#pragma once

#include <numbers>
#include <vector>

#include "core/random.hpp"
#include "device/block.hpp"
#include "device/projection.hpp"
#include "device/scalar_program.hpp"

namespace dspmv {

/// Of vectors of T.
template <Scalar T>
using Projection = BasicProjection<Accumulator<T>>;

/// The eigenpairs of a dense matrix, on the host and in no order.
template <WideScalar V>
struct Diagonalization {
  std::vector<double> values;
  std::vector<V> vectors;  ///< One after another.
  int sweeps = 0;
  bool is_converged = false;
};

/// A number that the host knows, or that lies in device memory.
template <WideScalar Number>
struct Coefficient {
  Coefficient(Number known) : constant(known) {}  // NOLINT(google-explicit-constructor): it is that number
  explicit Coefficient(const Number* address) : on_device(address) {}

  /// For a back end alone.
  [[nodiscard]] DSPMV_PORTABLE Number value() const { return on_device != nullptr ? *on_device : constant; }

  Number constant = 0;
  const Number* on_device = nullptr;
};

/// Each part has a place of its own.
template <>
struct Coefficient<Complex<double>> {
  template <std::convertible_to<Complex<double>> Known>
  Coefficient(Known known)  // NOLINT(google-explicit-constructor): as above
      : re(Complex<double>(known).re), im(Complex<double>(known).im) {}
  Coefficient(Coefficient<double> real, Coefficient<double> imaginary) : re(real), im(imaginary) {}

  [[nodiscard]] DSPMV_PORTABLE Complex<double> value() const { return {re.value(), im.value()}; }

  Coefficient<double> re;
  Coefficient<double> im;
};

/// Uniform in [-1, 1), or in a square of the complex plane. The mean of its squared magnitude is 1/3 in either field,
/// so estimates from products with random vectors need not tell them apart.
template <Scalar T>
DSPMV_PORTABLE T random_element(Random random) {
  const double first = random.signed_uniform();
  if constexpr (is_complex<T>) {
    return static_cast<T>(Complex<double>(first, random.signed_uniform()) * (std::numbers::sqrt2 / 2));
  } else {
    return static_cast<T>(first);
  }
}

/// The most that one of the kernels below holds while it runs.
inline constexpr Count dense_workspace_bytes = Count{32} << 20U;

/// What solvers do with vectors. Only `jacobi` waits. Sums are made in Accumulator<T>, and in a fixed order. A Block
/// may have any width, and is fastest at 1 and at block_width.
template <Scalar T>
class DenseKernels {
 public:
  using Sum = Accumulator<T>;

  virtual ~DenseKernels() = default;

  /// x[i] is a random_element, and depends on `random` and first + i alone.
  virtual void randomize(View<T> x, Random random, Index first) = 0;

  virtual void interleave(Columns<const T> v, Block<T> w) = 0;

  /// This rank's part of `projection.sums()`, which is [V W]^H times the `image` of W. That is M W in the inner product
  /// of M, and else W.
  virtual void project(Columns<const T> v, Block<const T> w, Block<const T> image, Projection<T> projection) = 0;

  /// W += weight V C
  virtual void add_combination(Columns<const T> v, Projection<T> projection, Sum weight, Block<T> w) = 0;

  /// Finds R from the sums, and sets W = (W - V C) / R. It goes to `copy` too, unless that has no columns.
  virtual void orthonormalize(Columns<const T> v, Projection<T> projection, Block<T> w, Columns<T> copy) = 0;

  /// The first `kept` columns become V S. S is stored column by column.
  virtual void rotate(Columns<T> v, View<const T> s, int kept) = 0;

  /// y = a x + b y. Unless `squares` is null, it gets partial sums of |y|^2. Returns how many.
  virtual int axpby(Coefficient<Sum> a, View<const T> x, Coefficient<Sum> b, View<T> y, double* squares) = 0;

  /// Leaves partial sums of x^H y in `parts`, and returns how many. Any imaginary parts begin at most_partial_sums.
  virtual int dot(View<const T> x, View<const T> y, double* parts) = 0;

  /// Interprets a program, whose loads and stores go to `cells`, and whose sums are of `parts`.
  virtual void run(const ScalarProgram& program, double* cells, const double* parts) = 0;

  /// y[i] = factors[i] x[i]; y may be x.
  virtual void scale(View<const T> factors, View<const T> x, View<T> y) = 0;

  /// Divides each row of X by its divisor, or clears it if that is 0.
  virtual void divide(Block<T> x, View<const T> divisors) = 0;

  /// y[i], which is real in value, becomes the largest of itself and the magnitudes in row i of X.
  virtual void keep_largest(Block<const T> x, View<T> y) = 0;

  /// Jacobi's method, in double precision, for a Hermitian matrix of n rows, stored column by column. It has
  /// converged when the Frobenius norm off the diagonal is `tolerance` of the whole.
  [[nodiscard]] virtual Diagonalization<Wide<T>> jacobi(std::vector<Wide<T>> a, int n, double tolerance,
                                                        int most_sweeps) = 0;
};

/// For a back end: stores a partial sum of `dot`.
template <WideScalar Sum>
DSPMV_PORTABLE void store_partial_sum(Sum sum, double* place) {
  *place = real_part(sum);
  if constexpr (is_complex<Sum>) place[most_partial_sums] = sum.im;
}

/// What is left of a squared norm after this much cancellation is rounding error.
template <Scalar T>
inline constexpr double gram_noise = by_precision<T>(1e-6, 1e-14);

}  // namespace dspmv
