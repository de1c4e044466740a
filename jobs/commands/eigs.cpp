#include "core/text.hpp"
#include "io/output/output.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/spectrum_report.hpp"
#include "jobs/runtime/eigs_operands.hpp"
#include "jobs/runtime/near_null.hpp"
#include "jobs/runtime/solving.hpp"
#include "problems/eigen/eigenproblem.hpp"

namespace dspmv {
namespace {

struct EigsJob final : Job {
  SpectrumRequest spectrum;
  bool all = false;
  Which which = Which::largest;
  std::optional<Complex<double>> near;
  std::string mass;
  bool general = false;
  EigsMethod method = EigsMethod::automatic;
  Count most_sweeps = SpectrumOptions().most_sweeps;
  bool symmetrize = false;
  Transforms transforms;
  MultigridOptions multigrid;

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
    using enum EigsMethod;
    std::vector<Option> options{
        choice_option("--which", which, ends(),
                      "Chooses the end of the spectrum. `largest` and `smallest` go by the signed value or the real "
                      "part, and `magnitude` takes the largest absolute values.")
            .defaults_to("largest, or smallest with --laplacian"),
        complex_option("--near", near,
                       "Finds the values that are nearest to this number, which may itself be an eigenvalue. It may be "
                       "complex only with `--general`.")
            .excludes("--which")
            .see("eigenvalues.md#values-near-a-point"),
        flag_option("--all", all, "Finds every eigenvalue, in the place of `-k`. A may have up to 4,096 rows."),
        file_option("--mass", mass,
                    "Solves A x = lambda M x for this positive semidefinite matrix M. Only finite values count.")
            .see("eigenvalues.md#a-mass-matrix"),
        flag_option("--general", general,
                    "Takes a matrix without symmetry. The results are complex, and each value comes with its condition "
                    "number.")
            .see("eigenvalues.md#without-symmetry"),
        choice_option("--method", method,
                      by_their_names({automatic, iterative, preconditioned, shift_invert, dense, jacobi, power}),
                      "Names the method. `auto` chooses from the problem, and moves on if a method fails. `iterative` "
                      "uses nothing but products, `preconditioned` uses multigrid, and `shift-invert` a factorisation.")
            .see("eigenvalues.md#methods"),
        integer_option("--max-sweeps", most_sweeps, {1, 10'001},
                       "Gives up after this many sweeps of the Jacobi method, with status 4."),
        flag_option("--symmetrize", symmetrize,
                    "Uses (A + A^H) / 2 in the place of A. If A is real, A^H is its transpose. It refuses "
                    "an A whose imaginary part is symmetric, since none of that would be left."),
        choice_option("--mirror", transforms.symmetrization, triangles(),
                      "Builds a symmetric or Hermitian matrix from this triangle of A, and ignores the other triangle.")
            .excludes("--symmetrize"),
        choice_option("--laplacian", transforms.laplacian, laplacians(),
                      "Takes A for the edge weights of a graph, and uses that graph's Laplacian.")};
    std::ranges::move(multigrid.options(), std::back_inserter(options));
    return {.operands = "A",
            .summary = "eigenvalues and eigenvectors, with every copy of a repeated value",
            .description =
                "Finds eigenvalues and eigenvectors of a square matrix A, with every copy of a repeated value, and "
                "checks them. Without --general, A must be symmetric or Hermitian.",
            .example = "mpirun -np 4 dspmv eigs stiffness.mtx --mass mass.mtx --which smallest -k 10 -o modes.h5",
            .options = std::move(options),
            .groups = spectrum.groups(common.output)};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(1);
    if (!mass.empty()) common.matrices.push_back(mass);
    spectrum.iteration.settle();
    if (symmetrize) transforms.symmetrization = Symmetrization::average;
    if (all) arguments.refuse_idle({"-k", "--which", "--near"}, "--all finds every value");
    if (general && transforms != Transforms()) {
      throw bad_input("--symmetrize, --mirror and --laplacian are for symmetric matrices; leave out --general");
    }
    if (!general && near.value_or(0).im != 0) {
      throw bad_input("--near takes a real number, as the eigenvalues are real; --general allows a complex one");
    }
    if (transforms.laplacian != Laplacian::none && !arguments.has("--which")) which = Which::smallest;
    settle_method(arguments);
    if (!common.output.empty()) require_dense_extension(common.output, "eigenvectors");
    return {.vectors = {multigrid.coordinates, multigrid.near_null},
            .checkpoint = spectrum.iteration.checkpoint.path,
            .is_random = method != EigsMethod::jacobi && method != EigsMethod::dense};
  }

