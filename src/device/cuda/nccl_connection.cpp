// A broken set-up makes NCCL fail on some ranks and wait for ever on the others, and even ncclCommAbort waits for the
// other ranks of its node. So until the trial has passed, NCCL and the GPU are touched only by detached calls. A
// non-blocking communicator would cost every later exchange a thread, and its abort would block all the same.

#include "device/cuda/nccl_connection.hpp"

#include <thread>

#include "core/phases.hpp"
#include "core/text.hpp"
#include "device/detached_calls.hpp"

namespace dspmv::cuda {
namespace {

constexpr Count trial_values = Count{1} << 16U;  // enough for the protocols of large messages
constexpr double seconds_to_abort = 5;

/// What the calls of a trial work on. It outlives the trial if one of them does.
struct TrialState {
  int rank = 0;
  int size = 0;
  int ordinal = 0;
  ncclUniqueId id{};
  std::shared_ptr<NcclConnection> link{};

  [[nodiscard]] double* sent() const { return link->trial.get(); }
  [[nodiscard]] double* received() const { return sent() + trial_values; }
  [[nodiscard]] cudaStream_t stream() const { return link->stream.get(); }

  void transfer(void* to, const void* from, Count values) const {
    check(cudaMemcpyAsync(to, from, values * size_of<double>, cudaMemcpyDefault, stream()), "copying");
    check(cudaStreamSynchronize(stream()), "copying");
  }
};

// The steps of a trial. Each leaves its work queued.

ncclResult_t prepare(TrialState& state) {
  state.link = std::make_shared<NcclConnection>();
  void* memory = nullptr;
  check(cudaMalloc(&memory, 2 * trial_values * size_of<double>), "allocating memory");
  state.link->trial.reset(static_cast<double*>(memory));
  std::vector<double> values(trial_values, state.rank + 1);
  values.resize(2 * trial_values);
  state.transfer(memory, values.data(), std::ssize(values));
  return state.rank == 0 ? ncclGetUniqueId(&state.id) : ncclSuccess;
}

ncclResult_t join(TrialState& state) {
  ncclComm_t nccl = nullptr;
  const ncclResult_t status = ncclCommInitRank(&nccl, state.size, state.id, state.rank);
  if (status == ncclSuccess) state.link->nccl = nccl;
  return status;
}

ncclResult_t pass_round_the_ring(TrialState& state) {
  const int next = (state.rank + 1) % state.size;
  const int previous = (state.rank + state.size - 1) % state.size;
  ncclGroupStart();
  ncclSend(state.sent(), trial_values, ncclDouble, next, state.link->nccl, state.stream());
  ncclRecv(state.received(), trial_values, ncclDouble, previous, state.link->nccl, state.stream());
  return ncclGroupEnd();
}

ncclResult_t add_up(TrialState& state) {
  return ncclAllReduce(state.received(), state.received(), trial_values, ncclDouble, ncclSum, state.link->nccl,
                       state.stream());
}

ncclResult_t require_right_sums(TrialState& state) {
  std::vector<double> sums(trial_values);
  state.transfer(sums.data(), state.received(), trial_values);
  if (std::ranges::count(sums, 0.5 * state.size * (state.size + 1)) == trial_values) return ncclSuccess;
  throw failure("NCCL delivered wrong values in a trial exchange");
}

/// Every member is collective.
class Trial {
 public:
  Trial(const Comm& comm, double patience) : comm_(comm), patience_(patience) {
    collectively(comm, [&] { check(cudaGetDevice(&state_->ordinal), "describing the GPU"); });
  }

  std::shared_ptr<NcclConnection> run() {
    attempt("starting", prepare);
    state_->id = comm_.broadcast(state_->id);
    attempt("connecting the GPUs", join);
    attempt("trying an exchange", pass_round_the_ring);
    attempt("trying a sum", add_up);
    attempt("fetching a sum", require_right_sums);
    state_->link->is_sound = true;
    return std::move(state_->link);
  }

  /// A rank that is stuck in a call aborts when that returns, if ever. The others' aborts may then wait for it, but
  /// only after they have ended their kernels.
  void abort() {
    const auto close = [state = state_](const std::stop_token& /*stop*/) {
      cudaSetDevice(state->ordinal);
      state->link.reset();
    };
    calls_.make(close, seconds_to_abort);
  }

 private:
  /// Takes the step, and waits for what it queues.
  void attempt(const char* doing, ncclResult_t (*step)(TrialState&)) {
    const auto call = [state = state_, doing, step](const std::stop_token& stop) {
      check(cudaSetDevice(state->ordinal), "opening the GPU");
      check_nccl(step(*state), doing);
      while (!stop.stop_requested()) {
        if (state->link->nccl != nullptr) state->link->require_health();
        if (has_finished(state->stream())) return;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    };
    if (const std::optional<int> late = calls_.make(call, patience_ - watch_.seconds())) {
      throw SharedError(failure("NCCL was still {} on rank {} after {:g} s", doing, *late, patience_));
    }
  }

  Comm comm_;
  double patience_;
  Stopwatch watch_;
  DetachedCalls calls_{comm_};
  std::shared_ptr<TrialState> state_ = std::make_shared<TrialState>(TrialState{comm_.rank(), comm_.size()});
};

}  // namespace

void check_nccl(ncclResult_t status, const char* doing) {
  if (status == ncclSuccess) return;
  const std::string_view detail = ncclGetLastError(nullptr);
  throw Blame::this_rank(
      fmt::format("NCCL failed while {}: {}", doing, detail.empty() ? ncclGetErrorString(status) : printable(detail)));
}

NcclConnection::~NcclConnection() {
  if (is_sound) {
    const Waiting waiting(Wait::device);
    ncclCommDestroy(nccl);
  } else if (nccl != nullptr) {
    ncclCommAbort(nccl);
  }
}

void NcclConnection::abort() {
  const std::scoped_lock lock(in_use);
  is_sound = false;
  ncclCommAbort(std::exchange(nccl, nullptr));
}

void NcclConnection::require_health() const {
  ncclResult_t health = ncclSuccess;
  check_nccl(ncclCommGetAsyncError(nccl, &health), "checking the connection");
  check_nccl(health, "talking to other ranks");
}

std::shared_ptr<NcclConnection> connect_nccl(const Comm& comm, double patience) {
  Trial trial(comm, patience);
  try {
    return trial.run();
  } catch (const SharedError& error) {
    trial.abort();
    throw SharedError(failure(
        "{}. To cure it, set NCCL_SOCKET_IFNAME to an interface that all nodes share, give srun --gpu-bind=none, and "
        "see that ulimit -l is unlimited within the job; then try NCCL_NVLS_ENABLE=0, NCCL_IB_DISABLE=1 or "
        "NCCL_P2P_DISABLE=1. NCCL_DEBUG=WARN shows more",
        error.what()));
  }
}

}  // namespace dspmv::cuda
