#pragma once

// Each of these is collective, and gives a context its device and its transport on all ranks, or on none.

#include "device/context.hpp"
#include "device/gpu_binding.hpp"

namespace dspmv {

/// Returns why not, if the request lets the run go on without CUDA.
std::optional<std::string> open_with_cuda(Context& context, const DeviceRequest& request, double nccl_patience);

/// Takes the devices that `select_devices` gives for this text.
void open_with_opencl(Context& context, std::string_view text);

/// Takes discrete GPUs, if every rank has one that passes a test product.
bool try_opencl_gpus(Context& context);

/// Collective. The place of this rank's device among those that it sees.
int bind_rank(const Comm& comm, const std::vector<Uuid>& seen);

}  // namespace dspmv