  /// An option that only one method has chooses that method.
  void settle_method(const Arguments& arguments) {
    using enum EigsMethod;
    if (method == automatic && arguments.has("--max-sweeps")) method = jacobi;
    if (method == automatic && all) method = dense;
    if (method != jacobi) arguments.refuse_idle({"--max-sweeps"}, "only the Jacobi method has sweeps");
    if (method == jacobi || method == dense) {
      arguments.refuse_idle({"--basis", "--max-iterations", "--checkpoint"}, "the method works on the dense matrix");
    }
    if (method == preconditioned) arguments.refuse_idle({"--basis"}, "the size of the block follows from -k");
    const bool may_precondition = method == preconditioned || (method == automatic && !spectrum.basis);
    if (!may_precondition || general || near || which != Which::smallest) {
      arguments.refuse_idle({"--coordinates", "--near-null", "--block-size"},
                            "multigrid serves only the preconditioned method, for --which smallest");
    }
    if (method != power) return;
    arguments.refuse_idle({"--basis"}, "the power method holds one vector");
    if (all || spectrum.count > 1 || (arguments.has("--which") && which != Which::magnitude)) {
      throw bad_input("--method power finds one value, that of the largest magnitude; leave out -k, --all and --which");
    }
    spectrum.count = 1;
  }

  /// Collective.
  [[nodiscard]] EigsRequest request_for(Index rows) const {
    const SvdsOptions shared = spectrum.for_solver(common, rows);
    if ((all || method == EigsMethod::jacobi || method == EigsMethod::dense) && rows > most_rows_as_dense) {
      throw SharedError(bad_input("{} takes up to {} rows, and {} has {}; use -k with another method",
                                  all ? "--all" : "a dense method", with_commas(most_rows_as_dense),
                                  common.matrices.front(), with_commas(rows)));
    }
    const int k = all ? static_cast<int>(rows) : shared.k;
    EigsRequest request{{k, which, shared.tolerance, shared.max_iterations, shared.basis, shared.seed}};
    if (near) request.near = to_standard(*near);
    request.method = method;
    if (method == EigsMethod::jacobi) request.max_sweeps = static_cast<int>(most_sweeps);
    request.is_general = general;
    request.takes_fewer = !spectrum.count;
    request.keeps_checkpoints = !spectrum.iteration.checkpoint.path.empty();
    return request;
  }

  /// The file format has the same keys for eigenvalues as for singular values. The solver itself records which
  /// of the other methods it has reached.
  [[nodiscard]] ProblemKeys problem_keys() const {
    ProblemKeys keys{{"--method", method == EigsMethod::power ? "power" : "iterative"}};
    if (method != EigsMethod::power) keys.emplace_back("--which", word_for(which, ends()));
    keys.emplace_back("--basis", spectrum.basis ? std::to_string(*spectrum.basis) : "the default");
    keys.emplace_back("--center", "off");
    keys.emplace_back("symmetrization", symmetrize ? "average" : word_for(transforms.symmetrization, triangles()));
    keys.emplace_back("--laplacian", word_for(transforms.laplacian, laplacians()));
    return keys;
  }

  [[nodiscard]] EigsReading reading() const {
    const bool seeks_large =
        which != Which::smallest && !all && !near && mass.empty() && transforms.laplacian == Laplacian::none;
    const SymmetryNeed need = method == EigsMethod::power ? SymmetryNeed::for_power_method : SymmetryNeed::required;
    return {transforms, general ? SymmetryNeed::none : need,
            seeks_large ? SmallEntries::may_vanish : SmallEntries::needed};
  }

