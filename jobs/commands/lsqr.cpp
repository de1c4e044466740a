#include "core/text.hpp"
#include "dist/matrix/column_statistics.hpp"
#include "dist/vector/units.hpp"
#include "io/output/output.hpp"
#include "jobs/checks/residual_sample.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/checks/solver_reference.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/result_summary.hpp"
#include "jobs/runtime/checkpoints.hpp"
#include "jobs/runtime/inputs.hpp"
#include "jobs/runtime/solving.hpp"
#include "problems/complexified_map.hpp"
#include "problems/least_squares.hpp"
#include "verify/least_squares_check.hpp"

namespace dspmv {
namespace {

struct LsqrJob final : Job {
  std::string b;
  double damp = 0;
  std::string x0;
  bool scale_columns = false;
  std::optional<double> condition_limit;
  std::optional<Count> iterations;
  IterationOptions iteration;

  Usage usage() override {
    return {
        .operands = "A B",
        .summary = "least squares, with damping",
        .description =
            "Finds the x that minimises |A x - b|^2 + damp^2 |x|^2 by LSQR, and checks it. B gives the "
            "right-hand side b, as a file, `random`, `ones` or `index`.",
        .example = "mpirun -np 4 dspmv lsqr rays.h5 times.mtx --damp 0.1 --scale-columns -o x.h5",
        .options = {real_option("--damp", damp, "Sets the damping, which is the weight of the norm of x."),
                    file_option("--x0", x0, "Starts from this vector, in the place of zero."),
                    flag_option("--scale-columns", scale_columns,
                                "Scales the columns to one length during the iteration. The problem stays the same."),
                    real_option(
                        "--tol", iteration.tolerance,
                        "Sets Paige and Saunders' atol and btol, which bound only the residual. Without this option, "
                        "the run goes on until x itself is right, or ends with status 4.")
                        .see("solvers.md#without-a-tolerance"),
                    real_option("--condition-limit", condition_limit,
                                "Gives up, with status 4, once the estimated condition number reaches this limit.")
                        .defaults_to("1e17, or 1e12 with --tol; 1e8 in f32"),
                    integer_option("--iterations", iterations, any_iterations,
                                   "Stops after this many iterations, and counts that as success, with status 0."),
                    output_option(common.output,
                                  "Writes x to this `.h5`, `.mtx`, `.mat`, `.npy`, `.npz`, `.petsc` or `.vec` file. A "
                                  "`.vec` file cannot hold a complex x.")},
        .groups = {iteration.group(), iteration.checkpoint.group()}};
  }

  Requirements settle(const Arguments& arguments) override {
    if (arguments.operands.size() != 2) {
      throw bad_input("lsqr takes a matrix and a right-hand side, as in: dspmv lsqr a.mtx b.mtx");
    }
    common.matrices = {arguments.operands.front()};
    b = arguments.operands.back();
    iteration.settle();
    if (damp < 0) throw bad_input("--damp takes no negative number, such as {}", damp);
    if (condition_limit && *condition_limit < 1) {
      throw bad_input("--condition-limit takes a number of at least 1, not {}", *condition_limit);
    }
    if (iterations) arguments.refuse_idle({"--max-iterations"}, "--iterations says where to stop");
    if (!common.output.empty()) require_extension(common.output, Role::vector);
    return {.vectors = {x0, b}, .checkpoint = iteration.checkpoint.path, .is_random = b == "random" || x0 == "random"};
  }

  [[nodiscard]] ProblemKeys problem_keys() const {
    return {{"--damp", fmt::format("{}", damp)}, {"--scale-columns", scale_columns ? "on" : "off"}};
  }

