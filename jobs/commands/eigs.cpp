#include "core/text.hpp"
#include "dist/matrix/structure.hpp"
#include "dist/matrix/transforms.hpp"
#include "jobs/reports/spectrum_report.hpp"
#include "jobs/runtime/checkpoints.hpp"
#include "jobs/runtime/inputs.hpp"
#include "jobs/runtime/solving.hpp"

namespace dspmv {
namespace {

/// Collective.
Method choose_method(const Options& options, const MatrixSource& source) {
  constexpr Index most_rows_for_dense = 128;
  const auto [rows, cols] = source.shape();
  if (rows != cols) {
    throw SharedError(
        bad_input("{}: eigs needs a square matrix, and this is {} x {}; svds takes any", source.name(), rows, cols));
  }
  if (options.method == Method::jacobi && rows > most_jacobi_rows) {
    throw SharedError(
        bad_input("{}: the dense Jacobi method, which --all uses, takes up to {} rows, and this has {}; use -k",
                  source.name(), with_commas(most_jacobi_rows), with_commas(rows)));
  }
  if (options.method != Method::automatic) return options.method;
  return rows <= most_rows_for_dense ? Method::jacobi : Method::iterative;
}

/// Collective.
template <Scalar T>
void require_symmetry(const Run& run, const DistributedRows& a, const std::string& name) {
  const bool is_graph = run.options.transforms.laplacian != Laplacian::none;
  const std::optional<Entry> worst = find_asymmetry(run.comm(), a, symmetry_tolerance<T>, is_graph);
  if (!worst) return;
  throw SharedError(
      bad_input("{}: the matrix is not symmetric: {}. Use --symmetrize for (A + A^T) / 2, or --mirror if one triangle "
                "is stored{}",
                name, describe_asymmetry(*worst), is_graph ? "" : ", or --method power for the dominant pair"));
}

/// Collective. A file that holds one triangle seldom says which, and may have a few strays in the other.
void require_mirrored_triangle(const Run& run, const DistributedRows& a, const std::string& name) {
  const Symmetrization how = run.options.transforms.symmetrization;
  Count used = 0;
  Count ignored = 0;
  for_each_entry(run.comm(), a, [&](const Entry& entry) {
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
      name, named, other, run.options.transpose ? " of its transpose" : "", count_entries(used), with_commas(ignored)));
}

/// Collective. Reads the matrix and changes it, and fills in the subject.
template <Scalar T>
SplitMatrix<T> load_changed(const Run& run, const MatrixSource& source, SpectrumInput& input,
                            Checkpoints<T>& checkpoints) {
  const Comm& comm = run.comm();
  const auto [symmetrization, laplacian] = run.options.transforms;
  DistributedRows rows = load_rounded<T>(run, source);
  checkpoints.identify(rows);
  if (symmetrization != Symmetrization::none) require_mirrored_triangle(run, rows, source.name());
  rows = symmetrized(comm, std::move(rows), symmetrization, run.options.balance());
  const bool needs_symmetry = run.options.method != Method::power || laplacian != Laplacian::none;
  if (needs_symmetry && symmetrization == Symmetrization::none) require_symmetry<T>(run, rows, source.name());
  const bool is_general = !needs_symmetry && symmetrization == Symmetrization::none;
  input.is_symmetric = !is_general || symmetries_of(comm, rows).values;
  if (laplacian != Laplacian::none) rows = laplacian_of(comm, rows, laplacian, source.name());
  input.preprocessing = {.transforms = run.options.transforms,
                         .exponent = normalize_values<double>(comm, {rows.local.values})};

  SplitMatrix<T> parts = split_input<T>(run, std::move(rows));
  input.entries = describe_input(run, source.name(), parts, run.orientation());
  return parts;
}

/// Collective.
template <Scalar T>
Spectrum<T> solve(Method method, Operator<T>& a, Operator<T>* transposed, const SpectrumOptions& options,
                  const Monitor<T>& monitor) {
  if (method == Method::jacobi) return jacobi(a, options);
  return method == Method::power ? power_iteration(a, transposed, options, monitor) : lanczos(a, options, monitor);
}

}  // namespace

template <Scalar T>
void run_eigs(const Run& run) {
  const std::unique_ptr<MatrixSource> source = open_for_solver(run);
  const Method method = choose_method(run.options, *source);
  SpectrumOptions options = spectrum_options(run.options, source->shape().rows);
  SpectrumInput input{.shape = source->shape(), .orientation = run.orientation()};
  Checkpoints<T> checkpoints(run);
  checkpoints.identify("-k", std::to_string(options.count));
  std::optional<SplitMatrix<T>> parts = load_changed<T>(run, *source, input, checkpoints);
  checkpoints.identify("scale", std::to_string(input.preprocessing.exponent));

  Spectrum<T> spectrum;
  const double seconds = time_solves(run, options.count, [&](const Observer& observer, bool is_last) {
    spectrum = {};
    Matrix<T> a(run.context, *parts, Orientation::plain, Format::automatic, run.clock);
    std::optional<Matrix<T>> transposed;
    if (!input.is_symmetric && !options.tolerance) {
      transposed.emplace(run.context, *parts, Orientation::transposed, Format::automatic, run.clock);
    }
    run.clock.enter(Phase::upload);
    if (is_last) parts.reset();
    run.clock.enter(Phase::compute);
    spectrum = solve<T>(method, a, transposed ? &*transposed : nullptr, options, {observer, checkpoints.store()});
  });

  const SpectrumReport<T> spectrum_report(run, input, std::move(spectrum), seconds);
  spectrum_report.describe();
  spectrum_report.conclude();
}

DSPMV_INSTANTIATE(run_eigs);

}  // namespace dspmv
