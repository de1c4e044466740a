#include "device/baselines/libraries.hpp"
#include "device/csr/transpose.hpp"

namespace dspmv::baselines {
namespace {

Library library_of(Spmv baseline) {
  if (baseline == Spmv::eigen) return Library::eigen;
  return baseline < Spmv::eigen ? Library::cusparse : Library::viennacl;
}

}  // namespace

bool can_run(Library library, const Context& context) {
  if (library == Library::viennacl) return DSPMV_HAS_VIENNACL && context.backend == Backend::opencl;
  return context.backend == (library == Library::cusparse ? Backend::cuda : Backend::cpu);
}

template <Scalar T>
BlockConverter<T> converter_for(const Context& context, Spmv baseline, Transposition transposition) {
  return [=, &context](DeviceCsr<T> a, Orientation orientation) -> std::unique_ptr<LocalMatrix<T>> {
    Device& device = *context.device;
    const Library library = library_of(baseline);
    if (!can_run(library, context)) {
      throw bad_input("--format {} needs a GPU with CUDA, and this run has --backend {}; use --format auto",
                      name_of(baseline), name_of(context.backend));
    }
    // cuSPARSE takes no matrix without entries, which a rank may well have.
    if (a.entries() == 0) return make_local_matrix(device, std::move(a), Format::csr, orientation);
    if (orientation != Orientation::plain && transposition == Transposition::copy) {
      if (orientation == Orientation::adjoint) a = conjugated(device, std::move(a));
      a = transpose_block(device, std::move(a));
      orientation = Orientation::plain;
    }
    if constexpr (DSPMV_HAS_CUSPARSE) {
      if (library == Library::cusparse) return make_cusparse(device, std::move(a).exclusive(), baseline, orientation);
    }
    if constexpr (DSPMV_HAS_VIENNACL && RealScalar<T>) {
      if (library == Library::viennacl) return make_viennacl(device, a, baseline);
    }
    if (library != Library::eigen) throw bad_input("ViennaCL takes no complex matrix");
    return make_eigen(device, std::move(a));
  };
}

template <Scalar T>
Product<T> prepare_product(const Context& context, const DeviceCsr<T>& a, const DeviceCsr<T>& b) {
  if constexpr (DSPMV_HAS_CUSPARSE) {
    if (can_run(Library::cusparse, context)) return make_cusparse_product(*context.device, a, b);
  }
  throw bad_input("cuSPARSE needs a GPU");
}

DSPMV_INSTANTIATE(converter_for);
DSPMV_INSTANTIATE(prepare_product);

}  // namespace dspmv::baselines
