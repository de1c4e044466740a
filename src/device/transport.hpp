#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "core/comm.hpp"
#include "device/block.hpp"
#include "device/device.hpp"
#include "partition/halo_plan.hpp"

namespace dspmv {

/// One direction of an exchange: device memory, and the ranks that its stretches go to or come from.
struct ExchangeBuffer {
  template <typename T>
  ExchangeBuffer(Block<T> rows, std::span<const NeighborRange> row_ranges)
      : bytes{reinterpret_cast<std::byte*>(rows.data), rows.elements().bytes()},
        item_bytes(rows.width * size_of<T>),
        neighbors(row_ranges) {}

  template <typename T>
  ExchangeBuffer(View<T> items, std::span<const NeighborRange> item_ranges)
      : ExchangeBuffer(Block<T>(items), item_ranges) {}

  [[nodiscard]] Range byte_range(const NeighborRange& neighbor) const {
    return {neighbor.items.begin * item_bytes, neighbor.items.end * item_bytes};
  }

  View<std::byte> bytes;
  Count item_bytes;
  std::span<const NeighborRange> neighbors;
};

/// Moves halos and sums between devices, one exchange at a time. Work queued between `start` and `finish` overlaps with
/// it.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;

  /// Whether exchanges and sums only queue work on the device, so that it can record them.
  [[nodiscard]] virtual bool can_be_recorded() const = 0;

  /// Collective. Sends what the work queued so far leaves in `outgoing`.
  virtual void start(const ExchangeBuffer& outgoing, const ExchangeBuffer& incoming) = 0;

  /// Collective, in the place of `start`. `slots` has no neighbours, but an equal part for each of several ranks, and
  /// every rank gets what that work leaves in the others' own.
  virtual void start_gathering(const ExchangeBuffer& slots) = 0;

  /// Work queued from now on sees the incoming values, and may overwrite the outgoing ones.
  virtual void finish() = 0;

  /// Collective, and not during an exchange. Work queued from now on sees the sums over all ranks, with the same bits
  /// on each.
  virtual void sum(View<double> values) = 0;

  /// Waits on the host until every finished exchange has really ended. It throws if the connection has been lost, and
  /// so does every later exchange.
  virtual void drain() = 0;

  /// The part that the ranks must let go of together, if there is one. While it is held, a rank may destroy the rest.
  [[nodiscard]] virtual std::shared_ptr<void> connection() const { return nullptr; }

  /// How long the device has stood idle in `finish`, in all. Only after it has been synchronised.
  [[nodiscard]] virtual double seconds_waited() const = 0;
};

/// Copies through host memory, so it serves any back end, and ranks that share a GPU.
std::unique_ptr<Transport> make_mpi_transport(const Comm& comm, Device& device);

/// For ranks that all have this `memory` of one GPU. An exchange that is larger than half of it goes through the host.
std::unique_ptr<Transport> make_shared_gpu_transport(const Comm& comm, Device& device,
                                                     std::shared_ptr<std::byte> memory, Count bytes);

}  // namespace dspmv
