#include "solvers/krylov/filter.hpp"

namespace dspmv {

Filter::Filter(Which which, int degree, double top, double far, double growth)
    : which_(which), degree_(degree), top_(top), far_(far) {
  if (degree == 1) return;
  const double top_in_radii = std::cosh(growth / degree);
  radius_ = which == Which::magnitude ? top / top_in_radii : (top - far) / (1 + top_in_radii);
  center_ = which == Which::magnitude ? 0 : far + radius_;
}

double Filter::growth_per_degree(Which which, double cut, double top, double far) {
  const double radius = which == Which::magnitude ? cut : (cut - far) / 2;
  return radius <= 0 || top <= cut ? INFINITY : std::acosh(1 + (top - cut) / radius);
}

int Filter::degree_for(Which which, double cut, double top, double far) {
  constexpr double highest = 1001;  // rounding errors grow with the degree
  return static_cast<int>(std::min(highest, gentle_growth / growth_per_degree(which, cut, top, far))) | 1;
}

Filter Filter::weakened() const {
  if (degree_ == 1) return *this;
  const double growth = std::max(gentle_growth, std::acosh(image(top_)));
  return {which_, (static_cast<int>(std::lround(degree_ * gentle_growth / growth)) / 2) | 1, top_, far_};
}

double Filter::image(double level) const {
  return degree_ == 1 ? level : std::cosh(degree_ * std::acosh(std::max(1.0, (level - center_) / radius_)));
}

double Filter::preimage(double image) const {
  return degree_ == 1 ? image : center_ + radius_ * std::cosh(std::acosh(std::max(1.0, image)) / degree_);
}

/// A component along another eigenvector adds at least image - 1 to the one residual, for at most the width of the
/// spectrum to the other; along one that is not damped, the slope of p makes the ratio better still.
double Filter::residual_scale(double image) const {
  return degree_ == 1 ? 1 : (preimage(image) - center_ + radius_) / (image - 1);
}

/// The other's part along damped eigenvectors does not enjoy the slope of p.
double Filter::cost_of_blending(double image, double other, double residual_of_other) const {
  const double damped_part = degree_ == 1 ? 0 : residual_of_other / (other - 1);
  return preimage(image) - preimage(other) + (image - other) * damped_part * residual_scale(image);
}

}  // namespace dspmv