  void run(const Run& run) const override;
};

/// Collective.
void require_shapes(const MatrixSource& a, const MatrixSource* mass) {
  const auto [rows, cols] = a.shape();
  if (rows != cols) {
    throw SharedError(
        bad_input("{}: eigs needs a square matrix, and this is {} x {}; svds takes any", a.name(), rows, cols));
  }
  if (mass == nullptr || mass->shape() == a.shape()) return;
  throw SharedError(bad_input("{}: the mass matrix is {} x {}, but {} is {} x {}; a lumped mass is a diagonal matrix",
                              mass->name(), mass->shape().rows, mass->shape().cols, a.name(), rows, cols));
}

/// Collective. The matrices are of T, and the eigenvectors of Result.
template <Scalar T, Scalar Result>
void run_eigs(const Run& run, const EigsJob& job, const MatrixSource& source, const MatrixSource* mass_source) {
  EigsRequest request = job.request_for(source.shape().rows);
  SpectrumInput<Result> input{.shape = source.shape(),
                              .orientation = run.orientation(),
                              .preprocessing = {job.transforms},
                              .has_mass = mass_source != nullptr};
  Checkpoints<T> checkpoints(run, job.spectrum.iteration.checkpoint, job.problem_keys());
  checkpoints.identify("-k", std::to_string(request.k));
  checkpoints.identify("--near", job.near ? as_typed(*job.near) : "none", "none");
  checkpoints.identify("--general", job.general ? "on" : "off", "off");
  if (!input.has_mass) checkpoints.identify_mass(std::nullopt);
  NearNullInput<T> near_null(run, job.multigrid, input.shape.rows);
  SolverReference<Result> reference(run, source, input.orientation, input.preprocessing, Sides::one, scalar_field<T>);

  auto [matrix, exponent, is_symmetric] = load_changed<T>(run, source, job.reading(), checkpoints);
  input.entries = describe_input(run, source.name(), matrix, run.orientation());
  request.is_symmetric = is_symmetric;
  if (request.near) *request.near *= std::ldexp(1.0, -exponent);
  const MultigridHints<T> hints = near_null.hints_for(matrix.rows());
  const bool is_reused = job.spectrum.iteration.repeat > 1;
  std::optional<ReusableRows<T>> mass_rows;
  if (input.has_mass) {
    DistributedCsr<T> mass = load_mass(run, *mass_source, job.transforms.symmetrization, matrix, checkpoints);
    say_matrix(
        run, "mass",
        {mass_source->name(), run.orientation(), scalar_field<T>, input.shape, run.comm().sum(mass.local.entries())});
    mass_rows.emplace(std::move(mass), is_reused);
  }
  ReusableRows<T> rows(std::move(matrix), is_reused);

  SpectrumOptions options;
  Spectrum<Result> spectrum;
  const int exponent_so_far = exponent;
  const double seconds = time_solves(run, job.spectrum.iteration.repeat, request.k, [&](const Observer& observer) {
    spectrum = {};
    run.clock.enter(Phase::upload);
    const auto mass =
        mass_rows ? std::make_unique<StoredMatrix<T>>(mass_rows->take(Lifetime::kept), Lifetime::kept) : nullptr;
    StoredMatrix<T> a = take_for_solve(run, rows);
    Eigenproblem<T> problem(a, mass.get(), request, hints, [&](const std::string& sentence) { run.note(sentence); });
    options = problem.options();
    input.preprocessing.exponent = exponent_so_far + problem.exponent();
    checkpoints.identify("scale", std::to_string(input.preprocessing.exponent));
    run.clock.enter(Phase::compute);
    spectrum = problem.template solve<Result>({observer, checkpoints.store()});
  });
  const SpectrumReport<Result> report(run, std::move(input), options, std::move(spectrum), seconds);
  report.describe();
  report.conclude(reference);
}

void EigsJob::run(const Run& run) const {
  const Input a = open_for_solver(run);
  const Input m = mass.empty() ? Input{nullptr, Field::real} : open_for_solver(run, mass);
  require_shapes(*a.source, m.source.get());
  // The factors for a complex shift are complex anyway.
  const Field field = std::max({a.field, m.field, near.value_or(0).im == 0 ? Field::real : Field::complex});
  with_scalar(common.precision, field, [&]<Scalar T> {
    (general ? run_eigs<T, ComplexOf<T>> : run_eigs<T, T>)(run, *this, *a.source, m.source.get());
  });
}

}  // namespace

std::unique_ptr<Job> eigs_job() {
  return std::make_unique<EigsJob>();
}

}  // namespace dspmv
