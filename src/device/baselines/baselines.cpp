#include "device/baselines/libraries.hpp"
#include "device/csr/transpose.hpp"

namespace dspmv::baselines {

template <Scalar T>
BlockConverter<T> converter_for(const Context& context, Spmv baseline, Transposition transposition) {
  return [=, &context](DeviceCsr<T> a, Orientation orientation) -> std::unique_ptr<LocalMatrix<T>> {
    Device& device = *context.device;
    if ((baseline == Spmv::eigen) == (context.backend == Backend::cuda)) {
      if (baseline == Spmv::eigen) throw bad_input("Eigen runs on a CPU");
      throw bad_input("--format {} needs a GPU, and this run is on the CPU; use --format auto", name_of(baseline));
    }
    // cuSPARSE takes no matrix without entries, which a rank may well have.
    if (a.entries() == 0) return make_local_matrix(device, std::move(a), Format::csr, orientation);
    if (orientation != Orientation::plain && transposition == Transposition::copy) {
      if (orientation == Orientation::adjoint) a = conjugated(device, std::move(a));
      a = transpose_block(device, std::move(a));
      orientation = Orientation::plain;
    }
    if constexpr (DSPMV_HAS_CUSPARSE) {
      if (baseline != Spmv::eigen) return make_cusparse(device, std::move(a).exclusive(), baseline, orientation);
    }
    return make_eigen(device, std::move(a));
  };
}

template <Scalar T>
Product<T> prepare_product(const Context& context, const DeviceCsr<T>& a, const DeviceCsr<T>& b) {
  if constexpr (DSPMV_HAS_CUSPARSE) {
    if (context.backend == Backend::cuda) return make_cusparse_product(*context.device, a, b);
  }
  throw bad_input("cuSPARSE needs a GPU");
}

DSPMV_INSTANTIATE(converter_for);
DSPMV_INSTANTIATE(prepare_product);

}  // namespace dspmv::baselines
