#include "solvers/krylov/operator_pair.hpp"

#include <cmath>

#include "solvers/row_lengths.hpp"

namespace dspmv {
namespace {

/// Collective. The lengths are real in value.
template <Scalar T>
LightRows lightest_of(const Comm& comm, const std::vector<T>& local) {
  constexpr int least = std::numeric_limits<Real<T>>::min_exponent - std::numeric_limits<Real<T>>::digits;
  std::vector<Count> counts(std::numeric_limits<Real<T>>::max_exponent - least);
  for (const T element : local) {
    if (element != 0 && is_finite(element)) ++counts[std::ilogb(real_part(element)) - least];
  }
  counts = comm.sum_each(std::move(counts));
  std::inclusive_scan(counts.begin(), counts.end(), counts.begin());
  const auto after = [&](Count rows) {
    return std::ldexp(2.0, least + static_cast<int>(std::ranges::upper_bound(counts, rows) - counts.begin()));
  };
  return {after(0), after(counts.back() / 8)};
}

}  // namespace

template <Scalar T>
OperatorPair<T>::OperatorPair(Operator<T>& a, Operator<T>* adjoint, int widest) : operators_{&a} {
  if (adjoint != nullptr) operators_.push_back(adjoint);
  for (Operator<T>* product : operators_) product->reserve(widest);
  work_.emplace_back(a.context(), a.domain(), widest);
  work_.emplace_back(a.context(), a.range(), widest);
}

template <Scalar T>
std::vector<Basis<T>> OperatorPair<T>::make_bases(int capacity) const {
  std::vector<Basis<T>> bases;
  bases.reserve(operators_.size());
  for (const Operator<T>* product : operators_) bases.emplace_back(context(), product->domain(), capacity);
  return bases;
}

template <Scalar T>
Count OperatorPair<T>::columns_in(Count bytes) const {
  Count column_bytes = 1;
  for (const Operator<T>* product : operators_) column_bytes += Basis<T>::stride_for(product->domain()) * size_of<T>;
  return -context().comm.max(-std::max<Count>(bytes, 0) / column_bytes);
}

template <Scalar T>
Count OperatorPair<T>::columns_in_memory() const {
  // A host must also hold the result while it is checked and written.
  const Device& device = *context().device;
  return columns_in((device.room() / (device.is_host() ? 2 : 1)) - (2 * dense_workspace_bytes));
}

template <Scalar T>
Count OperatorPair<T>::room_for_columns() const {
  const Count in_one_array = columns_in(context().device->largest_array());
  return std::min(in_one_array, columns_in_memory());
}

template <Scalar T>
LightRows OperatorPair<T>::light_rows() {
  if (light_rows_) return *light_rows_;
  LightRows least{INFINITY, INFINITY};
  for (Operator<T>* a : operators_) {
    const Vector<T> lengths = estimate_row_lengths<T>(context(), a->domain(), a->range(), 1,
                                                      [&](const Vector<T>& x, Vector<T>& y) { a->apply(x, y); });
    const auto [lightest, octile] = lightest_of(context().comm, lengths.local_part());
    least = {std::min(least.lightest, lightest), std::min(least.octile, octile)};
  }
  return light_rows_.emplace(least);
}

DSPMV_INSTANTIATE_CLASS(OperatorPair);

}  // namespace dspmv
