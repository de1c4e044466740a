#include "solvers/multigrid/multigrid.hpp"

#include <deque>

#include "dist/matrix/matrix.hpp"
#include "solvers/multigrid/block_size.hpp"
#include "solvers/multigrid/coarsening.hpp"
#include "solvers/multigrid/coarsest.hpp"
#include "solvers/multigrid/cycle.hpp"

namespace dspmv {
namespace {

/// The place of each row in its node.
template <Scalar T>
Buffer<int> kinds_of_rows(const DistributedCsr<T>& a, int block_size) {
  const Layout& rows = a.rows();
  if (!rows.is_reordered()) return multigrid_kernels_for(a).aggregation->places_in_nodes(rows.owned(), block_size);
  std::vector<int> kinds(rows.local_size());
  for (Index i = 0; i < std::ssize(kinds); ++i) kinds[i] = static_cast<int>(rows.file_index(i) % block_size);
  return {a.device(), kinds};
}

template <Scalar T>
SmoothErrors<T> smooth_errors_of(const DistributedCsr<T>& a, const MultigridSettings<T>& settings) {
  SmoothErrors<T> errors{settings.block_size ? *settings.block_size : detect_block_size(a)};
  collectively(a.context->comm, [&] {
    if (settings.near_null != nullptr) {
      errors.vectors = settings.near_null->width();
      errors.near_null = Buffer<T>::copy_of(a.device(), settings.near_null->view());
    }
    if (errors.has_kinds()) errors.kinds = kinds_of_rows(a, errors.block_size);
  });
  return errors;
}

/// The matrix with the scales of its rows and of its columns, ready for the cycle. The `ScaleFactors` say how each
/// applies.
template <Scalar T>
std::unique_ptr<Operator<Single<T>>> scaled_operator(DistributedCsr<T> a, ScaleFactors<T> rows,
                                                     const Buffer<T>& column_scales, ScaleFactors<T> columns,
                                                     Format format) {
  const Buffer<T> scales = by_column(a, column_scales);
  columns.scales = scales.data();
  Buffer<Single<T>> values = collectively(
      a.context->comm, [&] { return multigrid_kernels_for(a).scaling->scaled_values(a.local, rows, columns); });
  a.local.values = {};
  DeviceCsr<Single<T>> local(a.local.cols, std::move(a.local.starts), std::move(a.local.columns), std::move(values));
  return std::make_unique<Matrix<Single<T>>>(DistributedCsr<Single<T>>{a.context, a.distribution, std::move(local)},
                                             Orientation::plain, format);
}

template <Scalar T>
LevelSummary summary_of(const DistributedCsr<T>& a) {
  const Comm& comm = a.context->comm;
  return {a.shape().rows, comm.sum(a.local.entries()), comm.sum(a.local.rows > 0 ? 1 : 0)};
}

}  // namespace

/// A level's scales S make the system S A |S| y = S b of it, with x = |S| y. The cycle works on those systems.
template <Scalar T>
class Multigrid<T>::Hierarchy {
 public:
  using Stage = Cycle<Single<T>>::Stage;

  Hierarchy(const DistributedCsr<T>& a, const MultigridSettings<T>& settings)
      : context_(*a.context),
        is_hermitian_(settings.is_hermitian),
        keeps_aggregates_(settings.takes_new_values),
        keeps_signs_(!settings.must_be_definite) {
    SmoothErrors<T> errors = smooth_errors_of(a, settings);
    errors_ = {errors.block_size, errors.vectors, {}, keeps_aggregates_ ? errors.kinds.share() : Buffer<int>()};
    build(finest_level(a, std::move(errors)));
  }

  void set_values(const DistributedCsr<T>& a, bool is_hermitian) {
    if (!keeps_aggregates_) throw SharedError(failure("this multigrid has not kept what new values need"));
    is_hermitian_ = is_hermitian;
    build(finest_level(a, {errors_.block_size, errors_.vectors, {}, errors_.kinds.share()}));
  }

  [[nodiscard]] const std::vector<LevelSummary>& levels() const { return levels_; }
  [[nodiscard]] int block_size() const { return errors_.block_size; }
  [[nodiscard]] Count bytes() const { return cycle_->bytes(); }

  void reserve(int width) {
    if (width <= width_) return;
    cycle_->reserve(width);
    norms_ = collectively(context_.comm, [&] {
      return Buffer<double>(*context_.device, ScalingKernels<T>::workspace_for(scales_.size(), width));
    });
    width_ = width;
  }

  /// Each column is brought near 1 first, since a float has far less range than the caller's numbers.
  void apply(Block<const T> b, Block<T> y, Epilogue<T> epilogue) {
    reserve(b.width);
    ScalingKernels<T>& kernels = *context_.device->kernels<T>().multigrid().scaling;
    kernels.measure(b, scales_.data(), norms_.data());
    context_.transport->sum({norms_.data(), b.width});
    kernels.enter(b, scales_.data(), norms_.data(), cycle_->rhs());
    cycle_->run(b.width);
    kernels.leave(cycle_->solution(), scales_.data(), norms_.data(), b, y, epilogue);
  }

