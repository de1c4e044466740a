#include "core/error.hpp"
#include "device/buffer.hpp"
#include "device/cuda/dense.hpp"
#include "device/cuda/libraries.hpp"

namespace dspmv::cuda {
namespace {

void check_cusolver(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw failure("cuSOLVER failed with status {}", static_cast<int>(status));
}

template <typename Handle, auto destroy>
Owned<Handle, destroy> make(cusolverStatus_t (*create)(Handle*)) {
  Handle handle = nullptr;
  check_cusolver(create(&handle));
  return Owned<Handle, destroy>(handle);
}

template <WideScalar V>
struct Solver {
  using Number = double;
  static constexpr auto measure_workspace = cusolverDnDsyevj_bufferSize;
  static constexpr auto solve = cusolverDnDsyevj;
};

template <>
struct Solver<Complex<double>> {
  using Number = cuDoubleComplex;
  static constexpr auto measure_workspace = cusolverDnZheevj_bufferSize;
  static constexpr auto solve = cusolverDnZheevj;
};

}  // namespace

template <WideScalar V>
Diagonalization<V> jacobi(Queue queue, std::vector<V> a, int n, double tolerance, int most_sweeps) {
  using Number = Solver<V>::Number;
  const auto handle = make<cusolverDnHandle_t, cusolverDnDestroy>(cusolverDnCreate);
  const auto settings = make<syevjInfo_t, cusolverDnDestroySyevjInfo>(cusolverDnCreateSyevjInfo);
  check_cusolver(cusolverDnSetStream(handle.get(), queue.stream));
  check_cusolver(cusolverDnXsyevjSetTolerance(settings.get(), tolerance));
  check_cusolver(cusolverDnXsyevjSetMaxSweeps(settings.get(), most_sweeps));

  Buffer<V> matrix(queue.device, a);
  Buffer<double> values(queue.device, n);
  Buffer<int> outcome(queue.device, 1);
  const auto call = [&](auto function, auto... rest) {
    check_cusolver(function(handle.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                            reinterpret_cast<Number*>(matrix.data()), n, values.data(), rest..., settings.get()));
  };
  int workspace_size = 0;
  call(Solver<V>::measure_workspace, &workspace_size);
  Buffer<Number> workspace(queue.device, workspace_size);
  call(Solver<V>::solve, workspace.data(), workspace_size, outcome.data());

  queue.device.transfer(a.data(), matrix.data(), matrix.bytes());
  Diagonalization<V> result{.values = download(queue.device, values.view()),
                            .vectors = std::move(a),
                            .is_converged = download_one(queue.device, outcome.data()) == 0};
  check_cusolver(cusolverDnXsyevjGetSweeps(handle.get(), settings.get(), &result.sweeps));
  return result;
}

DSPMV_INSTANTIATE_WIDE(jacobi);

}  // namespace dspmv::cuda
