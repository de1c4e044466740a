#include "dist/spgemm/balance.hpp"

#include "partition/redistribute.hpp"

namespace dspmv {
namespace {

/// Collective. For each local row, its entries and all the work that they lead to in the later factors.
template <Scalar T>
std::vector<Count> work_per_row(const DistributedCsr<T>& a, const Partition& next_rows,
                                const std::vector<Count>& next_work, Count room) {
  const Comm& comm = a.context->comm;
  const std::vector<Index> columns = collectively(comm, [&] {
    std::vector<Index> numbers(a.map().size());
    for (Index local = 0; local < a.map().size(); ++local) numbers[local] = a.map().global(local);
    return numbers;
  });
  const std::vector<Count> weights = look_up(comm, next_rows, next_work, columns);
  return collectively(comm, [&] {
    return a.device().spilling_if((std::ssize(weights) + a.local.rows) * size_of<Count> > room, [&] {
      return a.kernels().weigh_rows(a.local.view(), Buffer<Count>(a.device(), weights).data());
    });
  });
}

}  // namespace

template <Scalar T>
Partition balance_products(std::span<const DistributedCsr<T>> factors, Count room) {
  const DistributedCsr<T>& last = factors.back();
  const Comm& comm = last.context->comm;
  std::vector<Count> work =
      collectively(comm, [&] { return lengths_of(download(last.device(), last.local.starts.view())); });
  for (std::size_t next = factors.size() - 1; next > 0; --next) {
    work = work_per_row(factors[next - 1], factors[next].rows().partition(), work, room);
  }
  return Partition::by_entries(comm, collectively(comm, [&] { return starts_of(work); }));
}

DSPMV_INSTANTIATE(balance_products);

}  // namespace dspmv
