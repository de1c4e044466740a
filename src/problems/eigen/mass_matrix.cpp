#include "problems/eigen/mass_matrix.hpp"

#include "dist/matrix/symmetry.hpp"
#include "dist/vector/norms.hpp"
#include "problems/matrix_survey.hpp"

namespace dspmv {
namespace {

template <Scalar T>
Vector<T> roots_of(const DistributedCsr<T>& like, const std::vector<double>& squares) {
  std::vector<T> roots(squares.size());
  std::ranges::transform(squares, roots.begin(), [](double square) { return static_cast<T>(std::sqrt(square)); });
  return {*like.context, like.rows(), roots};
}

}  // namespace

template <Scalar T>
MassMatrix<T>::MassMatrix(StoredMatrix<T>& m) : stored_(m) {
  const Comm& comm = m.rows().comm();
  if (const std::optional<Asymmetry> worst = find_asymmetry(csr(), false)) {
    throw SharedError(bad_input("as a mass, {}", describe_asymmetry(*worst)));
  }
  const int even = std::min(m.exponent() + (m.exponent() & 1), std::numeric_limits<double>::max_exponent - 2);
  scaled_ = m.normalized({.least_norm = std::ldexp(1.0, even)});
  longest_row_ = max_norm(row_lengths_of(csr(), exponent()));

  const std::vector<T> elements = diagonal_of(csr()).local_part();
  const std::vector<double> couplings = couplings_of(csr());
  collectively(comm, [&] {
    for (Index i = 0; i < std::ssize(elements); ++i) {
      const double mass = real_part(elements[i]);
      if (mass < 0 || (mass == 0 && couplings[i] > 0)) {
        throw bad_input(
            "the mass matrix must be positive semidefinite, but row {}, counted from 0, has {} on its diagonal{}",
            m.rows().file_index(i), mass, mass == 0 ? " and other entries beside it" : "");
      }
      diagonal_.push_back(std::ldexp(mass, -exponent()));
    }
  });
  const auto count_positive = [&](const std::vector<double>& numbers) {
    return comm.sum<Count>(std::ranges::count_if(numbers, [](double number) { return number > 0; }));
  };
  rows_with_mass_ = count_positive(diagonal_);
  is_diagonal_ = count_positive(couplings) == 0;
  if (!is_diagonal_ && shows_negative_mass(product(), roots_of(csr(), diagonal_))) {
    throw SharedError(bad_input("the mass matrix must be positive semidefinite, but has a negative eigenvalue"));
  }
}

template <Scalar T>
std::unique_ptr<MassPower<T>> MassMatrix<T>::power(double power) const {
  if (rows_with_mass_ < stored_.rows().total()) {
    throw SharedError(
        bad_input("some unknowns have no mass, and products alone cannot invert such a mass matrix; "
                  "search near a point, with shift-invert"));
  }
  return std::make_unique<MassPower<T>>(is_diagonal_ ? nullptr : &product(), roots_of(csr(), diagonal_), power);
}

DSPMV_INSTANTIATE_CLASS(MassMatrix);

}  // namespace dspmv
