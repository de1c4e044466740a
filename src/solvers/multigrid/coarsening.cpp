#include "solvers/multigrid/coarsening.hpp"

#include "dist/spgemm/product.hpp"
#include "solvers/multigrid/jacobi_step.hpp"

namespace dspmv {
namespace {

template <Scalar T>
JacobiStep<T> jacobi_step_for(const Level<T>& level, bool is_hermitian) {
  const SmoothErrors<T>& errors = level.errors;
  // Not a round number, or the entries of a stencil would tie with it, and rounding would decide.
  constexpr double threshold = 0.2517;
  // The 1-norm of a row overstates its effect more if it has whole nodes.
  double damping = errors.vectors > 0 && errors.block_size > 1 ? 2 : 1.5;
  if (!is_hermitian) damping = 1.2;  // a longer step makes the coarse levels of a convection unstable
  // Moving weak entries to the diagonal keeps the constants, but no other near-null vector.
  const StrengthRule rule{errors.vectors > 0 ? 0 : threshold, damping, false};
  const Buffer<int> kinds = errors.has_kinds() ? by_column(level.a, errors.kinds) : Buffer<int>();
  return jacobi_step(level.a, rule, kinds.data());
}

template <Scalar T>
Tentative<T> shared(const Tentative<T>& tentative) {
  return {tentative.prolongator.share(), tentative.near_null.share()};
}

template <Scalar T>
struct Transfers {
  DistributedCsr<T> prolongator;
  DistributedCsr<T> restrictor;
  Buffer<T> near_null;
};

/// P = (I - W A) T and R = T^H (I - A W), which for a Hermitian A is P^H. Unless it `smooths`, they are T and T^H. Each
/// matrix goes as soon as it has served, since this is where the set-up holds most.
template <Scalar T>
std::optional<Transfers<T>> make_transfers(const Level<T>& level, bool is_hermitian, bool smooths,
                                           std::optional<Tentative<T>>* kept) {
  std::optional<JacobiStep<T>> step = jacobi_step_for(level, is_hermitian);
  std::optional<Tentative<T>> tentative = [&]() -> std::optional<Tentative<T>> {
    if (kept != nullptr && *kept) return shared(**kept);
    return level.errors.vectors > 0 ? tentative_of_vectors(level, step->matrix) : tentative_of_constants(step->matrix);
  }();
  if (!tentative) return std::nullopt;
  if (kept != nullptr) *kept = shared(*tentative);
  Buffer<T> near_null = std::move(tentative->near_null);

  const auto smoothed = [&] { return sparse_product(step->matrix, tentative->prolongator); };
  if (smooths && !is_hermitian) {
    DistributedCsr<T> adjoint = oriented_csr(tentative->prolongator, Orientation::adjoint);
    DistributedCsr<T> prolongator = smoothed();
    tentative.reset();
    return Transfers<T>{std::move(prolongator), sparse_product(adjoint, weighted_on_the_right(std::move(*step))),
                        std::move(near_null)};
  }
  DistributedCsr<T> prolongator = smooths ? smoothed() : tentative->prolongator.share();
  step.reset();
  tentative.reset();
  return Transfers<T>{prolongator.share(), oriented_csr(prolongator, Orientation::adjoint), std::move(near_null)};
}

/// R A P, unless it or A P has more than `most` entries.
template <Scalar T>
std::optional<DistributedCsr<T>> galerkin_product(const DistributedCsr<T>& a, const Transfers<T>& transfers,
                                                  Count most) {
  std::optional<DistributedCsr<T>> half = sparse_product_within(most, a, transfers.prolongator.share());
  return half ? sparse_product_within(most, transfers.restrictor, std::move(*half)) : std::nullopt;
}

template <Scalar T>
Buffer<T> scales_of(const DistributedCsr<T>& a) {
  return collectively(a.context->comm, [&] { return multigrid_kernels_for(a).scaling->scales(square_rows(a)); });
}

template <Scalar T>
Level<T> next_level(const Level<T>& fine, Transfers<T>& transfers, DistributedCsr<T> a) {
  const DistributedCsr<T>& r = transfers.restrictor;
  const MultigridKernels<T>& kernels = multigrid_kernels_for(r);
  const SmoothErrors<T>& errors = fine.errors;
  Buffer<T> coarse_scales = scales_of(a);
  Level<T> coarse{
      std::move(a),
      std::move(coarse_scales),
      {errors.vectors > 0 ? errors.vectors : errors.block_size, errors.vectors, std::move(transfers.near_null)}};
  const Buffer<double> masses = by_column(r, collectively(r.context->comm, [&] {
                                            return kernels.scaling->masses(fine.scales.view(), fine.growths.data());
                                          }));
  const Buffer<int> kinds = errors.has_kinds() ? by_column(r, errors.kinds) : Buffer<int>();
  collectively(r.context->comm, [&] {
    coarse.growths =
        kernels.scaling->inherit_growths(r.local.view(), masses.data(), most_rounding_growth<T>, coarse.scales.data());
    if (errors.has_kinds()) coarse.errors.kinds = kernels.aggregation->inherit_kinds(r.local.view(), kinds.data());
  });
  return coarse;
}

}  // namespace

template <Scalar T>
Level<T> finest_level(const DistributedCsr<T>& a, SmoothErrors<T> errors) {
  return {.a = a.share(), .scales = scales_of(a), .errors = std::move(errors), .is_finest = true};
}

template <Scalar T>
std::optional<Coarsening<T>> coarsen(const Level<T>& level, bool is_hermitian, std::optional<Tentative<T>>* kept) {
  // Around the hubs of a graph, smoothing would fill the coarse matrix. Such a level goes without.
  const Count entries = level.a.context->comm.sum(level.a.local.entries());
  const Count affordable = 3 * entries * std::max(1, level.errors.vectors / level.errors.block_size);
  for (const bool smooths : {true, false}) {
    std::optional<Transfers<T>> transfers = make_transfers(level, is_hermitian, smooths, kept);
    if (!transfers) break;
    if (auto a = galerkin_product(level.a, *transfers, smooths ? affordable : std::numeric_limits<Count>::max())) {
      Level<T> coarse = next_level(level, *transfers, std::move(*a));
      return Coarsening<T>{std::move(transfers->prolongator), std::move(transfers->restrictor), std::move(coarse)};
    }
  }
  return std::nullopt;
}

DSPMV_INSTANTIATE(finest_level);
DSPMV_INSTANTIATE(coarsen);

}  // namespace dspmv
