#pragma once

#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// Collective. An item for each of a matrix's local columns, from those that each rank has for the columns that it
/// owns. Without ghosts, it shares them.
template <typename Item, Scalar T>
Buffer<Item> by_column(const DistributedCsr<T>& a, const Buffer<Item>& owned) {
  const Context& context = *a.context;
  if (context.comm.size() == 1) return owned.share();
  Device& device = a.device();
  const HaloPlan& halo = a.distribution->halo();
  Buffer<Item> outgoing;
  Buffer<Item> ghosts;
  collectively(context.comm, [&] {
    outgoing = {device, std::ssize(halo.shared)};
    ghosts = {device, halo.ghosts};
    // A gather only moves bits, so that of floats serves for any item.
    static_assert(sizeof(Item) % sizeof(float) == 0);
    constexpr int words = size_of<Item> / size_of<float>;
    const Buffer<LocalIndex> places(device, halo.shared);
    device.kernels<float>().gather({reinterpret_cast<const float*>(owned.data()), owned.size(), words}, places.view(),
                                   {reinterpret_cast<float*>(outgoing.data()), outgoing.size(), words});
  });
  context.transport->start({outgoing.view(), halo.shared_ranges}, {ghosts.view(), halo.ghost_ranges});
  context.transport->finish();
  context.synchronize();
  return collectively(context.comm, [&] {
    if (ghosts.empty()) return owned.share();
    const Range own = a.map().owned_locally();
    Buffer<Item> all(device, a.map().size());
    device.copy(all.data(), ghosts.data(), own.begin * size_of<Item>);
    device.copy(all.data() + own.begin, owned.data(), owned.bytes());
    device.copy(all.data() + own.end, ghosts.data() + own.begin, (ghosts.size() - own.begin) * size_of<Item>);
    return all;
  });
}

}  // namespace dspmv
