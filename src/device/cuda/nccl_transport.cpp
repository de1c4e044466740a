#include <chrono>
#include <condition_variable>
#include <thread>

#include "device/cuda/backend.hpp"
#include "device/cuda/nccl_connection.hpp"
#include "device/gpu_environment.hpp"
#include "device/transport.hpp"

namespace dspmv::cuda {
namespace {

/// After an error the GPUs wait for ever, and so does the main thread, in whichever call of CUDA it is. So a thread
/// looks out for one, and frees the GPU. The main thread then throws it.
class FaultMonitor {
 public:
  explicit FaultMonitor(std::shared_ptr<NcclConnection> link) : link_(std::move(link)) {}

  void require_no_fault() const {
    if (has_fault_) throw Error(fault_);
  }

 private:
  /// Returns false if the monitor is to end.
  static bool sleep(const std::stop_token& stop, std::chrono::milliseconds time) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
    return !stop.stop_requested();
  }

  void watch(const std::stop_token& stop) {
    using namespace std::chrono_literals;
    std::optional<Error> error;
    while (!error && sleep(stop, 20ms)) error = error_of([&] { link_->require_health(); });
    // If another rank has died, the launcher ends the job meanwhile, and this one does not take the blame.
    if (!error || !sleep(stop, 5s)) return;
    fault_ = *error;
    has_fault_ = true;
    std::thread([link = link_] { link->abort(); }).detach();
    // A main thread that is stuck in MPI, or within NCCL, can throw nothing. An exception here ends the job.
    for (std::uint64_t waits = Waiting::so_far(); sleep(stop, 3s); waits = Waiting::so_far()) {
      if (Waiting::now() != Wait::none && Waiting::so_far() == waits) throw Error(fault_);
    }
  }

  std::shared_ptr<NcclConnection> link_;
  Error fault_{Status::failed, ""};
  std::atomic<bool> has_fault_ = false;
  std::jthread thread_{[this](const std::stop_token& stop) { watch(stop); }};
};

class NcclTransport final : public Transport {
 public:
  /// A single rank has no `link`.
  NcclTransport(const Comm& comm, Device& device, std::shared_ptr<NcclConnection> link, bool can_be_recorded)
      : share_(comm.share()),
        can_be_recorded_(can_be_recorded),
        compute_(stream_of(device)),
        waiting_(link ? device.make_total_timer() : nullptr),
        link_(std::move(link)),
        monitor_(link_ ? std::make_unique<FaultMonitor>(link_) : nullptr) {}

  [[nodiscard]] std::string_view name() const override { return "nccl"; }
  [[nodiscard]] bool can_be_recorded() const override { return can_be_recorded_; }
  [[nodiscard]] double seconds_waited() const override { return waiting_ ? waiting_->seconds() : 0; }
  [[nodiscard]] std::shared_ptr<void> connection() const override { return link_; }

  void start(const ExchangeBuffer& outgoing, const ExchangeBuffer& incoming) override {
    is_in_flight_ = !outgoing.neighbors.empty() || !incoming.neighbors.empty();
    if (!is_in_flight_) return;
    const std::unique_lock lock = begin_call();
    const Waiting waiting(Wait::device);  // a first exchange with a rank waits for the connection
    check_nccl(ncclGroupStart(), "starting an exchange");
    for (const NeighborRange& neighbor : incoming.neighbors) {
      const View<std::byte> bytes = incoming.bytes.slice(incoming.byte_range(neighbor));
      check_nccl(ncclRecv(bytes.data, bytes.size, ncclChar, neighbor.rank, link_->nccl, stream()), "receiving");
    }
    for (const NeighborRange& neighbor : outgoing.neighbors) {
      const View<std::byte> bytes = outgoing.bytes.slice(outgoing.byte_range(neighbor));
      check_nccl(ncclSend(bytes.data, bytes.size, ncclChar, neighbor.rank, link_->nccl, stream()), "sending");
    }
    check_nccl(ncclGroupEnd(), "exchanging halos");
  }

  void start_gathering(const ExchangeBuffer& slots) override {
    is_in_flight_ = true;
    const std::unique_lock lock = begin_call();
    const View<std::byte> own = slots.bytes.slice(share_.of(slots.bytes.size));
    const Waiting waiting(Wait::device);
    check_nccl(ncclAllGather(own.data, slots.bytes.data, own.size, ncclChar, link_->nccl, stream()), "gathering");
  }

  void finish() override {
    if (!is_in_flight_) return;
    waiting_->start();
    order_streams(stream(), compute_, event_);
    waiting_->stop();
  }

  void sum(View<double> values) override {
    if (!link_) return;
    const std::unique_lock lock = begin_call();
    const Waiting waiting(Wait::device);
    check_nccl(ncclAllReduce(values.data, values.data, values.size, ncclDouble, ncclSum, link_->nccl, stream()),
               "adding over the ranks");
    order_streams(stream(), compute_, event_);
  }

  /// Yields, since NCCL's threads may share the rank's core. Every exchange, recorded or not, ends in the stream that
  /// computes.
  void drain() override {
    if (!link_) return;
    const Waiting waiting(Wait::device);
    for (; !has_finished(compute_); std::this_thread::yield()) monitor_->require_no_fault();
    monitor_->require_no_fault();
  }

 private:
  [[nodiscard]] cudaStream_t stream() const { return link_->stream.get(); }

  /// Puts NCCL's stream behind the work so far.
  [[nodiscard]] std::unique_lock<std::mutex> begin_call() {
    monitor_->require_no_fault();  // or the lock might wait for an abort
    std::unique_lock lock(link_->in_use);
    monitor_->require_no_fault();
    order_streams(compute_, stream(), event_);
    return lock;
  }

  Share share_;
  bool can_be_recorded_;
  cudaStream_t compute_;
  std::unique_ptr<DeviceTimer> waiting_;
  std::shared_ptr<NcclConnection> link_;
  std::unique_ptr<FaultMonitor> monitor_;
  Event event_ = make_event(cudaEventDisableTiming);
  bool is_in_flight_ = false;
};

}  // namespace

std::string nccl_version() {
  if (!nccl_library.is_loaded()) return nccl_library.built_version();
  int code = 0;
  ncclGetVersion(&code);
  return fmt::format("{}.{}.{}", code / 10'000, code / 100 % 100, code % 100);
}

std::unique_ptr<Transport> make_nccl_transport(const Comm& comm, Device& device, double patience) {
  const std::shared_ptr<NcclConnection> link = comm.size() > 1 ? connect_nccl(comm, patience) : nullptr;
  // Left to itself, NCCL would register memory from our pool with a recorded exchange.
  const bool can_be_recorded = !link || comm.sum(is_graph_registration_chosen() ? 0 : 1) == 0;
  return collectively(comm, [&] { return std::make_unique<NcclTransport>(comm, device, link, can_be_recorded); });
}

}  // namespace dspmv::cuda
