#pragma once

#include <memory>
#include <mutex>

#include <nccl.h>

#include "core/comm.hpp"
#include "device/cuda/runtime.hpp"
#include "device/cuda/shared_library.hpp"

namespace dspmv::cuda {

inline SharedLibrary nccl_library("nccl", NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH);

// NOLINTBEGIN(readability-identifier-naming)
DSPMV_IMPORT(nccl_library, ncclAllGather);
DSPMV_IMPORT(nccl_library, ncclAllReduce);
DSPMV_IMPORT(nccl_library, ncclCommAbort);
DSPMV_IMPORT(nccl_library, ncclCommDestroy);
DSPMV_IMPORT(nccl_library, ncclCommGetAsyncError);
DSPMV_IMPORT(nccl_library, ncclCommInitRank);
DSPMV_IMPORT(nccl_library, ncclGetErrorString);
DSPMV_IMPORT(nccl_library, ncclGetLastError);
DSPMV_IMPORT(nccl_library, ncclGetUniqueId);
DSPMV_IMPORT(nccl_library, ncclGetVersion);
DSPMV_IMPORT(nccl_library, ncclGroupEnd);
DSPMV_IMPORT(nccl_library, ncclGroupStart);
DSPMV_IMPORT(nccl_library, ncclRecv);
DSPMV_IMPORT(nccl_library, ncclSend);
// NOLINTEND(readability-identifier-naming)

/// Throws a failure that says what was being done.
void check_nccl(ncclResult_t status, const char* doing);

/// An NCCL communicator, and the stream on which it works.
struct NcclConnection {
  NcclConnection() = default;
  NcclConnection(const NcclConnection&) = delete;
  NcclConnection& operator=(const NcclConnection&) = delete;
  ~NcclConnection();

  /// Throws if one of NCCL's own threads has met an error. Any thread may call it.
  void require_health() const;

  /// Ends the kernels that wait for other ranks. It may not return while a recorded exchange exists.
  void abort();

  std::mutex in_use;  ///< Keeps `abort` from freeing the communicator under a call.
  ncclComm_t nccl = nullptr;
  Stream stream = make_stream(Priority::urgent);  // so that a halo need not wait for the product that hides it
  Owned<double*, cudaFree> trial;
  bool is_sound = false;
};

/// Collective. Connects the ranks' GPUs and tries an exchange and a sum, or throws a SharedError. Each rank has opened
/// its GPU.
std::shared_ptr<NcclConnection> connect_nccl(const Comm& comm, double patience);

}  // namespace dspmv::cuda
