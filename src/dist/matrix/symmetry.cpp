#include "dist/matrix/symmetry.hpp"

#include <cmath>
#include <tuple>

namespace dspmv {
namespace {

/// The largest, named by its place below the diagonal. Of equal ones it is the first, on any number of ranks.
Entry<double> worst_of(std::vector<Entry<double>> differences) {
  for (Entry<double>& entry : differences) {
    if (entry.row < entry.col) std::swap(entry.row, entry.col);
  }
  const auto order = [](const Entry<double>& entry) { return std::tuple(-entry.value, entry.row, entry.col); };
  return differences.empty() ? Entry<double>() : std::ranges::min(differences, {}, order);
}

/// Between a matrix whose columns are spread as its rows are, and its transpose or adjoint.
template <Scalar T>
Entry<double> largest_asymmetry(const DistributedCsr<T>& a, Orientation orientation, bool ignores_diagonal) {
  const Comm& comm = a.context->comm;
  Device& device = a.device();
  CsrStatistics<T>& statistics = a.kernels().statistics();
  const DeviceColumnMap map = collectively(comm, [&] { return DeviceColumnMap(device, a.map()); });
  std::vector<double> roots =
      collectively(comm, [&] { return statistics.row_maxima(placed(a, map), ignores_diagonal); });
  const double largest = comm.max(roots.empty() ? 0 : std::ranges::max(roots));
  for (double& root : roots) root = std::sqrt(root);
  std::vector<double> by_column = look_up<double>(comm, a.rows().partition(), roots, a.map().ghosts());
  const DistributedCsr<T> image = oriented_csr(a, orientation);

  return worst_of(comm.all_gather(collectively(comm, [&] {
    const Index ghosts_below = a.map().owned_locally().begin;
    by_column.insert(by_column.begin() + ghosts_below, roots.begin(), roots.end());
    const Buffer<double> on_device(device, by_column);
    const DeviceColumnMap image_map(device, image.map());
    // Inverses and long sums leave more than rounding in their light rows, which is harmless up to a point.
    constexpr double harmless = 1e-10;
    const AsymmetryLimits limits{on_device.data() + ghosts_below, on_device.data(),
                                 std::max(symmetry_tolerance<T>, harmless), symmetry_tolerance<T> * largest,
                                 ignores_diagonal};
    return worst_of(statistics.asymmetries(placed(a, map), placed(image, image_map), limits));
  })));
}

}  // namespace

template <Scalar T>
bool equals_its_adjoint(const DistributedCsr<T>& a) {
  const Comm& comm = a.context->comm;
  return 0 == comm.sum(collectively(comm, [&] {
    return a.kernels().statistics().asymmetry_hash(placed(a, DeviceColumnMap(a.device(), a.map())));
  }));
}

template <Scalar T>
std::optional<Asymmetry> find_asymmetry(const DistributedCsr<T>& a, bool ignores_diagonal) {
  if (equals_its_adjoint(a)) return std::nullopt;
  const bool is_aligned = a.cols().partition() == a.rows().partition();
  const DistributedCsr<T> aligned = is_aligned ? a.share() : with_columns_in(a.share(), a.rows());
  const Entry<double> worst = largest_asymmetry(aligned, Orientation::adjoint, ignores_diagonal);
  if (worst.value == 0) return std::nullopt;
  return Asymmetry{worst.row, worst.col, worst.value, scalar_field<T>,
                   is_complex<T> && largest_asymmetry(aligned, Orientation::transposed, ignores_diagonal).value == 0};
}

std::string describe_asymmetry(const Asymmetry& found) {
  if (found.field == Field::real) {
    return fmt::format(
        "the matrix is not symmetric: entries ({0}, {1}) and ({1}, {0}), counted from 0, differ by {2:.3g}", found.row,
        found.col, found.difference);
  }
  const std::string_view verdict =
      found.is_complex_symmetric ? "complex symmetric, but not Hermitian" : "not Hermitian";
  if (found.row == found.col) {
    return fmt::format("the matrix is {0}: entry ({1}, {1}), counted from 0, has an imaginary part of size {2:.3g}",
                       verdict, found.row, found.difference / 2);
  }
  return fmt::format(
      "the matrix is {0}: entry ({1}, {2}) and the conjugate of ({2}, {1}), counted from 0, differ by {3:.3g}", verdict,
      found.row, found.col, found.difference);
}

DSPMV_INSTANTIATE(equals_its_adjoint);
DSPMV_INSTANTIATE(find_asymmetry);

}  // namespace dspmv
