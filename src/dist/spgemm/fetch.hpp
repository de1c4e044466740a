#pragma once

#include <span>
#include <vector>

#include "device/buffer.hpp"
#include "device/context.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {

/// Rows on their way to a kernel. The pattern is on the host, since its columns have yet to get local numbers.
template <Scalar T>
struct StagedRows {
  std::vector<Count> starts;
  std::vector<Index> columns;
  Buffer<T> values;
  Count received = 0;  ///< The entries that came from other ranks.
};

template <Scalar T>
StagedRows<T> stage_rows(Device& device, const GlobalCsr& rows);

/// Collective. The rows `needed` of `b`, which ascend. Those of other ranks come by the context's transport, in
/// rounds that hold at most `staging_bytes` on the device. That is the same on all ranks.
template <Scalar T>
StagedRows<T> fetch_rows(const Context& context, const DistributedRows& b, std::span<const Index> needed,
                         Count staging_bytes);

}  // namespace dspmv