  void run(const Run& run) const override;
};

std::string_view in_words(LsqrStop stop) {
  if (stop == LsqrStop::compatible) return "A x = b holds to the tolerance";
  if (stop == LsqrStop::optimal) return "x is the least-squares solution to the tolerance";
  if (stop == LsqrStop::condition) return "the condition limit was reached";
  if (stop == LsqrStop::stagnation) return "the iteration stagnated";
  return stop == LsqrStop::rounding ? "rounding leaves x uncertain" : "the iteration limit was reached";
}

/// For vectors of T. Every member is collective. The solver sees A and b divided by powers of two, which bring them
/// near 1.
template <Scalar T>
class LeastSquaresRun {
 public:
  LeastSquaresRun(const Run& run, const LsqrJob& job) : run_(run), job_(job) {
    if (job.iterations) checkpoints_.refuse_if_past("--iterations", *job.iterations);
  }

  /// A real matrix stays real, whatever the vectors are.
  void run(Input a) && {
    a.field == Field::real ? solve(load<Real<T>>(a)) : solve(load<T>(a));
    describe();
    say_verdict(run_, options_.verify == Verify::off ? "" : check());
    if (!options_.output.empty()) write();
    if (is_done()) return;
    give_up(run_, fmt::format("{} after {}; {}", in_words(result_.stop), count_of(result_.iterations, "iteration"),
                              advice()));
  }

 private:
  [[nodiscard]] bool is_done() const {
    return result_.has_met_a_test() || (job_.iterations && result_.stop == LsqrStop::iterations);
  }

  [[nodiscard]] std::string advice() const {
    const std::string cures = fmt::format("{}{}--damp", is_single_precision<T> ? "--precision f64 or " : "",
                                          job_.scale_columns ? "" : "--scale-columns or ");
    const char* laxer = job_.iteration.tolerance ? "raise --tol" : "give --tol to accept a small residual";
    if (result_.stop == LsqrStop::iterations) return fmt::format("raise --max-iterations; try {}; or {}", cures, laxer);
    const bool has_own_limit =
        result_.stop == LsqrStop::condition && (job_.iteration.tolerance || job_.condition_limit);
    return fmt::format("the matrix is ill-conditioned, or its rows or columns differ too much in scale. Try {}; or {}",
                       cures, has_own_limit ? "raise --condition-limit" : laxer);
  }

  /// It closes the input.
  template <Scalar Value>
  DistributedCsr<Value> load(Input& input) {
    const std::unique_ptr<MatrixSource> source = std::move(input.source);
    shape_ = source->shape();
    require_room_in_format(options_.output, {shape_.cols, 1}, scalar_field<T>);
    const VectorInput<T> b = open_vector<T>(run_, job_.b, shape_.rows, "row");
    std::optional<VectorInput<T>> start;
    if (!job_.x0.empty()) start = open_vector<T>(run_, job_.x0, shape_.cols, "column");

    reference_ = std::make_unique<SolverReference<T>>(run_, *source, run_.orientation(), Preprocessing(), Sides::both,
                                                      scalar_field<Value>);
    DistributedCsr<Value> a = load_for_solver<Value>(run_, *source, SmallEntries::needed, checkpoints_);
    const Distribution& distribution = *a.distribution;
    entries_ = describe_input(run_, source->name(), a, run_.orientation());
    b_ = b.local_part(distribution.rows());
    checkpoints_.identify("b", distribution.rows(), b_);
    start_ = start ? start->local_part(distribution.cols()) : std::vector<T>(distribution.cols().local_size());
    return a;
  }

  template <Scalar Value>
  void solve(DistributedCsr<Value> matrix) {
    const Layout rows = matrix.rows();
    const Layout cols = matrix.cols();
    LsqrRequest request{{job_.damp, job_.iteration.tolerance, job_.iteration.most_iterations, job_.condition_limit},
                        job_.iterations};
    if (job_.scale_columns) request.column_norms = column_norms(matrix);
    ReusableRows<Value> stored(std::move(matrix), job_.iteration.repeat > 1);

    Vector<T> x(run_.context(), cols);
    seconds_ = time_solves(run_, job_.iteration.repeat, 0, [&](const Observer& observer) {
      run_.clock.enter(Phase::upload);
      Vector<T> b(run_.context(), rows, b_);
      x = {run_.context(), cols, start_};
      StoredMatrix<Value> a = take_for_solve(run_, stored);
      auto&& map = for_vectors_of<T>(a);
      LeastSquaresProblem<T> problem(map, std::move(b), request);
      a_exponent_ = problem.matrix_exponent();
      b_exponent_ = problem.rhs_exponent();
      solver_ = problem.settings();
      if (checkpoints_.store() != nullptr) {
        checkpoints_.identify("--x0", cols, times_power_of_two<T>(start_, a_exponent_ - b_exponent_));
      }
      run_.clock.enter(Phase::compute);
      result_ = problem.solve(x, {observer, checkpoints_.store()});
    });

    run_.clock.enter(Phase::write);
    x_ = cols.to_file_order(x.local_part(), cols.partition());
    if (result_.residual && result_.has_met_a_test() && options_.verify != Verify::off) {
      keep_certificate(result_.residual->local_part(), rows, cols);
    }
    result_.residual.reset();
  }

