#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <mpi.h>

#include "dspmv/types.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): what a cudaStream_t points to

namespace dspmv {

namespace library {
struct Access;
class SessionState;
}  // namespace library

struct SessionOptions {
  Backend backend = Backend::automatic;
  Link transport = Link::automatic;

  /// This rank's GPU, as cudaSetDevice numbers them. Without it the session's ranks take different ones wherever
  /// they can, whatever is current. So set it if you have chosen a GPU, or if ranks of other communicators share a
  /// node.
  std::optional<int> gpu{};

  /// Takes the OpenCL devices whose platform or name holds this text, in any case. It implies Backend::opencl.
  std::string device{};
};

/// The ranks of a communicator, each with its device. Copies are the same session. One thread at a time may use it.
///
/// Each rank may destroy a session, and what was made from it, whenever it likes. The connections between the ranks
/// last until `close`, until MPI_Finalize, or until the same ranks start another session after this one has gone.
class DSPMV_EXPORT Session {
 public:
  /// Collective, after MPI_Init. It works on a duplicate of `comm`, and may be destroyed after MPI_Finalize.
  explicit Session(MPI_Comm comm, const SessionOptions& options = {});

  /// This rank's GPU, as CUDA numbers them, or none on another back end. Every collective call leaves it the current
  /// one.
  [[nodiscard]] std::optional<int> gpu() const;

  /// Why an automatic choice fell back, and which GPUs go unused, in words. The library prints nothing.
  [[nodiscard]] const std::vector<std::string>& notes() const;

  /// Names the cudaStream_t of this rank's GPU on which your own work is queued. From now on a call comes after that
  /// stream's work, in the place of waiting for the whole GPU, and a product of vectors on the GPU returns as soon as
  /// it is queued. Your later work on the stream comes after it. std::nullopt undoes this. Without CUDA it has no
  /// effect.
  void set_stream(std::optional<CUstream_st*> stream) const;

  /// Collective. Ends the connections between the ranks. Collective calls on the session are refused afterwards.
  void close() const;

 private:
  friend library::Access;
  std::shared_ptr<library::SessionState> state_;
};

}  // namespace dspmv
