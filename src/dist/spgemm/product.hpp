#pragma once

#include <limits>
#include <optional>

#include "dist/spgemm/plan.hpp"

namespace dspmv {

/// Collective. A B, with the same bits on a rerun, or nothing if it would have more than `most` entries. On several
/// ranks, B is copied to make room for the rows of others, so a B that is not shared is not held twice.
template <Scalar T>
std::optional<DistributedCsr<T>> sparse_product_within(Count most, const DistributedCsr<T>& a, DistributedCsr<T> b) {
  std::vector<DistributedCsr<T>> both;
  both.push_back(a.share());
  both.push_back(std::move(b));
  const FetchedFactors<T> factors(std::move(both), {SumOrder::fixed});
  SpgemmPlan<T> plan(factors, default_cap(*a.context));
  if (a.context->comm.sum(plan.entries()) > most) return std::nullopt;
  return plan.form_all();
}

/// Collective. The same at any size.
template <Scalar T>
DistributedCsr<T> sparse_product(const DistributedCsr<T>& a, const DistributedCsr<T>& b) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): no product is larger
  return *sparse_product_within(std::numeric_limits<Count>::max(), a, b.share());
}

}  // namespace dspmv