  void keep_certificate(const std::vector<T>& stacked, const Layout& rows, const Layout& cols) {
    const auto middle = stacked.begin() + rows.local_size();
    certificate_.push_back(rows.to_file_order(std::vector(stacked.begin(), middle), rows.partition()));
    if (solver_.damp == 0) return;
    certificate_.push_back(cols.to_file_order(std::vector(middle, stacked.end()), cols.partition()));
  }

  void describe() const {
    const double residual = scaled_back(result_.residual_norm, b_exponent_, "the norm of the residual");
    const double rhs = scaled_back(result_.rhs_norm, b_exponent_, "the norm of b");
    const std::string alpha_formula = fmt::format("|{} b| / |b|", adjoint_symbol<T>);
    const double first_alpha = scaled_back(result_.first_alpha, a_exponent_, alpha_formula);
    const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
    run_.report["result"] = {{"iterations", result_.iterations},
                             {"stop", in_words(result_.stop)},
                             {"converged", result_.has_met_a_test()},
                             {"condition", or_null(result_.condition)},
                             {"error", or_null(result_.error)},
                             {"residual_norm", residual},
                             {"rhs_norm", rhs},
                             {"first_alpha", first_alpha},
                             {"ms", 1e3 * seconds_},
                             {"history", json_of(result_.history)}};
    run_.say("solve", fmt::format("{}, {}", count_of(result_.iterations, "iteration"), duration(seconds_)));
    run_.say("stop", in_words(result_.stop));
    run_.say("result", fmt::format("|b - A x| = {1:.{0}g}, |b| = {2:.{0}g}, {4} = {3:.{0}g}",
                                   std::numeric_limits<Real<T>>::digits10, residual, rhs, first_alpha, alpha_formula));
    if (result_.error) run_.say("error", fmt::format("{:.1e} of the largest element of x, estimated", *result_.error));
    if (result_.condition) {
      run_.say("condition", fmt::format("{:.3g} or more, estimated in the Frobenius norm", *result_.condition));
    }
    if (result_.stop == LsqrStop::compatible && solver_.tolerance && residual > std::sqrt(*solver_.tolerance) * rhs) {
      run_.warn(
          fmt::format("the residual is still {:.2g} of |b|, and passes only because |A| |x| is far larger: the matrix "
                      "is ill-conditioned; leave out --tol, or use --scale-columns or --damp",
                      residual / rhs));
    }
  }

  /// Returns its scope.
  [[nodiscard]] std::string check() const {
    run_.clock.enter(Phase::verify);
    const double bytes = ReferenceOperator<T>::bytes_for(shape_, 2) + scanning_bytes<Wide<T>>(shape_.rows, entries_);
    if (!has_room_to_check(run_, "whole vectors", bytes)) return check_sampled_rows();
    if (options_.verify == Verify::sample) run_.note("a sample cannot confirm a norm, so every entry is checked");
    check_whole();
    if (!result_.has_met_a_test()) return "the norms";
    return certificate_.empty() ? "the norms, and optimality" : "the norms, and optimality in each row and column";
  }

