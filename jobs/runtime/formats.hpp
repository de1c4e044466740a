#pragma once

// The formats that --format names: our own, and cuSPARSE's.

#include "device/baselines/baselines.hpp"
#include "dist/matrix/matrix.hpp"
#include "jobs/runtime/run.hpp"

namespace dspmv {

template <Scalar T>
BlockConverter<T> converter_named(const Context& context, std::string_view format) {
  const auto* own = std::ranges::find(format_names, format);
  if (own == format_names.end()) return baselines::converter_for<T>(context, baselines::Spmv::cusparse);
  return converter_to<T>(*context.device, static_cast<Format>(own - format_names.begin()));
}

/// The one that was asked for, or else the one that was chosen.
template <Scalar T>
std::string format_used(std::string_view asked, const Matrix<T>& a) {
  return asked == name_of(Format::automatic) ? a.format() : std::string(asked);
}

/// Of the rows of a matrix that is multiplied with vectors. The panels of a transpose are built one after another,
/// beside them.
inline Lifetime lifetime_for_products(const Run& run) {
  return run.orientation() == Orientation::plain ? Lifetime::consumed : Lifetime::kept;
}

/// Collective. For products with so many vectors.
template <Scalar T>
Matrix<T> build_matrix(const Run& run, DistributedCsr<T> rows, const BlockConverter<T>& convert, int width) {
  run.context().synchronize();
  run.clock.enter(Phase::setup);
  Matrix<T> a(std::move(rows), run.orientation(), convert);
  a.reserve(width);
  run.context().synchronize();
  return a;
}

}  // namespace dspmv
