#include "partition/product_balance.hpp"

#include "core/numbering.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {
namespace {

/// Collective. For each local row, its entries and all the work that they lead to in the later factors.
std::vector<Count> work_per_row(const Comm& comm, const GlobalCsr& a, const Partition& next_rows,
                                const std::vector<Count>& next_work) {
  const Numbering needed = collectively(comm, [&] { return Numbering(a.columns); });
  const std::vector<Count> needed_work = look_up(comm, next_rows, next_work, needed.members());
  return collectively(comm, [&] {
    std::vector<Count> work = lengths_of(a.starts);
    for (Index row = 0; row < a.rows(); ++row) {
      for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
        work[row] += needed_work[needed.number_of(a.columns[k])];
      }
    }
    return work;
  });
}

}  // namespace

Partition balance_products(const Comm& comm, Factors factors) {
  std::vector<Count> work = collectively(comm, [&] { return lengths_of(factors.back()->local.starts); });
  for (std::size_t next = factors.size() - 1; next > 0; --next) {
    work = work_per_row(comm, factors[next - 1]->local, factors[next]->partition, work);
  }
  return Partition::by_entries(comm, collectively(comm, [&] { return starts_of(work); }));
}

}  // namespace dspmv