  /// On rank 0, in the solver's units.
  [[nodiscard]] std::vector<Wide<T>> reread_b(const RowSelection& rows) const {
    return times_power_of_two<Wide<T>>(reread_vector<T>(job_.b, options_.seed, options_.stored, {shape_.rows, 1}, rows),
                                       -b_exponent_);
  }

  [[nodiscard]] std::string check_sampled_rows() const {
    reference_->discard();
    const ResidualSample<T> sample(run_, run_.orientation(), shape_, entries_, {.exponent = a_exponent_});
    const std::vector<Wide<T>> x = times_power_of_two<Wide<T>>(sample.at_columns(x_), a_exponent_ - b_exponent_);
    check_solution(run_, is_done(), [&] {
      Verdict verdict;
      sample.judge({.x = x, .target = reread_b(sample.rows()), .residual = result_.residual_norm},
                   "the scaled residual in a sample", verdict);
      record_verdict(run_, verdict, Coverage::sample, "the solution");
    });
    return sample.scope();
  }

  [[nodiscard]] std::optional<ResidualCertificate<Wide<T>>> gather_certificate() const {
    if (certificate_.empty()) return std::nullopt;
    ResidualCertificate<Wide<T>> certificate{.is_compatible = result_.stop == LsqrStop::compatible,
                                             .tolerance = most_backward_error<T>};
    for (const std::vector<T>& part : certificate_) {
      const std::vector<T> whole = gather_stretches(run_.comm(), part);
      certificate.r.insert(certificate.r.end(), whole.begin(), whole.end());
    }
    return certificate;
  }

  void check_whole() const {
    const std::vector<T> x = gather_stretches(run_.comm(), x_);
    std::optional<ResidualCertificate<Wide<T>>> certificate = gather_certificate();
    check_solution(run_, is_done(), [&] {
      const LeastSquaresClaim<Wide<T>> claim{.b = reread_b(RowSelection({{0, shape_.rows}})),
                                             .x = times_power_of_two<Wide<T>>(x, a_exponent_ - b_exponent_),
                                             .damp = solver_.damp,
                                             .scales_columns = job_.scale_columns,
                                             .rhs_norm = result_.rhs_norm,
                                             .residual_norm = result_.residual_norm,
                                             .first_alpha = result_.first_alpha,
                                             .matrix_norm = result_.matrix_norm,
                                             .iterations = result_.iterations,
                                             .tolerance = result_.has_met_a_test() ? solver_.tolerance : std::nullopt,
                                             .certificate = std::move(certificate)};
      record_verdict(run_, check_least_squares(reference_->divided_by(a_exponent_), claim), Coverage::full,
                     "the solution");
    });
  }

  void write() const {
    run_.clock.enter(Phase::write);
    write_vector<T>(run_.comm(), options_.output, "x", x_, run_.report.provenance(result_.has_met_a_test()));
    say_output<T>(run_);
  }

  const Run& run_;
  const LsqrJob& job_;
  const CommonOptions& options_ = run_.options;
  Checkpoints<T> checkpoints_{run_, job_.iteration.checkpoint, job_.problem_keys()};
  Shape shape_;
  Count entries_ = 0;
  std::unique_ptr<SolverReference<T>> reference_;
  int a_exponent_ = 0;
  int b_exponent_ = 0;

  // This rank's parts.
  std::vector<T> b_;
  std::vector<T> start_;

  LsqrSettings<T> solver_;
  LsqrResult<T> result_;
  double seconds_ = 0;
  std::vector<T> x_;            ///< This rank's stretch, in the source's units.
  HostColumns<T> certificate_;  ///< Its stretches of the residual that the solver tested, in A and in the damping.
};

void LsqrJob::run(const Run& run) const {
  Input a = open_for_solver(run);
  const Field field = std::max(a.field, field_of_vectors(run, {b, x0}));
  with_scalar(common.precision, field, [&]<Scalar T> { LeastSquaresRun<T>(run, *this).run(std::move(a)); });
}

}  // namespace

std::unique_ptr<Job> lsqr_job() {
  return std::make_unique<LsqrJob>();
}

}  // namespace dspmv
