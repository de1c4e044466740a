#include "dist/spgemm/upload_factors.hpp"

#include "dist/matrix/row_transfer.hpp"

namespace dspmv {

template <RealScalar T>
FetchedFactors<T> upload_factors(const Context& context, Factors factors, Balance balance, ProductSettings settings,
                                 PhaseClock& clock) {
  const Comm& comm = context.comm;
  std::vector<const DistributedRows*> sources(factors.begin(), factors.end());
  std::optional<DistributedRows> moved;
  if (balance == Balance::entries && comm.size() > 1) {
    clock.enter(Phase::partition);
    const Partition owners = balance_products(comm, factors);
    moved = {owners, repartition(comm, collectively(comm, [&] { return factors.front()->local; }), owners)};
    sources.front() = &*moved;
  }

  clock.enter(Phase::upload);
  std::vector<DistributedCsr<T>> uploaded;
  for (auto source = sources.begin(); source != sources.end(); ++source) {
    if (const auto earlier = std::find(sources.begin(), source, *source); earlier != source) {
      uploaded.push_back(uploaded[earlier - sources.begin()].share());
      continue;
    }
    const DistributedRows& a = **source;
    const Layout cols(
        comm, source + 1 != sources.end() ? source[1]->partition : column_partition(a.partition, a.shape().cols));
    uploaded.push_back(upload_rows<T>(context, a.local, {comm, a.partition}, cols, Lifetime::consumed));
  }
  return {uploaded, settings};
}

DSPMV_INSTANTIATE(upload_factors);

}  // namespace dspmv
