#include "dist/matrix/column_statistics.hpp"

#include <cmath>

#include "device/csr/transpose.hpp"

namespace dspmv {
namespace {

/// weight |x|^2
Extended weighted_square(Extended weight, Extended x) {
  return weight * x * x;
}

Extended weighted_square(Extended weight, Complex<Extended> x) {
  return weighted_square(weight, x.re) + weighted_square(weight, x.im);
}

/// Some entries of one column.
template <Scalar T>
struct Stretch {
  Count column;
  Extended size;
  ExtendedOf<T> mean;
  Extended spread;  ///< The sum of the squared distances from the mean.

  [[nodiscard]] Extended squares_about(ExtendedOf<T> centre) const {
    return spread + weighted_square(size, mean - centre);
  }
};

/// The part of a list by local column that this rank owns.
template <typename To, typename From>
std::vector<To> owned_part(const std::vector<From>& list, const ColumnMap& map) {
  return {list.begin() + map.owned_locally().begin, list.begin() + map.owned_locally().end};
}

/// The device sums up short stretches of each column, and the hosts add those up. Every member is collective.
template <Scalar T>
class ColumnMoments {
 public:
  explicit ColumnMoments(const DistributedCsr<T>& a) : distribution_(a.distribution) {
    collectively(a.context->comm, [&] {
      const DeviceCsr<T> columns = transpose_block(a.device(), a.local.share());
      starts_ = download(a.device(), columns.starts.view());
      std::vector<Count> bounds{0};
      for_each_stretch([&](Count /*column*/, Range entries) { bounds.push_back(entries.end); });
      moments_ = a.kernels().statistics().moments(columns.values.data(), Buffer<Count>(a.device(), bounds).view());
    });
  }

  /// For each local column, the sum of `term` over its stretches on all ranks.
  template <typename Term = Extended>
  [[nodiscard]] std::vector<Term> sum(const std::function<std::type_identity_t<Term>(const Stretch<T>&)>& term) const {
    const Comm& comm = distribution_->comm();
    const HaloPlan& halo = distribution_->halo();
    const ColumnMap& map = distribution_->map();
    std::vector<Term> sums = collectively(comm, [&] { return std::vector<Term>(map.size()); });
    auto next = moments_.begin();
    for_each_stretch([&](Count column, Range entries) {
      const auto [scale, origin, offset, spread] = *next++;
      const Extended unit = 1 / scale;
      sums[column] += term({column, static_cast<Extended>(entries.size()), (ExtendedOf<T>{origin} + offset) * unit,
                            spread * unit * unit});
    });

    Term* owned = sums.data() + map.owned_locally().begin;
    std::vector<Term> ghosts = collectively(comm, [&] { return std::vector<Term>(halo.ghosts); });
    for (Count i = 0; i < halo.ghosts; ++i) ghosts[i] = sums[map.local_of_ghost(i)];
    std::vector<Term> shared = comm.exchange<Term>(ghosts, counts_by_rank(comm, halo.ghost_ranges)).items;
    for (std::size_t i = 0; i < shared.size(); ++i) owned[halo.shared[i]] += shared[i];
    for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = owned[halo.shared[i]];
    ghosts = comm.exchange<Term>(shared, counts_by_rank(comm, halo.shared_ranges)).items;
    for (Count i = 0; i < halo.ghosts; ++i) sums[map.local_of_ghost(i)] = ghosts[i];
    return sums;
  }

  [[nodiscard]] std::vector<ExtendedOf<T>> means() const {
    std::vector<ExtendedOf<T>> sums =
        sum<ExtendedOf<T>>([](const Stretch<T>& stretch) { return stretch.size * stretch.mean; });
    for (ExtendedOf<T>& total : sums) total /= static_cast<Extended>(distribution_->shape().rows);
    return sums;
  }

 private:
  void for_each_stretch(const auto& visit) const {
    constexpr Count longest = 256;
    for (Count column = 0; column + 1 < std::ssize(starts_); ++column) {
      const Count end = starts_[column + 1];
      for (Count k = starts_[column]; k < end; k += longest) visit(column, Range{k, std::min(k + longest, end)});
    }
  }

  std::shared_ptr<const Distribution> distribution_;
  std::vector<Count> starts_;
  std::vector<Moments<Wide<T>>> moments_;
};

}  // namespace

template <Scalar T>
Centering<Wide<T>> center_full_columns(DistributedCsr<T>& a) {
  const Comm& comm = a.context->comm;
  const auto rows = static_cast<Extended>(a.shape().rows);
  ColumnMoments<T> columns(a);
  const std::vector<Extended> counts = columns.sum([](const Stretch<T>& stretch) { return stretch.size; });
  const std::vector<ExtendedOf<T>> means = columns.means();
  if (comm.sum(std::ranges::count(counts, rows)) > 0) {
    collectively(comm, [&] {
      std::vector<T> shifts(means.size());
      for (std::size_t j = 0; j < shifts.size(); ++j) shifts[j] = counts[j] == rows ? static_cast<T>(means[j]) : T{0};
      a.kernels().subtract_by_column(a.local, Buffer<T>(a.device(), shifts).data());
    });
    columns = ColumnMoments<T>(a);
  }
  const std::vector<ExtendedOf<T>> left = columns.means();
  const std::vector<Extended> spreads =
      columns.sum([&](const Stretch<T>& stretch) { return stretch.squares_about(left[stretch.column]); });

  Extended squares = 0;
  for (Count j = a.map().owned_locally().begin; j < a.map().owned_locally().end; ++j) {
    squares += spreads[j] + weighted_square(rows - counts[j], left[j]);
  }
  return {owned_part<Wide<T>>(means, a.map()), owned_part<Wide<T>>(left, a.map()), comm.sum(squares)};
}

template <Scalar T>
std::vector<long double> column_norms(const DistributedCsr<T>& a) {
  std::vector<Extended> norms = owned_part<Extended>(
      ColumnMoments<T>(a).sum([](const Stretch<T>& stretch) { return stretch.squares_about(0); }), a.map());
  for (Extended& norm : norms) norm = std::sqrt(norm);
  return norms;
}

DSPMV_INSTANTIATE(center_full_columns);
DSPMV_INSTANTIATE(column_norms);

}  // namespace dspmv
