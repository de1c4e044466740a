#include <vector>

#include "device/buffer.hpp"
#include "device/transport.hpp"

namespace dspmv {
namespace {

class MpiTransport final : public Transport {
 public:
  MpiTransport(const Comm& comm, Device& device)
      : comm_(comm),
        device_(device),
        messages_(comm),
        waiting_(comm.size() > 1 ? device.make_total_timer() : nullptr) {}

  [[nodiscard]] std::string_view name() const override { return "mpi"; }
  [[nodiscard]] bool can_be_recorded() const override { return comm_.size() == 1; }
  [[nodiscard]] double seconds_waited() const override { return waiting_ ? waiting_->seconds() : 0; }

  void start(const ExchangeBuffer& outgoing, const ExchangeBuffer& incoming) override {
    destination_ = incoming.bytes;
    grow(inbox_, incoming.bytes.size);
    for (const NeighborRange& neighbor : incoming.neighbors) {
      messages_.receive(stretch(inbox_, incoming.byte_range(neighbor)), neighbor.rank);
    }

    grow(outbox_, outgoing.bytes.size);
    device_.transfer(outbox_.data(), outgoing.bytes.data, outgoing.bytes.size);
    for (const NeighborRange& neighbor : outgoing.neighbors) {
      messages_.send(stretch(outbox_, outgoing.byte_range(neighbor)), neighbor.rank);
    }
  }

  void start_gathering(const ExchangeBuffer& slots) override {
    destination_ = slots.bytes;
    grow(inbox_, slots.bytes.size);
    const Range own = comm_.share().of(slots.bytes.size);
    device_.transfer(&inbox_[own.begin], slots.bytes.slice(own).data, own.size());
    messages_.all_gather(stretch(inbox_, {0, slots.bytes.size}), slots.item_bytes);
  }

  void finish() override {
    if (comm_.size() == 1) return;
    waiting_->start();
    messages_.wait();
    waiting_->stop();
    device_.transfer(destination_.data, inbox_.data(), destination_.size);
  }

  void sum(View<double> values) override {
    if (comm_.size() == 1) return;
    std::vector<double> sums = download(device_, values);
    comm_.sum_in_place(sums);
    device_.transfer(values.data, sums.data(), values.bytes());
  }

  void drain() override {}  // `finish` has waited already

 private:
  static void grow(std::vector<std::byte>& box, Count size) {
    if (std::ssize(box) < size) box.resize(size);
  }

  static std::span<std::byte> stretch(std::vector<std::byte>& box, Range range) {
    return std::span(box).subspan(range.begin, range.size());
  }

  Comm comm_;
  Device& device_;
  Messages messages_;
  std::unique_ptr<DeviceTimer> waiting_;
  std::vector<std::byte> inbox_;
  std::vector<std::byte> outbox_;
  View<std::byte> destination_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(const Comm& comm, Device& device) {
  return std::make_unique<MpiTransport>(comm, device);
}

}  // namespace dspmv
