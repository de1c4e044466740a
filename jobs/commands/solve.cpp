#include "dist/timing.hpp"
#include "io/output/output.hpp"
#include "jobs/checks/residual_sample.hpp"
#include "jobs/checks/solver_reference.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/result_summary.hpp"
#include "jobs/reports/solve_summary.hpp"
#include "jobs/runtime/near_null.hpp"
#include "jobs/runtime/solving.hpp"
#include "verify/linear_system_check.hpp"

namespace dspmv {
namespace {

struct SolveJob final : Job {
  std::string b;
  std::string x0;
  LinearMethod method = LinearMethod::automatic;
  Preconditioning preconditioner = Preconditioning::automatic;
  Count restart = default_restart;
  MultigridOptions multigrid;
  IterationOptions iteration{.tolerance = {}, .most_iterations = default_linear_iterations, .checkpoint = {}};

  Usage usage() override {
    using enum LinearMethod;
    std::vector<Option> options{
        choice_option("--method", method, by_their_names({automatic, cg, minres, gmres, bicgstab, direct}),
                      "Names the method. `auto` chooses from the matrix, and moves on if a method fails.")
            .see("linear-systems.md#methods"),
        choice_option("--preconditioner", preconditioner,
                      by_their_names({Preconditioning::automatic, Preconditioning::amg, Preconditioning::jacobi,
                                      Preconditioning::none}),
                      "Names the preconditioner. `amg` is algebraic multigrid."),
        real_option("--tol", iteration.tolerance,
                    "Accepts an x whose true residual is at most this fraction of b, both as it is and with the rows "
                    "scaled to length 1.")
            .defaults_to("1e-8, or 1e-5 in f32")
            .see("linear-systems.md#what-status-0-means"),
        integer_option("--restart", restart, {1, 1001}, "Restarts GMRES after this many iterations."),
        file_option("--x0", x0, "Starts from this x, in the place of zero. It has as many columns as B.")};
    std::ranges::move(multigrid.options(), std::back_inserter(options));
    options.push_back(output_option(common.output,
                                    "Writes x to this `.h5`, `.mtx`, `.mat`, `.npz`, `.npy`, `.petsc` or `.vec` file. "
                                    "The last two hold only one column."));
    return {.operands = "A B",
            .summary = "the solution of A x = b",
            .description =
                "Solves A x = b for a square A, and checks the solution. B gives the right-hand side b, as `random`, "
                "`ones`, `index`, or a file with up to 1,024 columns.",
            .example = "mpirun -np 4 dspmv solve stiffness.mtx load.mtx --coordinates nodes.mtx -o x.h5",
            .options = std::move(options),
            .groups = {iteration.group(), iteration.checkpoint.group()}};
  }

  Requirements settle(const Arguments& arguments) override {
    if (arguments.operands.size() != 2) {
      throw bad_input("solve takes a matrix and a right-hand side, as in: dspmv solve a.mtx b.mtx");
    }
    common.matrices = {arguments.operands.front()};
    b = arguments.operands.back();
    iteration.settle();
    const bool is_direct = method == LinearMethod::direct;
    if (is_direct && preconditioner != Preconditioning::none && preconditioner != Preconditioning::automatic) {
      arguments.refuse_idle({"--preconditioner"}, "the method is direct");
    }
    if (is_direct || preconditioner == Preconditioning::jacobi || preconditioner == Preconditioning::none) {
      arguments.refuse_idle({"--coordinates", "--near-null", "--block-size"}, "multigrid is not used");
    }
    if (method != LinearMethod::automatic && method != LinearMethod::gmres) {
      arguments.refuse_idle({"--restart"}, "the method is not gmres");
    }
    if (!common.output.empty()) require_extension(common.output, Role::vector);
    return {.vectors = {x0, b, multigrid.coordinates, multigrid.near_null},
            .checkpoint = iteration.checkpoint.path,
            .is_random = b == "random" || x0 == "random" || multigrid.near_null == "random"};
  }

  void run(const Run& run) const override;
};

/// The same numbers in memory, as complex ones or as their parts.
template <Scalar To, Scalar From>
std::vector<To> regrouped(std::vector<From> values) {
  if constexpr (std::same_as<To, From>) {
    return values;
  } else {
    std::vector<To> result(values.size() * sizeof(From) / sizeof(To));
    std::ranges::copy(parts_of(std::span(values)), parts_of(std::span(result)).begin());
    return result;
  }
}

template <Scalar T>
std::vector<T> column_of(const std::vector<T>& block, int column, int width) {
  std::vector<T> elements(block.size() / width);
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = block[(i * width) + column];
  return elements;
}

/// For a matrix of T. If that is real and the vectors are complex, their two parts are columns of their own. Every
/// member is collective.
template <Scalar T>
class SolveRun {
 public:
  SolveRun(const Run& run, const SolveJob& job, Field of_vectors) : run_(run), job_(job), field_(of_vectors) {}

