#include "dist/spgemm/fetch.hpp"

#include "partition/halo_plan.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {
namespace {

/// The elements of `array` that belong to some rows, converted.
template <typename To, typename From, typename Rows>
std::vector<To> pack(const std::vector<From>& array, const std::vector<Count>& starts, const Rows& rows) {
  Count size = 0;
  for (const Index row : rows) size += starts[row + 1] - starts[row];
  std::vector<To> packed;
  packed.reserve(size);
  for (const Index row : rows) {
    packed.insert(packed.end(), array.begin() + starts[row], array.begin() + starts[row + 1]);
  }
  return packed;
}

/// Turns legs of rows into legs of their entries.
std::vector<NeighborRange> legs_of_entries(const std::vector<NeighborRange>& neighbors,
                                           const std::vector<Count>& starts) {
  std::vector<NeighborRange> entry_legs;
  for (const auto& [rank, rows] : neighbors) {
    const Range entries{starts[rows.begin], starts[rows.end]};
    if (entries.size() > 0) entry_legs.push_back({rank, entries});
  }
  return entry_legs;
}

/// The same part of every leg, packed together.
struct Round {
  Round(const std::vector<NeighborRange>& whole_legs, Range part) {
    for (const auto& [rank, items] : whole_legs) {
      const Count length = std::min(items.size(), part.end) - part.begin;
      if (length <= 0) continue;
      neighbors.push_back({rank, {size, size + length}});
      firsts.push_back(items.begin + part.begin);
      size += length;
    }
  }

  /// Calls use(places in the round, first place in the whole) for each leg.
  void for_each(const auto& use) const {
    for (std::size_t i = 0; i < neighbors.size(); ++i) use(neighbors[i].items, firsts[i]);
  }

  std::vector<NeighborRange> neighbors;
  std::vector<Count> firsts;
  Count size = 0;
};

/// Who sends and who receives which entries. Needed rows ascend, so a rank's own lie between those that it receives.
class Route {
 public:
  /// Collective. `starts` are those of the needed rows.
  Route(const Context& context, const DistributedRows& b, std::span<const Index> needed,
        const std::vector<Count>& starts, Count staging_bytes)
      : context_(context), b_(b.local), staging_bytes_(staging_bytes) {
    const Range owned = b.partition.range(context.comm.rank());
    std::vector<Index> ghosts;
    std::vector<Count> ghost_starts{0};
    collectively(context.comm, [&] {
      for (std::size_t i = 0; i < needed.size(); ++i) {
        const Count length = starts[i + 1] - starts[i];
        if (owned.contains(needed[i])) {
          own_rows_.push_back(needed[i] - owned.begin);
          continue;
        }
        ghosts.push_back(needed[i]);
        ghost_starts.push_back(ghost_starts.back() + length);
        (needed[i] < owned.begin ? below_ : above_) += length;
      }
    });
    HaloPlan plan = plan_halo(context.comm, b.partition, ghosts);
    shared_rows_ = std::move(plan.shared);
    collectively(context.comm, [&] {
      std::vector<Count> shared_starts{0};
      for (const Index row : shared_rows_) {
        shared_starts.push_back(shared_starts.back() + b_.starts[row + 1] - b_.starts[row]);
      }
      outgoing_ranges_ = legs_of_entries(plan.shared_ranges, shared_starts);
      incoming_ranges_ = legs_of_entries(plan.ghost_ranges, ghost_starts);
    });
    for (const NeighborRange& neighbor : incoming_ranges_) longest_leg_ = std::max(longest_leg_, neighbor.items.size());
    longest_leg_ = context.comm.max(longest_leg_);
  }

  [[nodiscard]] Count received() const { return below_ + above_; }

  /// Collective. Fills `result`, on the host or the device, with the needed rows of one array of B.
  template <typename To, typename From>
  void carry(const std::vector<From>& array, To* result) const {
    const Comm& comm = context_.comm;
    Device& device = *context_.device;
    const std::vector<To> shared = collectively(comm, [&] { return pack<To>(array, b_.starts, shared_rows_); });
    Count own_size = 0;
    collectively(comm, [&] {
      const std::vector<To> own = pack<To>(array, b_.starts, own_rows_);
      own_size = std::ssize(own);
      device.transfer(result + below_, own.data(), own_size * size_of<To>);
    });

    // Every leg advances by the same step in a round, so both of its ends agree on what travels.
    const Count step = std::max<Count>(1, staging_bytes_ / (2 * size_of<To> * comm.size()));
    for (Count done = 0; done < longest_leg_; done += step) {
      const Round sent(outgoing_ranges_, {done, done + step});
      const Round received(incoming_ranges_, {done, done + step});
      Buffer<To> outgoing;
      Buffer<To> incoming;
      collectively(comm, [&] {
        outgoing = Buffer<To>(device, sent.size);
        incoming = Buffer<To>(device, received.size);
        sent.for_each([&](Range staged, Count first) {
          device.transfer(outgoing.data() + staged.begin, shared.data() + first, staged.size() * size_of<To>);
        });
      });
      context_.transport->start({outgoing.view(), sent.neighbors}, {incoming.view(), received.neighbors});
      context_.transport->finish();
      context_.synchronize();
      received.for_each([&](Range staged, Count first) {
        device.transfer(result + first + (first < below_ ? 0 : own_size), incoming.data() + staged.begin,
                        staged.size() * size_of<To>);
      });
    }
  }

 private:
  const Context& context_;
  const GlobalCsr& b_;
  Count staging_bytes_;
  std::vector<Index> own_rows_;
  std::vector<LocalIndex> shared_rows_;
  std::vector<NeighborRange> outgoing_ranges_;
  std::vector<NeighborRange> incoming_ranges_;
  Count longest_leg_ = 0;  ///< On any rank.
  Count below_ = 0;        ///< Entries from lower ranks,
  Count above_ = 0;        ///< and from higher ones.
};

}  // namespace

template <Scalar T>
StagedRows<T> stage_rows(Device& device, const GlobalCsr& rows) {
  return {rows.starts, rows.columns, Buffer<T>(device, std::vector<T>(rows.values.begin(), rows.values.end()))};
}

template <Scalar T>
StagedRows<T> fetch_rows(const Context& context, const DistributedRows& b, std::span<const Index> needed,
                         Count staging_bytes) {
  const Comm& comm = context.comm;
  const std::vector<Count> lengths =
      look_up(comm, b.partition, collectively(comm, [&] { return lengths_of(b.local.starts); }), needed);
  StagedRows<T> rows = collectively(comm, [&] {
    std::vector<Count> starts = starts_of(lengths);
    const Count entries = starts.back();
    return StagedRows<T>{std::move(starts), std::vector<Index>(entries), Buffer<T>(*context.device, entries)};
  });
  const Route route(context, b, needed, rows.starts, staging_bytes);
  route.carry(b.local.columns, rows.columns.data());
  route.carry(b.local.values, rows.values.data());
  rows.received = route.received();
  return rows;
}

DSPMV_INSTANTIATE(stage_rows);
DSPMV_INSTANTIATE(fetch_rows);

}  // namespace dspmv
