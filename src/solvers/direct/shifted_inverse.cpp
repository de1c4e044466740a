#include "solvers/direct/shifted_inverse.hpp"

#include "core/standard.hpp"

namespace dspmv {
namespace {

/// The factors are of V. MUMPS counts negative pivots only in a real symmetric matrix, so a complex Hermitian one
/// becomes that: each entry x + i y is the block [x -y; y x], and each eigenvalue is there twice.
template <Scalar T, WideScalar V>
class MumpsShiftedInverse final : public ShiftedInverse<T> {
 public:
  MumpsShiftedInverse(ScaledCsr<T> a, ScaledCsr<T> mass, bool is_hermitian)
      : ShiftedInverse<T>(*a.rows->context, a.rows->rows(), a.rows->rows()),
        factors_(this->context().comm, outline(a, mass), [&] { return fetch(a, mass, is_hermitian); }) {}

  [[nodiscard]] const FactorForecast& forecast() const override { return factors_.forecast(); }
  [[nodiscard]] Count bytes() const override { return factors_.bytes(); }
  [[nodiscard]] std::unique_ptr<Operator<T>> adjoint() override { return std::make_unique<Adjoint>(*this); }
  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override { solve(x, y, epilogue, false); }

 private:
  static constexpr Count side = parts_in<T> / parts_in<V>;  ///< Of the block that an entry becomes.

  class Adjoint final : public Operator<T> {
   public:
    explicit Adjoint(MumpsShiftedInverse& of) : Operator<T>(of.context(), of.range(), of.domain()), of_(of) {}

    [[nodiscard]] bool is_foreign() const override { return true; }
    [[nodiscard]] Count bytes() const override { return of_.bytes(); }
    void reserve(int /*width*/) override {}
    void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override { of_.solve(x, y, epilogue, true); }

   private:
    MumpsShiftedInverse& of_;
  };

  static MatrixOutline outline(ScaledCsr<T> a, ScaledCsr<T> mass) {
    const MatrixOutline of_a = outline_of(*a.rows);
    const MatrixOutline of_mass =
        mass.rows != nullptr ? outline_of(*mass.rows) : MatrixOutline{0, a.rows->local.rows, 1};
    return {side * of_a.rows, side * side * (of_a.local_entries + of_mass.local_entries),
            side * std::max(of_a.longest_row, of_mass.longest_row)};
  }

  /// The entries of A, and then those of M.
  MumpsMatrix<V> fetch(ScaledCsr<T> a, ScaledCsr<T> mass, bool is_hermitian) {
    MumpsMatrix<V> matrix{.order = static_cast<int>(side * this->range().total()),
                          .is_symmetric = is_hermitian,
                          .takes_new_values = true};
    const auto add = [&](Index row, Index column, Wide<T> value) {
      if constexpr (side == 1) {
        matrix.add(row, column, value);
      } else {
        for (const int i : {0, 1}) {
          matrix.add((2 * row) + i, (2 * column) + i, value.re);
          if (row != column) matrix.add((2 * row) + i, (2 * column) + 1 - i, i == 0 ? -value.im : value.im);
        }
      }
    };
    const auto add_all = [&](ScaledCsr<T> source) {
      for_each_nonzero(*source.rows, [&](const Entry<Wide<T>>& entry) {
        add(entry.row, entry.col, map_parts(entry.value, [&](double x) { return std::ldexp(x, -source.exponent); }));
      });
    };
    add_all(a);
    first_of_mass_ = std::ssize(matrix.entries.values);
    if (mass.rows != nullptr) add_all(mass);
    collectively(this->context().comm, [&] {
      const Range own = this->range().owned();
      for (Index row = own.begin; mass.rows == nullptr && row < own.end; ++row) add(row, row, 1);
      values_ = matrix.entries.values;
    });
    return matrix;
  }

  Pivots factorize(std::complex<double> shift) override {
    std::vector<V> values = collectively(this->context().comm, [&] { return values_; });
    for (V& value : std::span(values).subspan(first_of_mass_)) value *= -from_parts<V>(shift.real(), shift.imag());
    factors_.factorize(values);
    const auto [null, negative] = factors_.pivots();
    return {null + (negative % side), negative / side};  // twins with two signs are as good as null
  }

  void solve(Block<const T> x, Block<T> y, Epilogue<T> epilogue, bool is_adjoint) {
    multiply_on_hosts(this->context(), x, y, epilogue, [&](std::vector<Wide<T>> b) {
      const auto conjugate = [&] { std::ranges::transform(b, b.begin(), [](Wide<T> z) { return conj(z); }); };
      if (is_adjoint) conjugate();
      if constexpr (side == 1) {
        b = factors_.solve(std::move(b), 1, is_adjoint);
      } else {
        const std::span parts = parts_of(std::span(b));
        std::ranges::copy(factors_.solve({parts.begin(), parts.end()}, 1), parts.begin());
      }
      if (is_adjoint) conjugate();
      return b;
    });
  }

  std::vector<V> values_;
  Count first_of_mass_ = 0;
  HostFactors<V> factors_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<ShiftedInverse<T>> make_shifted_inverse(ScaledCsr<T> a, ScaledCsr<T> mass, bool is_hermitian) {
  if (is_hermitian) return std::make_unique<MumpsShiftedInverse<T, double>>(a, mass, true);
  return std::make_unique<MumpsShiftedInverse<T, Wide<T>>>(a, mass, false);
}

DSPMV_INSTANTIATE(make_shifted_inverse);

}  // namespace dspmv