  void run(Input a) && {
    solve(load(a));
    describe_solution(run_, result_, columns_, tolerance_, seconds_);
    if (job_.multigrid.coordinates.empty() && job_.multigrid.near_null.empty()) {
      suggest_near_null_vectors(run_, result_);
    }
    say_verdict(run_, options_.verify == Verify::off ? "" : check());
    if (!options_.output.empty()) write();
    if (is_solved()) return;
    const bool has_named_choice =
        job_.method != LinearMethod::automatic || job_.preconditioner != Preconditioning::automatic;
    give_up(run_, failure_of(result_, is_single_precision<T>, has_named_choice));
  }

 private:
  [[nodiscard]] bool is_solved() const { return result_.stop == LinearStop::solved; }

  /// Calls `work.operator()<Number>()` with the type of the user's vectors.
  decltype(auto) with_number(const auto& work) const {  // NOLINT(modernize-use-nodiscard): it may be void
    return field_ == Field::complex ? work.template operator()<Complex<Real<T>>>() : work.template operator()<T>();
  }

  /// Reads a block at once. The result gives this rank's part of it, once the layout is known.
  [[nodiscard]] auto open_block(const std::string& name, int& columns) const {
    return with_number([&]<Scalar Number>() -> std::function<std::vector<T>(const Layout&)> {
      VectorInput<Number> input = open_vector<Number>(run_, name, shape_.rows, "row", most_vectors);
      columns = input.width();
      return [input = std::move(input)](const Layout& rows) { return regrouped<T>(input.local_part(rows)); };
    });
  }

  /// It closes the input.
  DistributedCsr<T> load(Input& input) {
    const std::unique_ptr<MatrixSource> source = std::move(input.source);
    shape_ = source->shape();
    if (shape_.rows != shape_.cols) {
      throw SharedError(bad_input("{}: solve needs a square matrix, and this one is {} x {}; lsqr takes any shape",
                                  source->name(), shape_.rows, shape_.cols));
    }
    require_room_in_format(options_.output, {shape_.rows, 1}, field_);
    const auto b = open_block(job_.b, columns_);
    int columns_of_start = columns_;
    const auto start = job_.x0.empty() ? nullptr : open_block(job_.x0, columns_of_start);
    collectively(run_.comm(), [&] {
      if (columns_of_start != columns_) {
        throw bad_input("B and --x0 must have equally many columns, but have {} and {}", columns_, columns_of_start);
      }
      if (columns_ > 1 && !options_.output.empty()) require_dense_extension(options_.output, "several columns");
    });
    width_ = field_ == scalar_field<T> ? columns_ : 2 * columns_;
    near_null_ = std::make_unique<NearNullInput<T>>(run_, job_.multigrid, shape_.rows);

    reference_ = std::make_unique<SolverReference<T>>(run_, *source, run_.orientation(), Preprocessing(), Sides::one);
    DistributedCsr<T> a = load_input<T>(run_, *source, Lifetime::kept, SmallEntries::needed,
                                        [&](const auto& rows) { checkpoints_.identify(rows); });
    entries_ = describe_input(run_, source->name(), a, run_.orientation());
    b_ = b(a.rows());
    if (start) start_ = start(a.rows());
    checkpoints_.identify("number of real or complex columns in B", std::to_string(width_));
    for (int j = 0; j < width_ && checkpoints_.store() != nullptr; ++j) {
      checkpoints_.identify(j == 0 ? "b" : fmt::format("b{}", j), a.rows(), column_of(b_, j, width_));
    }
    return a;
  }

  void solve(DistributedCsr<T> matrix) {
    const Context& context = run_.context();
    const Layout rows = matrix.rows();
    const LinearRequest<T> request{job_.method,
                                   job_.preconditioner,
                                   tolerance_,
                                   job_.iteration.most_iterations,
                                   static_cast<int>(job_.restart),
                                   near_null_->hints_for(rows)};
    ReusableRows<T> stored(std::move(matrix), job_.iteration.repeat > 1);
    Vector<T> x(context, rows, width_);
    std::vector<double> setups;
    seconds_.total = time_solves(run_, job_.iteration.repeat, 0, [&](const Observer& observer) {
      run_.clock.enter(Phase::upload);
      Vector<T> b(context, rows, b_, width_);
      job_.x0.empty() ? x.clear() : x.assign({context, rows, start_, width_});
      StoredMatrix<T> a(stored.take(Lifetime::kept), Lifetime::kept);
      const double before = run_.clock.seconds(Phase::setup);
      result_ = solve_linear_system(a, std::move(b), x, request, run_.clock, {observer, checkpoints_.store()});
      setups.push_back(run_.comm().max(run_.clock.seconds(Phase::setup) - before));
    });
    seconds_.setup = std::min(median(setups), seconds_.total);

    run_.clock.enter(Phase::write);
    x_ = x.local_columns();
    for (std::vector<T>& column : x_) column = rows.to_file_order(column, rows.partition());
  }

