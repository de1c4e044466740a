#include "jobs/commands/svds.hpp"

#include "dist/matrix/rank_one_update.hpp"
#include "dist/matrix/transforms.hpp"
#include "dist/vector/units.hpp"
#include "io/output/output.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/runtime/inputs.hpp"
#include "jobs/runtime/solving.hpp"

namespace dspmv {
namespace {

struct SvdsJob final : Job {
  SpectrumRequest spectrum;
  bool center = false;
  bool is_orientation_given = false;  ///< By --transpose or --transpose=false.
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
    is_orientation_given = arguments.has("--transpose");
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

/// Collective. The means are those of this rank's columns.
template <Scalar T>
Spectrum<T> centered_svds(Operator<T>& a, Operator<T>& transposed, const std::vector<T>& means,
                          const SpectrumOptions& options, const Monitor<T>& monitor) {
  const std::vector<T> ones(a.range().local_size(), 1);
  RankOneUpdate<T> centered(a, ones, means);
  RankOneUpdate<T> centered_transposed(transposed, means, ones);
  return golub_kahan(centered, centered_transposed, options, monitor);
}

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
void conclude_pca(const Run& run, const SpectrumReport<T>& spectrum_report) {
  const SpectrumInput& input = spectrum_report.input();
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
      {{"mean", input.centering.means}, {"explained_variance", variances}, {"explained_variance_ratio", ratios}});
}

template <Scalar T>
void run_svds(const Run& run, const SvdsJob& job) {
  const std::unique_ptr<MatrixSource> source = open_for_solver(run);
  const SpectrumOptions options =
      job.spectrum.for_solver(run.options, std::min(source->shape().rows, source->shape().cols));
  if (job.center) require_observations(job, *source);
  Checkpoints<T> checkpoints(run, job.spectrum.iteration.checkpoint, job.problem_keys());
  checkpoints.identify("-k", std::to_string(options.count));
  DistributedRows rows = load_rounded<T>(run, *source);
  checkpoints.identify(rows);
  SplitMatrix<T> a = split_input<T>(run, std::move(rows));
  const Count entries = describe_input(run, source->name(), a, run.orientation());

  const SpectrumReport<T> spectrum_report = find_singular_values(
      run, std::move(a), entries, run.orientation(), options, checkpoints, job.center, job.spectrum.iteration.repeat);
  if (job.center) {
    conclude_pca(run, spectrum_report);
  } else {
    spectrum_report.describe();
    spectrum_report.conclude();
  }
}

void SvdsJob::run(const Run& run) const {
  with_scalar(common.precision, [&]<Scalar T> { run_svds<T>(run, *this); });
}

}  // namespace

template <Scalar T>
SpectrumReport<T> find_singular_values(const Run& run, SplitMatrix<T> a, Count entries, Orientation orientation,
                                       SpectrumOptions options, Checkpoints<T>& checkpoints, bool center,
                                       Count repeat) {
  run.clock.enter(Phase::partition);
  SpectrumInput input{{a.rows.total(), a.cols.total()}, entries, orientation};
  Centering& centering = input.centering;
  if (center) {
    centering = center_full_columns(a);
    centering.means = a.cols.to_file_order(centering.means, a.cols.partition());
  }
  input.preprocessing = {.is_centered = center, .exponent = normalize(a)};
  checkpoints.identify("scale", std::to_string(input.preprocessing.exponent));
  std::vector<T> means;
  means.reserve(centering.means_left.size());
  for (const double mean : centering.means_left) {
    means.push_back(static_cast<T>(std::ldexp(mean, -input.preprocessing.exponent)));
  }

  std::optional<SplitMatrix<T>> parts = std::move(a);
  Spectrum<T> spectrum;
  const double seconds = time_solves(run, repeat, options.count, [&](const Observer& observer, bool is_last) {
    spectrum = {};
    Matrix<T> plain(run.context, *parts, Orientation::plain, Format::automatic, run.clock);
    Matrix<T> transposed(run.context, *parts, Orientation::transposed, Format::automatic, run.clock);
    run.clock.enter(Phase::upload);
    if (is_last) parts.reset();
    run.clock.enter(Phase::compute);
    const Monitor<T> monitor{observer, checkpoints.store()};
    spectrum = center ? centered_svds(plain, transposed, means, options, monitor)
                      : golub_kahan(plain, transposed, options, monitor);
  });
  return {run, std::move(input), options, std::move(spectrum), seconds};
}

DSPMV_INSTANTIATE(find_singular_values);

std::unique_ptr<Job> svds_job() {
  return std::make_unique<SvdsJob>();
}

}  // namespace dspmv
