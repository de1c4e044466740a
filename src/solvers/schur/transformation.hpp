#pragma once

#include "solvers/eigen/spectrum.hpp"
#include "solvers/schur/residual_polynomial.hpp"

namespace dspmv {

/// How the eigenvalues of an operator, the images, stand for those of a pencil. With a pole, the operator is
/// (A - pole M)^-1 M, and else M^-1 A.
template <Scalar T>
struct Transformation {
  using Number = std::complex<double>;

  SpectrumOptions wanted;
  bool is_inverted = false;
  Number pole = 0;
  double stiffness = 0;  ///< Of the softest rows. Rounding in the factors moves values by a part of it.
  double norm = 0;       ///< Of the operator. It is a lower bound, which rises as a run goes on.

  [[nodiscard]] Number value_of(Number image) const {
    if (!is_inverted) return image;
    return image == 0.0 ? Number(std::numeric_limits<double>::max()) : pole + (1.0 / image);
  }

  [[nodiscard]] double level(Number image) const { return wanted.level(value_of(image)); }

  /// How far the image moves if the value moves by 1.
  [[nodiscard]] double stretch(Number image) const { return is_inverted ? std::norm(image) : 1; }

  /// For the residual of a Schur vector. It is near the rounding, since a condition number will multiply it.
  [[nodiscard]] double goal(Number image) const {
    constexpr auto share = by_precision<T>(1e-6, 1e-13);
    if (!is_inverted) return std::max(share, 1e-3 * wanted.tolerance.value_or(0)) * norm;
    const double size = std::abs(image);
    const double rounding = std::numeric_limits<double>::epsilon() * stiffness * size;
    return std::max(size * std::clamp(rounding, share, 1e-3), epsilon * epsilon * norm);
  }

  /// Values that are nearer than this count as equal.
  [[nodiscard]] double tie(Number image) const {
    return by_precision<T>(10, 100) * goal(image) / std::max(stretch(image), std::numeric_limits<double>::min());
  }

  /// Of the images that are better than this one, and do not tie with it, if there can be any.
  [[nodiscard]] std::optional<Border> border_beyond(Number image) const {
    const double bar = level(image) + tie(image);
    if (!is_inverted) return wanted.which == Which::magnitude ? Border{0, bar} : Border{level_of(bar, wanted.which)};
    if (bar >= 0) return std::nullopt;
    const Number offset = wanted.near.value_or(0) - pole;
    const double power = std::norm(offset) - (bar * bar);
    return Border{std::conj(offset) / power, std::abs(bar / power)};
  }

  /// That of the adjoint pencil, whose eigenvectors are the left ones.
  [[nodiscard]] Transformation adjoint() const {
    Transformation other = *this;
    other.pole = std::conj(pole);
    if (wanted.near) other.wanted.near = std::conj(*wanted.near);
    return other;
  }

  void list_fields(auto& visit) { visit("pole", pole, "norm", norm); }

 private:
  static constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
};

}  // namespace dspmv