 private:
  void build(Level<T> level) {
    const bool is_repeated = cycle_ != nullptr;
    cycle_.reset();
    levels_.clear();
    width_ = 0;
    scales_ = level.scales.share();
    std::vector<Stage> stages;
    while (true) {
      levels_.push_back(summary_of(level.a));
      std::optional<Coarsening<T>> next = coarsening_of(level, stages.size(), is_repeated);
      stages.push_back(stage_of(std::move(level), next));
      if (!next) break;
      level = std::move(next->coarse);
    }
    cycle_ = std::make_unique<Cycle<Single<T>>>(std::move(stages), Smoother::of(is_hermitian_));
  }

  std::optional<Coarsening<T>> coarsening_of(const Level<T>& level, std::size_t depth, bool is_repeated) {
    if (level.a.shape().rows <= most_dense_rows) return std::nullopt;
    if (!keeps_aggregates_) return coarsen<T>(level, is_hermitian_, nullptr);
    if (!is_repeated) tentatives_.emplace_back();
    if (is_repeated && !tentatives_[depth]) return std::nullopt;
    return coarsen(level, is_hermitian_, &tentatives_[depth]);
  }

  /// It uses up the transfers. Only the finest matrix is regular enough, and used enough, to repay a conversion from
  /// CSR.
  [[nodiscard]] Stage stage_of(Level<T> level, std::optional<Coarsening<T>>& next) const {
    const Buffer<T>& fine = level.scales;
    Stage stage{};
    if (next) {
      const Buffer<T>& coarse = next->coarse.scales;
      stage.prolongator = scaled_operator<T>(std::move(next->prolongator), {fine.data(), false, true}, coarse,
                                             {nullptr, false, false}, Format::csr);
      stage.restrictor = scaled_operator<T>(std::move(next->restrictor), {coarse.data(), keeps_signs_, false}, fine,
                                            {nullptr, keeps_signs_, true}, Format::csr);
    } else if (const Index rows = level.a.shape().rows; rows > 0 && rows <= most_dense_rows) {
      auto [left, right] = pseudo_inverse(level, keeps_signs_);
      stage.prolongator = std::make_unique<Matrix<Single<T>>>(std::move(left), Orientation::plain, Format::csr);
      stage.restrictor = std::make_unique<Matrix<Single<T>>>(std::move(right), Orientation::plain, Format::csr);
    }
    stage.a = scaled_operator<T>(std::move(level.a), {fine.data(), keeps_signs_, false}, fine, {nullptr, false, false},
                                 level.is_finest ? Format::automatic : Format::csr);
    return stage;
  }

  const Context& context_;
  bool is_hermitian_;
  bool keeps_aggregates_;
  bool keeps_signs_;
  SmoothErrors<T> errors_;                              ///< Of the finest level, as far as new values need them.
  std::deque<std::optional<Tentative<T>>> tentatives_;  ///< Of each level that was too large for an inverse.
  std::vector<LevelSummary> levels_;

  Buffer<T> scales_;
  std::unique_ptr<Cycle<Single<T>>> cycle_;
  int width_ = 0;
  Buffer<double> norms_;
};

template <Scalar T>
Multigrid<T>::Multigrid(const DistributedCsr<T>& a, const MultigridSettings<T>& settings)
    : Operator<T>(*a.context, a.rows(), a.rows()), hierarchy_(std::make_unique<Hierarchy>(a, settings)) {}

template <Scalar T>
Multigrid<T>::~Multigrid() = default;

template <Scalar T>
void Multigrid<T>::set_values(const DistributedCsr<T>& a, bool is_hermitian) {
  hierarchy_->set_values(a, is_hermitian);
}

template <Scalar T>
const std::vector<LevelSummary>& Multigrid<T>::levels() const {
  return hierarchy_->levels();
}

template <Scalar T>
int Multigrid<T>::block_size() const {
  return hierarchy_->block_size();
}

template <Scalar T>
double Multigrid<T>::complexity() const {
  Count entries = 0;
  for (const LevelSummary& level : levels()) entries += level.entries;
  return entries == 0 ? 1 : static_cast<double>(entries) / static_cast<double>(levels().front().entries);
}

template <Scalar T>
Count Multigrid<T>::bytes() const {
  return hierarchy_->bytes();
}

template <Scalar T>
void Multigrid<T>::reserve(int width) {
  hierarchy_->reserve(width);
}

template <Scalar T>
void Multigrid<T>::multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) {
  hierarchy_->apply(x, y, epilogue);
}

DSPMV_INSTANTIATE_CLASS(Multigrid);

}  // namespace dspmv
