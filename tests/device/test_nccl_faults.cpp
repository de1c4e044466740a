// What becomes of an NCCL that does not work. Each tag needs a process of its own, since NCCL reads its settings once,
// and threads stay stuck in it.

#include <atomic>
#include <cstdlib>
#include <thread>

#include <nccl.h>

#include "core/phases.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

// Where rank 1 gets stuck. With `sum` the other ranks' kernels wait for it.
enum class NcclFault : std::uint8_t { none, slow_start, exchange, sum };

// Where every rank's ncclCommAbort does.
enum class AbortFault : std::uint8_t { none, before_kernels_end, after_kernels_end };

constexpr double patience = 10;  // a sound trial takes a few seconds on a shared card
std::atomic<NcclFault> nccl_fault = NcclFault::none;
std::atomic<AbortFault> abort_fault = AbortFault::none;
std::atomic<bool> is_faulty_rank = false;
std::atomic<bool> is_released = false;
std::atomic<int> aborts = 0;

void hang_if(bool condition) {
  if (condition) is_released.wait(false);
}

Context gpus_with(NcclFault fault, AbortFault in_abort = AbortFault::none) {
  is_faulty_rank = world().rank() == 1;
  nccl_fault = fault;
  abort_fault = in_abort;
  return open_context(world(), {Backend::cuda, Link::mpi});
}

void check_gives_way(Context& gpus, const std::string& cause) {
  const Stopwatch watch;
  connect_gpus(gpus, Link::automatic, patience);
  CHECK(watch.seconds() < 2 * patience);
  CHECK(gpus.transport->name() == "mpi");
  CHECK_THAT(gpus.notes.back(), has("by MPI") && has(cause));
  Buffer<double> sum(*gpus.device, std::vector{1.0});
  gpus.transport->sum(sum.view());
  gpus.device->take_over();  // which waits for the whole card
  CHECK(gpus.fetch(sum.view()).front() == world().size());
}

}  // namespace

// These take the place of NCCL's own, which has each under a second name.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  if (is_faulty_rank && nccl_fault == NcclFault::slow_start) {
    std::this_thread::sleep_for(std::chrono::duration<double>(patience));
  }
  return pncclCommInitRank(comm, ranks, id, rank);
}

extern "C" ncclResult_t ncclGroupEnd() {
  hang_if(is_faulty_rank && nccl_fault == NcclFault::exchange);
  return pncclGroupEnd();
}

extern "C" ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t op,
                                      ncclComm_t comm, cudaStream_t stream) {
  if (nccl_fault == NcclFault::sum) {
    pncclAllReduce(from, to, count, type, op, comm, stream);  // the first connects, so the next gets to its kernel
    hang_if(is_faulty_rank);
  }
  return pncclAllReduce(from, to, count, type, op, comm, stream);
}

extern "C" ncclResult_t ncclCommAbort(ncclComm_t comm) {
  hang_if(abort_fault == AbortFault::before_kernels_end);
  const ncclResult_t status = pncclCommAbort(comm);
  ++aborts;
  hang_if(abort_fault == AbortFault::after_kernels_end);
  return status;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

TEST_CASE("a broken NCCL gives way to MPI, with the cure", "[.][broken-nccl]") {
  if (world().rank() == 1) setenv("NCCL_SOCKET_IFNAME", "=absent0", 1);  // NOLINT(concurrency-mt-unsafe)
  Context gpus = gpus_with(NcclFault::none);
  CHECK_THAT(refusal([&] { connect_gpus(gpus, Link::nccl, patience); }, Status::failed),
             has("rank 1: NCCL failed") && has("ulimit -l") && has("NCCL_NVLS_ENABLE=0"));
  check_gives_way(gpus, "NCCL_SOCKET_IFNAME");
}

TEST_CASE("an NCCL that takes too long gives way to MPI, and is closed when it returns", "[.][slow-nccl]") {
  Context gpus = gpus_with(NcclFault::slow_start);
  check_gives_way(gpus, "NCCL was still connecting the GPUs on rank 0");
  for (const Stopwatch watch; aborts == 0 && watch.seconds() < patience;) std::this_thread::yield();
  CHECK(aborts == 1);
}

TEST_CASE("a rank that is stuck while it connects to another holds up no one", "[.][stuck-nccl]") {
  Context gpus = gpus_with(NcclFault::exchange);
  check_gives_way(gpus, "NCCL was still trying an exchange");
}

TEST_CASE("nor does one that kernels wait for, though no abort returns", "[.][stuck-nccl]") {
  Context gpus = gpus_with(NcclFault::sum, AbortFault::after_kernels_end);
  check_gives_way(gpus, "NCCL was still trying a sum");
}

TEST_CASE("a kernel of NCCL that cannot be ended stops the run", "[.][busy-nccl]") {
  Context gpus = gpus_with(NcclFault::sum, AbortFault::before_kernels_end);
  CHECK_THAT(refusal([&] { connect_gpus(gpus, Link::automatic, patience); }, Status::failed),
             has("the GPU of rank 0 is still busy") && has("--transport mpi"));
  CHECK_FALSE(gpus.device);
  is_released = true;
  is_released.notify_all();
  for (const Stopwatch watch; aborts == 0 && watch.seconds() < patience;) std::this_thread::yield();
  CHECK(aborts == 1);
}

}  // namespace dspmv::test
