#include "problems/stored_matrix.hpp"

#include "dist/vector/norms.hpp"
#include "problems/rescaling.hpp"

namespace dspmv {

template <Scalar T>
StoredMatrix<T>::StoredMatrix(DistributedCsr<T> a, Lifetime lifetime, std::optional<double> largest)
    : LinearMap<T>(a.rows(), a.cols()),
      csr_(std::move(a)),
      lifetime_(lifetime),
      entries_(csr_.context->comm.sum(csr_.local.entries())),
      largest_(largest ? *largest : dspmv::largest_magnitude<T>(*csr_.context, csr_.local.values.view())) {}

template <Scalar T>
DistributedCsr<T> StoredMatrix<T>::share_rows() {
  collectively(csr_.context->comm, [&] {
    Device& device = csr_.device();
    DeviceCsr<T>& rows = csr_.local;
    if (device.can_spill() && rows.values.is_exclusive() &&
        must_spill(device.room() + rows.bytes(), rows.bytes(), Lifetime::kept, !csr_.map().ghosts().empty())) {
      rows = device.spilling_if(true, [&] { return rows.share().exclusive(); });
    }
  });
  return csr_.share();
}

template <Scalar T>
DistributedCsr<T> StoredMatrix<T>::take_rows() {
  return lifetime_ == Lifetime::kept ? share_rows() : std::move(csr_);
}

template <Scalar T>
const std::shared_ptr<Operator<T>>& StoredMatrix<T>::product(Orientation orientation) {
  if (!is_complex<T> && orientation == Orientation::adjoint) orientation = Orientation::transposed;
  std::shared_ptr<Operator<T>>& built = products_.at(static_cast<std::size_t>(orientation));
  // The plain one is built last, so it may use up the rows.
  if (!built) {
    built = std::make_shared<Matrix<T>>(orientation == Orientation::plain ? take_rows() : share_rows(), orientation);
  }
  return built;
}

template <Scalar T>
std::shared_ptr<Operator<T>> StoredMatrix<T>::compact_product() {
  const auto convert = [&device = csr_.device()](DeviceCsr<T> block, Orientation /*plain*/) {
    return make_compact_matrix(device, std::move(block));
  };
  return std::make_shared<Matrix<T>>(take_rows(), Orientation::plain, convert);
}

template <Scalar T>
NormalizedMap<T> StoredMatrix<T>::normalized(const Normalization& needs) {
  const Context& context = *csr_.context;
  NormalizedMap<T> a{exponent_for(std::max(largest_, needs.least_norm)), nullptr};
  const double factor = std::ldexp(1.0, -a.exponent);
  if (needs.needs_frobenius) {
    a.frobenius =
        std::sqrt(context.comm.sum(context.device->kernels<T>().sum_of_squares(csr_.local.values.view(), factor)));
  }
  const auto build_from = [&](StoredMatrix& source, int exponent) {
    if (needs.needs_adjoint) {
      a.adjoint = std::make_unique<ScaledOperator<T>>(source.product(Orientation::adjoint), exponent);
    }
    a.plain = std::make_unique<ScaledOperator<T>>(
        needs.has_few_products ? source.compact_product() : source.product(Orientation::plain), exponent);
    return std::move(a);
  };
  if (!is_extreme<T>(a.exponent)) return build_from(*this, a.exponent);
  StoredMatrix scaled(divided_by_power_of_two(take_rows(), a.exponent), Lifetime::consumed);
  return build_from(scaled, 0);
}

DSPMV_INSTANTIATE_CLASS(StoredMatrix);

}  // namespace dspmv
