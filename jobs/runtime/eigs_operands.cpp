#include "jobs/runtime/eigs_operands.hpp"

#include "core/text.hpp"
#include "dist/matrix/move_rows.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "dist/matrix/symmetry.hpp"
#include "dist/matrix/transforms.hpp"
#include "dist/vector/units.hpp"
#include "jobs/runtime/solving.hpp"
#include "partition/graph/graph.hpp"

namespace dspmv {
namespace {

/// Collective. Returns whether the matrix is symmetric or Hermitian, and refuses it if the job needs that. The power
/// method does if the matrix is complex, since its dominant value would be complex too.
template <Scalar T>
bool test_symmetry(const EigsReading& reading, const DistributedCsr<T>& a, const std::string& name) {
  if (reading.symmetry == SymmetryNeed::none) return false;
  const bool is_graph = reading.transforms.laplacian != Laplacian::none;
  if (reading.symmetry == SymmetryNeed::for_power_method && !is_graph && !is_complex<T>) return equals_its_adjoint(a);
  const std::optional<Asymmetry> worst = find_asymmetry(a, is_graph);
  if (!worst) return true;
  if (worst->is_complex_symmetric) {
    throw SharedError(bad_input("{}: {}{}", name, describe_asymmetry(*worst), is_graph ? "" : ". Use --general"));
  }
  const std::string_view advice =
      is_complex<T> ? "--symmetrize for (A + A^H) / 2 unless the imaginary part is symmetric, or --mirror if one "
                      "triangle is stored and the diagonal is real"
                    : "--symmetrize for (A + A^T) / 2, or --mirror if one triangle is stored";
  throw SharedError(bad_input("{}: {}. Use {}{}", name, describe_asymmetry(*worst),
                              is_graph ? "" : "--general for the matrix as it is, ", advice));
}

/// Collective. A file that holds one triangle seldom says which, and may have a few strays in the other.
template <WideScalar V>
void require_mirrored_triangle(const Run& run, Symmetrization how, const DistributedRows<V>& a,
                               const std::string& name) {
  Count used = 0;
  Count ignored = 0;
  for_each_entry(run.comm(), a, [&](const Entry<V>& entry) {
    if (entry.row != entry.col && entry.value != 0) ++(is_used(how, entry.row, entry.col) ? used : ignored);
  });
  used = run.comm().sum(used);
  ignored = run.comm().sum(ignored);
  if (10 * used >= ignored) return;
  const auto [named, other] =
      how == Symmetrization::mirror_lower ? std::pair("lower", "upper") : std::pair("upper", "lower");
  throw SharedError(bad_input(
      "{0}: --mirror {1} would throw the matrix away: the {1} triangle{3} has {4}, and the {2} "
      "one {5}. Use --mirror {2}",
      name, named, other, run.is_transposed() ? " of its transpose" : "", count_entries(used), with_commas(ignored)));
}

/// Collective.
template <Scalar T>
DistributedRows<Wide<T>> symmetrized_as_asked(const Run& run, DistributedRows<Wide<T>> rows, Transforms transforms,
                                              const std::string& name) {
  if (transforms.symmetrization != Symmetrization::none) {
    require_mirrored_triangle(run, transforms.symmetrization, rows, name);
  }
  return symmetrized_unless_lossy(run.comm(), std::move(rows), transforms, run.options.balance(), symmetry_tolerance<T>,
                                  name);
}

}  // namespace

template <Scalar T>
ChangedMatrix<T> load_changed(const Run& run, const MatrixSource& source, const EigsReading& reading,
                              Checkpoints<T>& checkpoints) {
  const Transforms transforms = reading.transforms;
  if (transforms == Transforms() && run.options.partition != Partitioning::graph) {
    DistributedCsr<T> a = load_for_solver<T>(run, source, reading.small, checkpoints);
    const bool is_symmetric = test_symmetry(reading, a, source.name());
    return {std::move(a), 0, is_symmetric};
  }
  DistributedRows<Wide<T>> rows = load_on_hosts<T>(run, source, reading.small);
  checkpoints.identify(rows);
  rows = symmetrized_as_asked<T>(run, std::move(rows), transforms, source.name());
  const bool is_symmetric = transforms.symmetrization != Symmetrization::none ||
                            test_symmetry(reading, upload<T>(run.context(), rows, Lifetime::consumed), source.name());
  if (transforms.laplacian != Laplacian::none) {
    rows = laplacian_of(run.comm(), rows, transforms.laplacian, source.name());
  }
  // A degree or a half may lie beyond the range of T.
  const int exponent = transforms == Transforms() ? 0 : normalize(run.comm(), rows.local.values);
  return {upload_input<T>(run, std::move(rows), Lifetime::consumed), exponent, is_symmetric};
}

template <Scalar T>
DistributedCsr<T> load_mass(const Run& run, const MatrixSource& source, Symmetrization symmetrization,
                            const DistributedCsr<T>& a, Checkpoints<T>& checkpoints) {
  const Layout& layout = a.rows();
  if (symmetrization == Symmetrization::none && !layout.is_reordered()) {
    DistributedCsr<T> mass = load_on_devices<T>(run, source, Lifetime::kept, SmallEntries::needed);
    if (checkpoints.store() != nullptr) checkpoints.identify_mass(digest_on_devices(mass));
    return with_columns_in(with_rows_under(layout.partition(), std::move(mass)), a.cols());
  }
  DistributedRows<Wide<T>> rows = load_on_hosts<T>(run, source, SmallEntries::needed);
  if (checkpoints.store() != nullptr) checkpoints.identify_mass(digest_on_hosts(run.comm(), rows));
  rows = symmetrized_as_asked<T>(run, std::move(rows), {symmetrization}, source.name());
  const GlobalCsr<Wide<T>> mine = layout.is_reordered()
                                      ? with_rows_and_columns_in(layout, std::move(rows)).local
                                      : repartition_rows(run.comm(), std::move(rows.local), layout.partition());
  run.clock.enter(Phase::upload);
  return upload_rows<T>(run.context(), mine, layout, a.cols(), Lifetime::kept);
}

DSPMV_INSTANTIATE(load_changed);
DSPMV_INSTANTIATE(load_mass);

}  // namespace dspmv
