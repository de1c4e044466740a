#include "dist/spgemm/factors.hpp"

namespace dspmv {

void require_conforming(Shape left, std::string_view left_name, Shape right, std::string_view right_name) {
  if (left.cols == right.rows) return;
  throw bad_input("cannot multiply {} ({} x {}) by {} ({} x {}): {} columns do not match {} rows", left_name, left.rows,
                  left.cols, right_name, right.rows, right.cols, left.cols, right.rows);
}

template <Scalar T>
FetchedFactors<T>::FetchedFactors(std::vector<DistributedCsr<T>> factors, ProductSettings settings)
    : context_(factors.front().context), order_(settings.order) {
  collectively(context_->comm, [&] {
    for (std::size_t i = 1; i < factors.size(); ++i) {
      require_conforming(factors[i - 1].shape(), "a matrix", factors[i].shape(), "another");
    }
  });
  const Layout rows = factors.front().rows();
  const Layout cols = factors.back().cols();
  // A factor's own columns must be the next one's own rows.
  const auto aligned = [&](std::size_t i) {
    const bool fits = i + 1 == factors.size() || factors[i].cols().partition() == factors[i + 1].rows().partition();
    return fits ? std::move(factors[i]) : with_columns_in(std::move(factors[i]), factors[i + 1].rows());
  };
  DistributedCsr<T> first = aligned(0);
  ColumnMap map = first.map();
  blocks_.push_back(std::move(first.local));
  for (std::size_t i = 1; i < factors.size(); ++i) {
    DistributedCsr<T> next = aligned(i);
    const RowFetch<T>& fetch = fetches_.emplace_back(next, map, settings.staging_bytes);
    MappedRows<T> fetched = fetch.rows(std::move(next));
    map = std::move(fetched.map);
    blocks_.push_back(std::move(fetched.csr));
  }
  result_ = std::make_shared<Distribution>(rows, cols, std::move(map));
}

template <Scalar T>
void FetchedFactors<T>::set_values(std::span<const DistributedCsr<T>> factors) {
  ++revision_;
  blocks_.front().values = factors.front().local.values.share();
  for (std::size_t i = 1; i < factors.size(); ++i) blocks_[i].values = fetches_[i - 1].values(factors[i]);
}

template <Scalar T>
Count FetchedFactors<T>::fetched_entries() const {
  Count entries = 0;
  for (const RowFetch<T>& fetch : fetches_) entries += fetch.received();
  return entries;
}

template <Scalar T>
DeviceCsr<T> FetchedFactors<T>::multiply(Range rows, std::size_t length) const {
  const auto times = [&](CsrView<T> left, const DeviceCsr<T>& right) {
    return context_->device->kernels<T>().count_product(left, right)->form(left, right.view(), order_);
  };
  DeviceCsr<T> result = times(blocks_[0].view().slice(rows), blocks_[1]);
  for (std::size_t next = 2; next < length; ++next) result = times(result.view(), blocks_[next]);
  return result;
}

DSPMV_INSTANTIATE_CLASS(FetchedFactors);

}  // namespace dspmv
