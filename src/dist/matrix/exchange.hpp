#pragma once

#include <functional>

#include "device/context.hpp"

namespace dspmv {

/// The most that an exchange of entries holds on a device, unless it is told otherwise.
inline constexpr Count usual_staging_bytes = Count{1} << 28U;

/// Who sends which entries of a matrix to whom. They travel in rounds of a bounded size.
class EntryExchange {
 public:
  /// Collective. The ranges are of rows, whose entries lie at these starts. `staging_bytes` is the same on all ranks.
  EntryExchange(const Context& context, Transport& transport, const std::vector<NeighborRange>& outgoing,
                std::span<const Count> outgoing_starts, const std::vector<NeighborRange>& incoming,
                std::span<const Count> incoming_starts, Count staging_bytes)
      : context_(&context),
        transport_(&transport),
        outgoing_(in_entries(outgoing, outgoing_starts)),
        incoming_(in_entries(incoming, incoming_starts)),
        staging_bytes_(staging_bytes) {
    for (const NeighborRange& neighbor : incoming_) longest_ = std::max(longest_, neighbor.items.size());
    longest_ = context.comm.max(longest_);
  }

  /// Collective. `pack(entries, target)` queues a copy of outgoing entries, and `place(entry)` says where an incoming
  /// one belongs on the device. The entries of one neighbour belong together.
  template <typename Item>
  void carry(const std::function<void(Range, Item*)>& pack, const std::function<Item*(Count)>& place) const {
    Device& device = *context_->device;
    // Every range advances by the same step in a round, so both of its ends agree on what travels.
    const Count step = std::max<Count>(1, staging_bytes_ / (2 * size_of<Item> * context_->comm.size()));
    for (Count done = 0; done < longest_; done += step) {
      const Round sent(outgoing_, {done, done + step});
      const Round received(incoming_, {done, done + step});
      auto [outbox, inbox] = collectively(context_->comm, [&] {
        return std::pair(Buffer<Item>(device, sent.size), Buffer<Item>(device, received.size));
      });
      for (std::size_t i = 0; i < sent.staged.size(); ++i) {
        pack(sent.entries[i], outbox.data() + sent.staged[i].items.begin);
      }
      transport_->start({outbox.view(), sent.staged}, {inbox.view(), received.staged});
      transport_->finish();
      for (std::size_t i = 0; i < received.staged.size(); ++i) {
        const View<Item> items = inbox.view().slice(received.staged[i].items);
        device.copy(place(received.entries[i].begin), items.data, items.bytes());
      }
      context_->synchronize();
    }
  }

 private:
  /// The same part of every neighbour's entries, packed together.
  struct Round {
    Round(const std::vector<NeighborRange>& neighbors, Range part) {
      for (const auto& [rank, items] : neighbors) {
        const Count length = std::min(items.size(), part.end) - part.begin;
        if (length <= 0) continue;
        staged.push_back({rank, {size, size + length}});
        entries.push_back(Range{0, length}.shifted(items.begin + part.begin));
        size += length;
      }
    }

    std::vector<NeighborRange> staged;
    std::vector<Range> entries;
    Count size = 0;
  };

  static std::vector<NeighborRange> in_entries(std::vector<NeighborRange> neighbors, std::span<const Count> starts) {
    for (auto& [rank, items] : neighbors) items = {starts[items.begin], starts[items.end]};
    return neighbors;
  }

  const Context* context_;
  Transport* transport_;
  std::vector<NeighborRange> outgoing_;
  std::vector<NeighborRange> incoming_;
  Count staging_bytes_;
  Count longest_ = 0;  ///< On any rank.
};

}  // namespace dspmv
