#include "dist/vector/units.hpp"
#include "io/output/output.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/runtime/find_singular_values.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {
namespace {

struct SvdsJob final : Job {
  SpectrumRequest spectrum;
  bool center = false;
  bool is_orientation_given = false;  ///< By --transpose, --transpose=false or --adjoint.
  std::string_view method = "auto";

  Usage usage() override {
    return {.operands = "A",
            .summary = "singular values and vectors, and principal components",
            .description = "Finds the largest singular values of A and their vectors, and checks them.",
            .example = "mpirun -np 4 dspmv svds cells.h5ad --center -k 50 -o pca.h5",
            .options = {flag_option("--center", center,
                                    "Subtracts each column's mean, which gives the principal components of the rows. A "
                                    "genes-by-cells file then needs `--transpose` or `--transpose=false`.")
                            .see("solvers.md#svds"),
                        word_option("--method", method, {"auto", "iterative"},
                                    "Chooses the method. Both names mean Golub-Kahan bidiagonalisation.")},
            .groups = spectrum.groups(common.output)};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(1);
    spectrum.iteration.settle();
    is_orientation_given = arguments.has("--transpose") || common.adjoint_flag;
    if (!common.output.empty()) require_dense_extension(common.output, "singular vectors");
    return {.checkpoint = spectrum.iteration.checkpoint.path, .is_random = true};
  }

  /// The file format has the same keys for singular values as for eigenvalues.
  [[nodiscard]] ProblemKeys problem_keys() const {
    return {{"--method", "iterative"},
            {"--which", "largest"},
            {"--basis", spectrum.basis ? std::to_string(*spectrum.basis) : "the default"},
            {"--center", center ? "on" : "off"},
            {"symmetrization", "none"},
            {"--laplacian", "none"}};
  }

  void run(const Run& run) const override;
};

/// Collective.
void require_observations(const SvdsJob& job, const MatrixSource& source) {
  if (source.shape().rows < 2) throw SharedError(bad_input("{}: --center needs at least two rows", source.name()));
  if (job.is_orientation_given || source.remarks.genes != Genes::rows) return;
  throw SharedError(bad_input(
      "{}: such a file is genes by cells, and --center takes the rows for observations; add --transpose for the usual "
      "PCA of the cells, or --transpose=false to take it as it is",
      source.name()));
}

/// Collective.
template <Scalar T>
void conclude_pca(const Run& run, const SpectrumReport<T>& spectrum_report, SolverReference<T>& reference) {
  const SpectrumInput<T>& input = spectrum_report.input();
  std::vector<double> variances;
  std::vector<double> ratios;
  for (const long double value : spectrum_report.values()) {
    variances.push_back(
        scaled_back(static_cast<double>(value * value / (input.shape.rows - 1)), 0, "the explained variance"));
    ratios.push_back(input.centering.squares == 0 ? 0 : static_cast<double>(value * value / input.centering.squares));
  }
  spectrum_report.describe(
      [&](int i) { return fmt::format("   variance {:.6g}, {:.2f}% of all", variances[i], 100 * ratios[i]); });
  run.report["result"]["explained_variance"] = variances;
  run.report["result"]["explained_variance_ratio"] = ratios;
  if (!run.comm().is_root()) variances = ratios = {};
  spectrum_report.conclude(
      reference,
      {{"mean", input.centering.means}, {"explained_variance", variances}, {"explained_variance_ratio", ratios}});
}

template <Scalar T>
void run_svds(const Run& run, const SvdsJob& job, const MatrixSource& source) {
  SvdsRequest<Wide<T>> request{
      job.spectrum.for_solver(run.options, std::min(source.shape().rows, source.shape().cols))};
  if (job.center) require_observations(job, source);
  Checkpoints<T> checkpoints(run, job.spectrum.iteration.checkpoint, job.problem_keys());
  checkpoints.identify("-k", std::to_string(request.k));
  SolverReference<T> reference(run, source, run.orientation(), {.is_centered = job.center}, Sides::both);
  DistributedCsr<T> a = load_for_solver<T>(run, source, SmallEntries::may_vanish, checkpoints);
  SpectrumInput<T> input{source.shape(), describe_input(run, source.name(), a, run.orientation()), run.orientation()};
  if (job.center) {
    const Layout& cols = a.cols();
    input.preprocessing.is_centered = true;
    input.centering = center_full_columns(a);
    input.centering.means = cols.to_file_order(input.centering.means, cols.partition());
    request.means = input.centering.means_left;
  }

  const SpectrumReport<T> spectrum_report =
      find_singular_values(run, std::move(a), std::move(input), request, checkpoints, job.spectrum.iteration.repeat);
  if (job.center) {
    conclude_pca(run, spectrum_report, reference);
  } else {
    spectrum_report.describe();
    spectrum_report.conclude(reference);
  }
}

void SvdsJob::run(const Run& run) const {
  const Input a = open_for_solver(run);
  with_scalar(common.precision, a.field, [&]<Scalar T> { run_svds<T>(run, *this, *a.source); });
}

}  // namespace

std::unique_ptr<Job> svds_job() {
  return std::make_unique<SvdsJob>();
}

}  // namespace dspmv
