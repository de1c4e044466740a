#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace dspmv {

inline constexpr Count default_most_iterations = 1'000'000;

/// The stages of a search, and then the other methods. Checkpoints store the numbers, so a new one goes last.
enum class Activity : std::uint8_t {
  survey,
  gather,
  probe,
  lsqr,
  power,
  jacobi,
  cg,
  minres,
  gmres,
  bicgstab,
  direct,
  dense,
  lobpcg,
  schur,
  inertia,
  adjoint
};

constexpr std::string_view name_of(Activity activity) {
  // clang-format off
  switch (activity) {
    case Activity::survey:   return "survey";
    case Activity::gather:   return "gather";
    case Activity::probe:    return "probe";
    case Activity::lsqr:     return "lsqr";
    case Activity::power:    return "power";
    case Activity::jacobi:   return "jacobi";
    case Activity::cg:       return "cg";
    case Activity::minres:   return "minres";
    case Activity::gmres:    return "gmres";
    case Activity::bicgstab: return "bicgstab";
    case Activity::direct:   return "direct";
    case Activity::dense:    return "dense";
    case Activity::lobpcg:   return "lobpcg";
    case Activity::schur:    return "schur";
    case Activity::inertia:  return "inertia";
    case Activity::adjoint:  return "adjoint";
  }
  // clang-format on
  return "unknown";
}

/// Where a solver stands.
struct Progress {
  Activity activity{};
  Count iterations = 0;
  int converged = 0;    ///< Values, if it seeks any.
  double residual = 0;  ///< The estimate that it is driving down, relative as its tolerance is.

  void list_fields(auto& visit) {
    visit("activity", activity, "iterations", iterations, "converged", converged, "residual", residual);
  }
};

/// Called on every rank whenever the host has looked at the device's scalars.
using Observer = std::function<void(const Progress&)>;

/// At most about a thousand points of a run, however long: the last one, and others evenly spread.
class History {
 public:
  void add(const Progress& progress) {
    constexpr std::size_t most = 1000;
    if (seen_ > 0 && (seen_ - 1) % stride_ != 0) points_.pop_back();
    if (points_.size() == most) {
      for (std::size_t i = 0; i < most / 2; ++i) points_[i] = points_[2 * i];
      points_.resize(most / 2);
      stride_ *= 2;
    }
    points_.push_back(progress);
    ++seen_;
  }

  /// For a run that followed so many iterations of another method.
  void postpone(Count iterations) {
    for (Progress& point : points_) point.iterations += iterations;
  }

  [[nodiscard]] const std::vector<Progress>& points() const { return points_; }

  void list_fields(auto& visit) {
    Count size = std::ssize(points_);
    visit("size", size, "seen", seen_, "stride", stride_);
    points_.resize(size);
    for (Progress& point : points_) visit(point);
  }

 private:
  std::vector<Progress> points_;
  Count seen_ = 0;
  Count stride_ = 1;
};

}  // namespace dspmv
