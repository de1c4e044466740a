#include "partition/halo_plan.hpp"

namespace dspmv {
namespace {

std::vector<Leg> legs_of(std::span<const Count> counts) {
  std::vector<Leg> legs;
  Count at = 0;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) legs.push_back({rank, {at, at + counts[rank]}});
    at += counts[rank];
  }
  return legs;
}

std::vector<Count> counts_by_owner(const Partition& owners, std::span<const Index> elements) {
  std::vector<Count> counts(owners.ranks());
  for (const Index element : elements) ++counts[owners.owner(element)];
  return counts;
}

}  // namespace

HaloPlan plan_halo(const Comm& comm, const Partition& owners, std::span<const Index> ghosts) {
  const std::vector<Count> counts = counts_by_owner(owners, ghosts);
  const Received<Index> requests = comm.exchange(ghosts, counts);

  return collectively(comm, [&] {
    HaloPlan plan{legs_of(counts), std::ssize(ghosts), legs_of(requests.counts), {}};
    const Index first = owners.range(comm.rank()).begin;
    plan.shared.reserve(requests.items.size());
    for (const Index element : requests.items) plan.shared.push_back(static_cast<LocalIndex>(element - first));
    return plan;
  });
}

template <Plain T>
std::vector<T> look_up(const Comm& comm, const Partition& owners, std::span<const std::type_identity_t<T>> mine,
                       std::span<const Index> wanted) {
  const Received<Index> requests = comm.exchange(wanted, counts_by_owner(owners, wanted));
  const Index first = owners.range(comm.rank()).begin;
  std::vector<T> answers = collectively(comm, [&] { return std::vector<T>(requests.items.size()); });
  std::ranges::transform(requests.items, answers.begin(), [&](Index item) { return mine[item - first]; });
  return comm.exchange<T>(answers, requests.counts).items;
}

template std::vector<Count> look_up<Count>(const Comm&, const Partition&, std::span<const Count>,
                                           std::span<const Index>);
template std::vector<long double> look_up<long double>(const Comm&, const Partition&, std::span<const long double>,
                                                       std::span<const Index>);

}  // namespace dspmv
