#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {
namespace {

template <Scalar T, typename Element>
bool have_same_bits(CsrKernels<T>& kernels, const Buffer<Element>& a, const Buffer<Element>& b) {
  const auto words = [](const Buffer<Element>& buffer) {
    return View<const std::uint32_t>{reinterpret_cast<const std::uint32_t*>(buffer.data()),
                                     buffer.bytes() / size_of<std::uint32_t>};
  };
  return a.data() == b.data() || kernels.are_equal(words(a), words(b));
}

/// Collective.
bool holds_everywhere(const Comm& comm, const std::function<bool()>& test) {
  return comm.sum(collectively(comm, test) ? 0 : 1) == 0;
}

}  // namespace

template <Scalar T>
ColumnMap number_columns(Device& device, Indices columns, const Layout& cols, LocalIndex* local) {
  CsrKernels<T>& kernels = device.kernels<T>().csr();
  const Range owned = mappable_part(cols);
  const bool owns_all = owned.size() == cols.total();
  ColumnMap map(owned, owns_all ? std::vector<Index>() : kernels.ghosts_among(columns, owned));
  kernels.renumber(columns, DeviceColumnMap(device, map, columns.size).view(), local);
  return map;
}

template <Scalar T>
std::pair<ColumnMap, Buffer<LocalIndex>> renumbered(Device& device, Indices columns, const Layout& cols) {
  const bool spills =
      must_spill(device.room(), columns.size * entry_bytes<T>, Lifetime::consumed, cols.local_size() < cols.total());
  Buffer<LocalIndex> local = device.spilling_if(spills, [&] { return Buffer<LocalIndex>(device, columns.size); });
  ColumnMap map = number_columns<T>(device, columns, cols, local.data());
  return {std::move(map), std::move(local)};
}

template <Scalar T>
DistributedCsr<T> with_columns_in(DistributedCsr<T> a, const Layout& cols) {
  return collectively(cols.comm(), [&]() -> DistributedCsr<T> {
    ColumnMap map = a.map();
    if (map.owned() != mappable_part(cols) || !map.ghosts().empty()) {
      const DeviceColumnMap old_map(a.device(), map);
      Buffer<LocalIndex>& columns = a.local.columns;
      const Indices global(columns.view(), old_map.view());
      if (columns.is_exclusive()) {
        map = number_columns<T>(a.device(), global, cols, columns.data());
      } else {
        std::tie(map, columns) = renumbered<T>(a.device(), global, cols);
      }
      a.local.cols = map.size();
    }
    return {a.context, std::make_shared<Distribution>(a.rows(), cols, std::move(map)), std::move(a.local)};
  });
}

template <Scalar T>
Vector<T> diagonal_of(const DistributedCsr<T>& a) {
  Vector<T> diagonal(*a.context, a.rows());
  collectively(a.context->comm, [&] {
    const DeviceColumnMap map(a.device(), a.map());
    a.kernels().diagonal(a.local.view(), map.view(), a.rows().owned().begin, diagonal.view().data);
  });
  return diagonal;
}

template <Scalar T>
bool have_same_pattern(const DistributedCsr<T>& a, const DistributedCsr<T>& b) {
  return holds_everywhere(a.context->comm, [&] {
    return a.rows().partition() == b.rows().partition() && a.cols().partition() == b.cols().partition() &&
           a.map() == b.map() && have_same_bits(a.kernels(), a.local.starts, b.local.starts) &&
           have_same_bits(a.kernels(), a.local.columns, b.local.columns);
  });
}

DSPMV_INSTANTIATE(number_columns);
DSPMV_INSTANTIATE(renumbered);
DSPMV_INSTANTIATE(with_columns_in);
DSPMV_INSTANTIATE(diagonal_of);
DSPMV_INSTANTIATE(have_same_pattern);

}  // namespace dspmv
