// Ranks on one GPU leave their halos in memory that all of them have mapped. MPI only says where, and when.

#include <numeric>

#include "core/phases.hpp"
#include "device/transport.hpp"

namespace dspmv {
namespace {

class SharedGpuTransport final : public Transport {
 public:
  SharedGpuTransport(const Comm& comm, Device& device, std::shared_ptr<std::byte> memory, Count bytes)
      : comm_(comm),
        device_(device),
        by_host_(make_mpi_transport(comm, device)),
        memory_(std::move(memory)),
        half_bytes_(bytes / 2) {}

  [[nodiscard]] std::string_view name() const override { return "ipc"; }
  [[nodiscard]] bool can_be_recorded() const override { return false; }
  [[nodiscard]] std::shared_ptr<void> connection() const override { return memory_; }
  [[nodiscard]] double seconds_waited() const override { return by_host_->seconds_waited() + seconds_waited_; }

  void start(const ExchangeBuffer& outgoing, const ExchangeBuffer& incoming) override {
    const std::vector<Count> sizes = comm_.all_gather(outgoing.bytes.size);
    if (!take_half(std::reduce(sizes.begin(), sizes.end()))) {
      by_host_->start(outgoing, incoming);
      return;
    }
    const Count own = std::reduce(sizes.begin(), sizes.begin() + comm_.rank());
    device_.copy(half() + own, outgoing.bytes.data, outgoing.bytes.size);

    Messages messages(comm_);
    parcels_.resize(incoming.neighbors.size());
    for (auto parcel = parcels_.begin(); const NeighborRange& neighbor : incoming.neighbors) {
      parcel->target = incoming.bytes.slice(incoming.byte_range(neighbor));
      messages.receive(std::as_writable_bytes(std::span(&parcel++->offset, 1)), neighbor.rank);
    }
    std::vector<Count> offsets(outgoing.neighbors.size());
    for (auto offset = offsets.begin(); const NeighborRange& neighbor : outgoing.neighbors) {
      *offset = own + outgoing.byte_range(neighbor).begin;
      messages.send(std::as_bytes(std::span(&*offset++, 1)), neighbor.rank);
    }
    messages.wait();
    await_all_copies();
  }

  void start_gathering(const ExchangeBuffer& slots) override {
    comm_.barrier();
    if (!take_half(slots.bytes.size)) {
      by_host_->start_gathering(slots);
      return;
    }
    const Range own = comm_.share().of(slots.bytes.size);
    device_.copy(half() + own.begin, slots.bytes.slice(own).data, own.size());
    parcels_ = {{0, slots.bytes}};
    await_all_copies();
  }

  void finish() override {
    if (!fits_) {
      by_host_->finish();
      return;
    }
    for (const auto& [offset, target] : parcels_) device_.copy(target.data, half() + offset, target.size);
  }

  void sum(View<double> values) override { by_host_->sum(values); }
  void drain() override {}  // what is left of an exchange is queued on the device

 private:
  struct Parcel {
    Count offset = 0;
    View<std::byte> target;
  };

  /// Once all ranks have begun this exchange. During the last one each has waited for its device, and so has read
  /// all that the one before it left in this half.
  bool take_half(Count bytes) {
    fits_ = bytes <= half_bytes_;
    if (fits_) uses_upper_half_ = !uses_upper_half_;
    return fits_;
  }

  [[nodiscard]] std::byte* half() const { return memory_.get() + (uses_upper_half_ ? half_bytes_ : 0); }

  void await_all_copies() {
    device_.synchronize();
    const Stopwatch watch;
    comm_.barrier();
    seconds_waited_ += watch.seconds();
  }

  Comm comm_;
  Device& device_;
  std::unique_ptr<Transport> by_host_;
  std::shared_ptr<std::byte> memory_;
  Count half_bytes_;
  bool uses_upper_half_ = false;
  bool fits_ = false;  ///< Of this exchange.
  std::vector<Parcel> parcels_;
  double seconds_waited_ = 0;
};

}  // namespace

std::unique_ptr<Transport> make_shared_gpu_transport(const Comm& comm, Device& device,
                                                     std::shared_ptr<std::byte> memory, Count bytes) {
  return std::make_unique<SharedGpuTransport>(comm, device, std::move(memory), bytes);
}

}  // namespace dspmv
