#pragma once

#include "device/multigrid/aggregation_steps.hpp"
#include "device/multigrid/scaling_steps.hpp"
#include "device/multigrid/transfer_steps.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
MultigridKernels<T> multigrid_kernels_on(Executor executor) {
  return {std::make_unique<AggregationSteps<T, Executor>>(executor),
          std::make_unique<TransferSteps<T, Executor>>(executor),
          std::make_unique<ScalingSteps<T, Executor>>(executor)};
}

}  // namespace dspmv
