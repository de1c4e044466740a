#include "core/text.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "dist/matrix/symmetry.hpp"
#include "dist/matrix/transforms.hpp"
#include "dist/vector/units.hpp"
#include "io/output/output.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/runtime/find_spectrum.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {
namespace {

struct EigsJob final : Job {
  SpectrumRequest spectrum;
  bool all = false;
  Which which = Which::largest;
  Method method = Method::automatic;
  Count most_sweeps = SpectrumOptions().most_sweeps;
  bool symmetrize = false;
  Transforms transforms;

  static Choices<Which> ends() {
    return {{"largest", Which::largest}, {"smallest", Which::smallest}, {"magnitude", Which::magnitude}};
  }
  static Choices<Symmetrization> triangles() {
    return {{"lower", Symmetrization::mirror_lower}, {"upper", Symmetrization::mirror_upper}};
  }
  static Choices<Laplacian> laplacians() {
    return {{"plain", Laplacian::plain}, {"normalized", Laplacian::normalized}};
  }

  Usage usage() override {
    return {
        .operands = "A",
        .summary = "eigenvalues and eigenvectors, with every copy of a repeated value",
        .description =
            "Finds eigenvalues and eigenvectors of a symmetric or Hermitian matrix A, with every copy of a repeated "
            "value, and checks them.",
        .example = "mpirun -np 4 dspmv eigs graph.mtx --laplacian normalized -k 10 -o modes.h5",
        .options =
            {flag_option("--all", all, "Finds every eigenvalue, in the place of `-k`. A may have up to 4,096 rows."),
             choice_option("--which", which, ends(),
                           "Chooses the end of the spectrum. `largest` and `smallest` go by the signed value, and "
                           "`magnitude` takes the largest absolute values.")
                 .defaults_to("largest, or smallest with --laplacian"),
             choice_option("--method", method,
                           {{"auto", Method::automatic},
                            {"iterative", Method::iterative},
                            {"jacobi", Method::jacobi},
                            {"power", Method::power}},
                           "Chooses the method. `iterative` is Lanczos. `jacobi` works on the dense matrix, and `auto` "
                           "takes it for `--all` and for up to 128 rows. `power` finds the dominant eigenpair of a "
                           "Hermitian matrix, or of any real square one.")
                 .see("solvers.md#eigs"),
             integer_option("--max-sweeps", most_sweeps, {1, 10'001},
                            "Gives up after this many sweeps of the Jacobi method, with status 4."),
             flag_option("--symmetrize", symmetrize,
                         "Uses (A + A^H) / 2 in the place of A. If A is real, A^H is its transpose. It refuses "
                         "an A whose imaginary part is symmetric, since none of that would be left."),
             choice_option(
                 "--mirror", transforms.symmetrization, triangles(),
                 "Builds a symmetric or Hermitian matrix from this triangle of A, and ignores the other triangle.")
                 .excludes("--symmetrize"),
             choice_option("--laplacian", transforms.laplacian, laplacians(),
                           "Takes A for the edge weights of a graph, and uses that graph's Laplacian.")},
        .groups = spectrum.groups(common.output)};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(1);
    spectrum.iteration.settle();
    if (symmetrize) transforms.symmetrization = Symmetrization::average;
    if (all) arguments.refuse_idle({"-k", "--which"}, "--all finds every value");
    if (transforms.laplacian != Laplacian::none && !arguments.has("--which")) which = Which::smallest;
    settle_method(arguments);
    if (!common.output.empty()) require_dense_extension(common.output, "eigenvectors");
    return {.checkpoint = spectrum.iteration.checkpoint.path, .is_random = method != Method::jacobi};
  }

  /// An option that only one method has chooses that method.
  void settle_method(const Arguments& arguments) {
    if (method == Method::automatic && (all || arguments.has("--max-sweeps"))) method = Method::jacobi;
    const std::initializer_list<std::string_view> iterative_only{"--basis", "--max-iterations", "--checkpoint"};
    const auto is_given = [&](std::string_view option) { return arguments.has(option); };
    if (method == Method::automatic && std::ranges::any_of(iterative_only, is_given)) method = Method::iterative;

    if (method == Method::jacobi) {
      arguments.refuse_idle(iterative_only, "the Jacobi method works on the dense matrix, in sweeps");
    } else {
      arguments.refuse_idle({"--max-sweeps"}, "only the Jacobi method has sweeps");
    }
    if (method != Method::power) return;
    arguments.refuse_idle({"--basis"}, "the power method holds one vector");
    if (all || spectrum.count > 1 || (arguments.has("--which") && which != Which::magnitude)) {
      throw bad_input("--method power finds one value, that of the largest magnitude; leave out -k, --all and --which");
    }
    spectrum.count = 1;
  }

  /// Collective.
  [[nodiscard]] EigsRequest request_for(Index rows) const {
    const SvdsOptions shared = spectrum.for_solver(common, rows);
    if (all && rows > most_values) {
      throw SharedError(bad_input("--all takes up to {} rows, and {} has {}; use -k", with_commas(most_values),
                                  common.matrices.front(), with_commas(rows)));
    }
    const int k = all ? static_cast<int>(rows) : shared.k;
    EigsRequest request{{k, which, shared.tolerance, shared.max_iterations, shared.basis, shared.seed}, method};
    if (method == Method::jacobi) request.max_sweeps = static_cast<int>(most_sweeps);
    return request;
  }

  /// The file format has the same keys for eigenvalues as for singular values.
  [[nodiscard]] ProblemKeys problem_keys() const {
    ProblemKeys keys{{"--method", method == Method::power ? "power" : "iterative"}};
    if (method != Method::power) keys.emplace_back("--which", word_for(which, ends()));
    keys.emplace_back("--basis", spectrum.basis ? std::to_string(*spectrum.basis) : "the default");
    keys.emplace_back("--center", "off");
    keys.emplace_back("symmetrization", symmetrize ? "average" : word_for(transforms.symmetrization, triangles()));
    keys.emplace_back("--laplacian", word_for(transforms.laplacian, laplacians()));
    return keys;
  }

  [[nodiscard]] SmallEntries small_entries() const {
    const bool seeks_smallest = which == Which::smallest || all || transforms.laplacian != Laplacian::none;
    return seeks_smallest ? SmallEntries::needed : SmallEntries::may_vanish;
  }

  void run(const Run& run) const override;
};

/// Collective.
void require_shape(const EigsJob& job, const MatrixSource& source) {
  const auto [rows, cols] = source.shape();
  if (rows != cols) {
    throw SharedError(
        bad_input("{}: eigs needs a square matrix, and this is {} x {}; svds takes any", source.name(), rows, cols));
  }
  if (job.method == Method::jacobi && rows > most_jacobi_rows) {
    throw SharedError(
        bad_input("{}: the dense Jacobi method, which --all uses, takes up to {} rows, and this has {}; use -k",
                  source.name(), with_commas(most_jacobi_rows), with_commas(rows)));
  }
}

/// Collective. Returns whether the matrix is symmetric or Hermitian, and refuses it if the job needs that. The power
/// method does if the matrix is complex, since its dominant value would be complex too.
template <Scalar T>
bool test_symmetry(const EigsJob& job, const DistributedCsr<T>& a, const std::string& name) {
  const bool is_graph = job.transforms.laplacian != Laplacian::none;
  const bool suits_power = !is_graph && !is_complex<T>;
  if (job.method == Method::power && suits_power) return equals_its_adjoint(a);
  const std::optional<Asymmetry> worst = find_asymmetry(a, is_graph);
  if (!worst) return true;
  if (worst->is_complex_symmetric) {
    throw SharedError(
        bad_input("{}: {}. dspmv cannot find the eigenvalues of such a matrix", name, describe_asymmetry(*worst)));
  }
  const std::string_view advice =
      is_complex<T> ? "--symmetrize for (A + A^H) / 2 unless the imaginary part is symmetric, or --mirror if one "
                      "triangle is stored and the diagonal is real"
                    : "--symmetrize for (A + A^T) / 2, or --mirror if one triangle is stored";
  throw SharedError(bad_input("{}: {}. Use {}{}", name, describe_asymmetry(*worst), advice,
                              suits_power ? ", or --method power for the dominant pair" : ""));
}

/// Collective. A file that holds one triangle seldom says which, and may have a few strays in the other.
template <WideScalar V>
void require_mirrored_triangle(const Run& run, const EigsJob& job, const DistributedRows<V>& a,
                               const std::string& name) {
  const Symmetrization how = job.transforms.symmetrization;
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

/// Collective. Reads the matrix and changes it, and fills in the `input`.
template <Scalar T>
DistributedCsr<T> load_changed(const Run& run, const EigsJob& job, const MatrixSource& source, SpectrumInput<T>& input,
                               Checkpoints<T>& checkpoints) {
  if (job.transforms == Transforms() && run.options.partition != Partitioning::graph) {
    DistributedCsr<T> a = load_for_solver<T>(run, source, job.small_entries(), checkpoints);
    input.is_symmetric = test_symmetry(job, a, source.name());
    return a;
  }
  const Comm& comm = run.comm();
  const auto [symmetrization, laplacian] = job.transforms;
  DistributedRows<Wide<T>> rows = load_on_hosts<T>(run, source, job.small_entries());
  checkpoints.identify(rows);
  if (symmetrization != Symmetrization::none) require_mirrored_triangle(run, job, rows, source.name());
  rows = symmetrized_unless_lossy(comm, std::move(rows), job.transforms, run.options.balance(), symmetry_tolerance<T>,
                                  source.name());
  input.is_symmetric = symmetrization != Symmetrization::none ||
                       test_symmetry(job, upload<T>(run.context(), rows, Lifetime::consumed), source.name());
  if (laplacian != Laplacian::none) rows = laplacian_of(comm, rows, laplacian, source.name());
  // A degree or a half may lie beyond the range of T.
  if (job.transforms != Transforms()) input.preprocessing.exponent = normalize(comm, rows.local.values);
  return upload_input<T>(run, std::move(rows), Lifetime::consumed);
}

template <Scalar T>
void run_eigs(const Run& run, const EigsJob& job, const MatrixSource& source) {
  EigsRequest request = job.request_for(source.shape().rows);
  SpectrumInput<T> input{.shape = source.shape(), .orientation = run.orientation(), .preprocessing = {job.transforms}};
  Checkpoints<T> checkpoints(run, job.spectrum.iteration.checkpoint, job.problem_keys());
  checkpoints.identify("-k", std::to_string(request.k));
  SolverReference<T> reference(run, source, input.orientation, input.preprocessing, Sides::one);
  DistributedCsr<T> rows = load_changed<T>(run, job, source, input, checkpoints);
  input.entries = describe_input(run, source.name(), rows, run.orientation());
  request.is_symmetric = input.is_symmetric;

  const SpectrumReport<T> spectrum_report =
      find_spectrum(run, std::move(rows), input, request, checkpoints, job.spectrum.iteration.repeat);
  spectrum_report.describe();
  spectrum_report.conclude(reference);
}

void EigsJob::run(const Run& run) const {
  const Input a = open_for_solver(run);
  require_shape(*this, *a.source);
  with_scalar(common.precision, a.field, [&]<Scalar T> { run_eigs<T>(run, *this, *a.source); });
}

}  // namespace

std::unique_ptr<Job> eigs_job() {
  return std::make_unique<EigsJob>();
}

}  // namespace dspmv
