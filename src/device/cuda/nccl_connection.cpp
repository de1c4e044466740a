// A broken set-up makes NCCL fail on some ranks and wait for ever on the others. So each call that may block runs on a
// thread that can be left behind, while the ranks keep in touch by MPI. A non-blocking communicator would do as well,
// but would cost every later exchange a thread.

#include "device/cuda/nccl_connection.hpp"

#include <future>
#include <thread>

#include "core/phases.hpp"
#include "core/text.hpp"

namespace dspmv::cuda {
namespace {

constexpr Count trial_values = Count{1} << 16U;  // enough for the protocols of large messages
constexpr std::chrono::milliseconds pause(1);

/// Every member is collective.
class Trial {
 public:
  Trial(const Comm& comm, double patience) : comm_(comm), patience_(patience) {}

  std::shared_ptr<NcclConnection> run() && {
    prepare();
    ncclUniqueId id{};
    on_root(comm_, [&] { check_nccl(ncclGetUniqueId(&id), "starting"); });
    attempt("connecting the GPUs", [id = comm_.broadcast(id), comm = comm_](NcclConnection& link) {
      ncclComm_t nccl = nullptr;
      const ncclResult_t status = ncclCommInitRank(&nccl, comm.size(), id, comm.rank());
      if (status == ncclSuccess) link.nccl = nccl;
      return status;
    });
    attempt("trying an exchange", [rank = comm_.rank(), size = comm_.size()](NcclConnection& link) {
      double* own = link.trial.get();
      ncclGroupStart();
      ncclSend(own, trial_values, ncclDouble, (rank + 1) % size, link.nccl, link.stream.get());
      ncclRecv(own + trial_values, trial_values, ncclDouble, (rank + size - 1) % size, link.nccl, link.stream.get());
      return ncclGroupEnd();
    });
    attempt("trying a sum", [](NcclConnection& link) {
      double* received = link.trial.get() + trial_values;
      return ncclAllReduce(received, received, trial_values, ncclDouble, ncclSum, link.nccl, link.stream.get());
    });
    require_right_sums();
    link_->is_sound = true;
    return std::move(link_);
  }

 private:
  void transfer(void* to, const void* from, Count values) const {
    const Waiting waiting(Wait::device);
    check(cudaMemcpyAsync(to, from, values * size_of<double>, cudaMemcpyDefault, link_->stream.get()), "copying");
    check(cudaStreamSynchronize(link_->stream.get()), "copying");
  }

  void prepare() {
    collectively(comm_, [&] {
      check(cudaGetDevice(&ordinal_), "describing the GPU");
      link_ = std::make_shared<NcclConnection>();
      void* memory = nullptr;
      check(cudaMalloc(&memory, 2 * trial_values * size_of<double>), "allocating memory");
      link_->trial.reset(static_cast<double*>(memory));
      std::vector<double> values(trial_values, comm_.rank() + 1);
      values.resize(2 * trial_values);
      transfer(memory, values.data(), std::ssize(values));
    });
  }

  void require_right_sums() const {
    collectively(comm_, [&] {
      std::vector<double> sums(trial_values);
      transfer(sums.data(), link_->trial.get() + trial_values, trial_values);
      if (std::ranges::count(sums, 0.5 * comm_.size() * (comm_.size() + 1)) == trial_values) return;
      throw failure("NCCL delivered wrong values in a trial exchange");
    });
  }

  /// Makes the call, and waits for what it queues.
  void attempt(const char* doing, std::function<ncclResult_t(NcclConnection&)> call) const {
    std::packaged_task<ncclResult_t(NcclConnection&)> task(std::move(call));
    const std::shared_future<ncclResult_t> status = task.get_future();
    std::thread([task = std::move(task), link = link_, ordinal = ordinal_]() mutable {
      cudaSetDevice(ordinal);
      task(*link);
    }).detach();

    const auto is_done = [&] {
      if (status.wait_for(pause) != std::future_status::ready) return false;
      check_nccl(status.get(), doing);
      link_->require_health();
      return has_finished(link_->stream.get());
    };
    for (;;) {
      const std::vector<int> done = comm_.all_gather(collectively(comm_, is_done) ? 1 : 0);
      const auto late = std::ranges::find(done, 0);
      if (late == done.end()) return;
      if (comm_.broadcast(watch_.seconds()) < patience_) continue;
      throw SharedError(failure("NCCL was still {} on rank {} after {:g} s", doing, late - done.begin(), patience_));
    }
  }

  Comm comm_;
  double patience_;
  Stopwatch watch_;
  int ordinal_ = 0;
  std::shared_ptr<NcclConnection> link_;
};

}  // namespace

void check_nccl(ncclResult_t status, const char* doing) {
  if (status == ncclSuccess) return;
  const std::string_view detail = ncclGetLastError(nullptr);
  throw Blame::this_rank(
      fmt::format("NCCL failed while {}: {}", doing, detail.empty() ? ncclGetErrorString(status) : printable(detail)));
}

NcclConnection::~NcclConnection() {
  const Waiting waiting(Wait::device);
  if (nccl != nullptr) is_sound ? ncclCommDestroy(nccl) : ncclCommAbort(nccl);
}

void NcclConnection::require_health() const {
  ncclResult_t health = ncclSuccess;
  check_nccl(ncclCommGetAsyncError(nccl, &health), "checking the connection");
  check_nccl(health, "talking to other ranks");
}

std::shared_ptr<NcclConnection> connect_nccl(const Comm& comm, double patience) {
  try {
    return Trial(comm, patience).run();
  } catch (const SharedError& error) {
    throw SharedError(failure(
        "{}. To cure it, set NCCL_SOCKET_IFNAME to an interface that all nodes share, and give srun --gpu-bind=none; "
        "then try NCCL_IB_DISABLE=1 or NCCL_P2P_DISABLE=1. NCCL_DEBUG=WARN shows more",
        error.what()));
  }
}

}  // namespace dspmv::cuda
