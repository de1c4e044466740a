#include "dist/spgemm/upload_factors.hpp"

#include "dist/matrix/row_transfer.hpp"
#include "dist/spgemm/balance.hpp"

namespace dspmv {

template <Scalar T>
FetchedFactors<T> upload_factors(const Context& context, Factors<Wide<T>> factors, Balance balance,
                                 ProductSettings settings, PhaseClock& clock) {
  const Comm& comm = context.comm;
  const auto upload_as = [&](std::size_t i, const DistributedRows<Wide<T>>& a) {
    clock.enter(Phase::upload);
    const Layout cols(
        comm, i + 1 < factors.size() ? factors[i + 1]->partition : column_partition(a.partition, a.shape().cols));
    return upload_rows<T>(context, a.local, {comm, a.partition}, cols, Lifetime::consumed);
  };
  std::vector<DistributedCsr<T>> uploaded;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    const std::size_t earliest = std::ranges::find(factors, factors[i]) - factors.begin();
    uploaded.push_back(earliest < i ? uploaded[earliest].share() : upload_as(i, *factors[i]));
  }
  if (balance == Balance::entries && comm.size() > 1) {
    clock.enter(Phase::partition);
    const Partition owners = balance_products<T>(uploaded, std::min(settings.staging_bytes, context.device->room()));
    uploaded.erase(uploaded.begin());  // the hosts move its rows, so that no device holds them twice
    GlobalCsr<Wide<T>> moved =
        repartition_rows(comm, collectively(comm, [&] { return factors.front()->local; }), owners);
    uploaded.insert(uploaded.begin(), upload_as(0, {owners, std::move(moved)}));
  }
  return {std::move(uploaded), settings};
}

DSPMV_INSTANTIATE(upload_factors);

}  // namespace dspmv
