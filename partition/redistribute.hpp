#pragma once

#include <vector>

#include "core/comm.hpp"
#include "core/coo.hpp"
#include "partition/partition.hpp"

namespace dspmv {

/// A matrix whose rows are spread over the ranks.
template <WideScalar V>
struct DistributedRows {
  Partition partition;
  GlobalCsr<V> local;

  [[nodiscard]] Shape shape() const { return {partition.total(), local.cols}; }
};

/// Calls `visit` with each entry of this rank's rows.
template <WideScalar V, std::invocable<Entry<V>> Visit>
void for_each_entry(const Comm& comm, const DistributedRows<V>& a, const Visit& visit) {
  for_each_entry(a.partition.range(comm.rank()).begin, a.local, visit);
}

/// Collective. Moves a vector that the ranks hold in consecutive stretches to the owners under `to`.
template <Plain T>
std::vector<T> repartition(const Comm& comm, std::vector<T> mine, const Partition& to) {
  const Index first = comm.sum_below(std::ssize(mine));
  comm.exchange_in_place(mine, to.overlaps({first, first + std::ssize(mine)}));
  return mine;
}

/// Collective. All of such a vector on rank 0, and nothing on the others.
template <Plain T>
std::vector<T> gather_stretches(const Comm& comm, const std::vector<T>& mine) {
  std::vector<Count> counts(comm.size());
  counts.front() = std::ssize(mine);
  return comm.exchange<T>(mine, counts).items;
}

/// Collective. The elements `wanted`, which ascend, of a vector of which this rank owns `mine`.
template <Plain T = Count>
std::vector<T> look_up(const Comm& comm, const Partition& owners, std::span<const std::type_identity_t<T>> mine,
                       std::span<const Index> wanted) {
  const Received<Index> requests = comm.exchange(wanted, owners.counts_by_owner(wanted));
  const Index first = owners.range(comm.rank()).begin;
  std::vector<T> answers = collectively(comm, [&] { return std::vector<T>(requests.items.size()); });
  std::ranges::transform(requests.items, answers.begin(), [&](Index item) { return mine[item - first]; });
  return comm.exchange<T>(answers, requests.counts).items;
}

/// Collective. Moves rows to their owners under `to`.
template <WideScalar V>
GlobalCsr<V> repartition_rows(const Comm& comm, GlobalCsr<V> mine, const Partition& to);

/// Collective. Cuts `total` rows, given the `rows` of this rank's entries or of an even sample of them. A balance of
/// entries holds to within a few percent, given a thousand of them for each rank.
Partition rough_owners(const Comm& comm, std::span<const Index> rows, Index total, Balance balance);

/// Collective. Assembles the matrix from entries that lie on any rank in any order. Repeats merge in the order of
/// the ranks, so the result has the same bits for any number of them.
template <WideScalar V>
DistributedRows<V> distribute(const Comm& comm, Coo<V> entries, Shape shape, Repeats repeats, Balance balance);

/// Collective. Gives each of these rows its new number, and moves it to that number's owner. They come out sorted.
template <WideScalar V>
DistributedRows<V> send_rows(const Comm& comm, GlobalCsr<V> rows, std::span<const Index> numbers,
                             const Partition& owners);

/// Collective.
template <WideScalar V>
DistributedRows<V> transpose(const Comm& comm, const DistributedRows<V>& a, Balance balance);

/// Collective.
template <WideScalar V>
DistributedRows<V> transpose_under(const Comm& comm, const DistributedRows<V>& a, const Partition& owners);

/// Collective. The conjugate transpose.
template <WideScalar V>
DistributedRows<V> adjoint(const Comm& comm, const DistributedRows<V>& a, Balance balance) {
  DistributedRows<V> result = transpose(comm, a, balance);
  for (V& value : result.local.values) value = conj(value);
  return result;
}

}  // namespace dspmv