  /// Returns its scope.
  [[nodiscard]] std::string check() const {
    run_.clock.enter(Phase::verify);
    const double bytes =
        (3 * static_cast<double>(shape_.rows * width_ * size_of<T>)) + scanning_bytes<Wide<T>>(shape_.rows, entries_);
    if (!has_room_to_check(run_, "whole vectors", bytes)) return check_sampled_rows();
    if (options_.verify == Verify::sample) run_.note("a sample cannot confirm a norm, so every entry is checked");
    HostColumns<T> x = gather_columns<T>(run_, {x_.begin(), x_.end()});
    check_solution(run_, is_solved(), [&] {
      LinearSystemClaim<T> claim{.width = width_};
      claim.x = width_ == 1 ? std::move(x.front()) : interleaved<T>(std::exchange(x, {}), {0, shape_.rows});
      claim.b = reread_b(RowSelection::all(shape_.rows));
      for (const ColumnResult& column : result_.columns) {
        claim.rhs_norms.push_back(column.rhs_norm);
        claim.residual_norms.push_back(column.residual_norm);
      }
      if (is_solved()) claim.tolerance = tolerance_;
      record_verdict(run_, check_linear_system(reference_->divided_by(0), claim), Coverage::full, "the solution");
    });
    return is_solved() ? "the residual, also with rows of length 1" : "the norms";
  }

  [[nodiscard]] std::string check_sampled_rows() const {
    reference_->discard();
    const ResidualSample<T> sample(run_, run_.orientation(), shape_, entries_, {});
    HostColumns<Wide<T>> x;
    for (const std::vector<T>& column : x_) x.push_back(sample.at_columns(column));
    check_solution(run_, is_solved(), [&] {
      const std::vector<T> b = reread_b(sample.rows());
      Verdict verdict;
      for (int j = 0; j < width_; ++j) {
        const std::vector<T> target = column_of(b, j, width_);
        sample.judge({.x = x[j],
                      .target = {target.begin(), target.end()},
                      .residual = static_cast<double>(result_.columns[j].residual_norm)},
                     "the residual in a sample", verdict);
      }
      record_verdict(run_, verdict, Coverage::sample, "the solution");
    });
    return sample.scope();
  }

  /// On rank 0.
  [[nodiscard]] std::vector<T> reread_b(const RowSelection& rows) const {
    return with_number([&]<Scalar Number> {
      return regrouped<T>(reread_vector<Number>(job_.b, options_.seed, options_.stored, {shape_.rows, columns_}, rows));
    });
  }

  void write() const {
    run_.clock.enter(Phase::write);
    with_number([&]<Scalar Number> {
      const HostColumns<Number> x = collectively(run_.comm(), [&] {
        const std::vector<Number> block = regrouped<Number>(interleaved<T>(x_, {0, std::ssize(x_.front())}));
        HostColumns<Number> columns;
        for (int j = 0; j < columns_; ++j) columns.push_back(column_of(block, j, columns_));
        return columns;
      });
      const Provenance provenance = run_.report.provenance(is_solved());
      columns_ == 1 ? write_vector<Number>(run_.comm(), options_.output, "x", x.front(), provenance)
                    : write_dense<Number>(run_.comm(), options_.output, {{{"x", &x}}}, provenance);
      say_output<Number>(run_);
    });
  }

  const Run& run_;
  const SolveJob& job_;
  Field field_;  ///< Of the user's vectors.
  const CommonOptions& options_ = run_.options;
  double tolerance_ = job_.iteration.tolerance.value_or(default_linear_tolerance<T>);
  Checkpoints<T> checkpoints_{run_,
                              job_.iteration.checkpoint,
                              {{"--method", std::string(name_of(job_.method))},
                               {"--preconditioner", std::string(name_of(job_.preconditioner))},
                               {"--tol", fmt::format("{}", tolerance_)}}};
  Shape shape_;
  Count entries_ = 0;
  int columns_ = 1;  ///< Of B.
  int width_ = 1;    ///< The same, as the solver counts them.
  std::unique_ptr<SolverReference<T>> reference_;
  std::unique_ptr<NearNullInput<T>> near_null_;

  // This rank's parts, row by row.
  std::vector<T> b_;
  std::vector<T> start_;

  LinearResult result_;
  SolveTimes seconds_;
  HostColumns<T> x_;  ///< This rank's stretches.
};

void SolveJob::run(const Run& run) const {
  Input a = open_for_solver(run);
  const Field field = std::max(a.field, field_of_vectors(run, {b, x0}));
  with_scalar(common.precision, a.field, [&]<Scalar T> { SolveRun<T>(run, *this, field).run(std::move(a)); });
}

}  // namespace

std::unique_ptr<Job> solve_job() {
  return std::make_unique<SolveJob>();
}

}  // namespace dspmv
