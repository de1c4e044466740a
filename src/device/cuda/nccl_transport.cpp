#include <chrono>
#include <thread>

#include "device/cuda/backend.hpp"
#include "device/cuda/nccl_connection.hpp"
#include "device/gpu_environment.hpp"
#include "device/transport.hpp"

namespace dspmv::cuda {
namespace {

/// After an error the GPUs wait for ever, and so does the main thread, in whichever call of CUDA it is. Nor would
/// ncclCommAbort return while a recorded exchange exists. So this runs on a thread, whose exception ends the job.
void watch_for_errors(const std::stop_token& stop, const NcclConnection* link) {
  while (!stop.stop_requested()) {
    if (const std::optional<Error> error = error_of([&] { link->require_health(); })) {
      // If another rank has died, the launcher ends the job meanwhile, and this one does not take the blame.
      std::this_thread::sleep_for(std::chrono::seconds(5));
      throw Error(*error);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

class NcclTransport final : public Transport {
 public:
  /// A single rank has no `link`.
  NcclTransport(const Comm& comm, Device& device, std::shared_ptr<NcclConnection> link, bool can_be_recorded)
      : share_(comm.share()),
        can_be_recorded_(can_be_recorded),
        compute_(stream_of(device)),
        waiting_(link ? device.make_total_timer() : nullptr),
        link_(std::move(link)),
        lookout_(link_ ? std::jthread(watch_for_errors, link_.get()) : std::jthread()) {}

  [[nodiscard]] std::string_view name() const override { return "nccl"; }
  [[nodiscard]] bool can_be_recorded() const override { return can_be_recorded_; }
  [[nodiscard]] double seconds_waited() const override { return waiting_ ? waiting_->seconds() : 0; }

  void start(const ExchangeBuffer& outgoing, const ExchangeBuffer& incoming) override {
    is_in_flight_ = !outgoing.neighbors.empty() || !incoming.neighbors.empty();
    if (!is_in_flight_) return;
    order_streams(compute_, stream(), event_);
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
    order_streams(compute_, stream(), event_);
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
    order_streams(compute_, stream(), event_);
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
    while (!has_finished(compute_)) std::this_thread::yield();
  }

 private:
  [[nodiscard]] cudaStream_t stream() const { return link_->stream.get(); }

  Share share_;
  bool can_be_recorded_;
  cudaStream_t compute_;
  std::unique_ptr<DeviceTimer> waiting_;
  std::shared_ptr<NcclConnection> link_;
  std::jthread lookout_;
  Event event_ = make_event(cudaEventDisableTiming);
  bool is_in_flight_ = false;
};

}  // namespace

std::string nccl_version() {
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
