#include <array>

#include "core/text.hpp"
#include "dist/timing.hpp"
#include "jobs/bench/table.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/solve_summary.hpp"
#include "jobs/runtime/solving.hpp"
#include "verify/linear_system_check.hpp"

namespace dspmv {
namespace {

struct RecordedSolve {
  std::string_view matrix;
  double hypre_seconds;
};

constexpr auto solve_suite = std::to_array<RecordedSolve>({
#include "jobs/bench/solve_suite.inc"
});

struct BenchSolveJob final : Job {
  Count repeat = 5;

  Usage usage() override {
    return {.operands = "[MATRIX...]",
            .summary = "time the solution of a linear system with each matrix",
            .description =
                "Times `solve MATRIX ones` with its default options, and checks every result. Without matrices, the "
                "job runs a suite of seven, and on one GPU sets hypre's recorded times beside them.",
            .example = "dspmv bench solve stiffness.mtx gen:poisson7:100x100x100 --report bench.json",
            .options = {integer_option("--repeat", repeat, any_repeats,
                                       "Times this many solves after a first one, and reports the median.")}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.operands;
    if (arguments.operands.empty()) {
      for (const RecordedSolve& system : solve_suite) common.matrices.emplace_back(system.matrix);
    }
    return {};
  }

  void run(const Run& run) const override;
};

/// One system with b of ones, solved and checked. Every member is collective.
template <Scalar T>
class SolveBenchmark {
 public:
  SolveBenchmark(const Run& run, std::string name, const MatrixSource& source, Count repeat)
      : run_(run), name_(std::move(name)), shape_(source.shape()) {
    DistributedCsr<T> a = load_input<T>(run, source, Lifetime::kept, SmallEntries::needed, [](const auto& /*rows*/) {});
    const Layout rows = a.rows();
    entries_ = run.comm().sum(a.local.entries());
    csr_bytes_ = run.comm().sum(a.local.bytes());
    ReusableRows<T> stored(std::move(a), true);
    const std::vector<T> ones = collectively(run.comm(), [&] { return std::vector<T>(rows.local_size(), 1); });

    Vector<T> x(run.context(), rows);
    std::vector<double> setups;
    const Solve solve = [&](const Observer& /*observer*/) {
      run.clock.enter(Phase::upload);
      x.clear();
      const double before = run.clock.seconds(Phase::setup);
      peak_bytes_ = x.view().bytes() + run.context().device->peak_during([&] {
        StoredMatrix<T> matrix(stored.take(Lifetime::kept), Lifetime::kept);
        result_ = solve_linear_system<T>(matrix, {run.context(), rows, ones}, x, {}, run.clock);
      });
      setups.push_back(run.comm().max(run.clock.seconds(Phase::setup) - before));
    };
    time_solves(run, 1, 0, solve);
    setups.clear();
    seconds_.total = time_solves(run, repeat, 0, solve);
    seconds_.setup = std::min(median(setups), seconds_.total);
    if (run.options.verify != Verify::off) check(rows.gather(x.local_part()));
  }

  [[nodiscard]] const Attempt& attempt() const { return result_.attempt; }

  /// One row of the report.
  [[nodiscard]] Json describe() const {
    const std::optional<HierarchySummary>& hierarchy = result_.hierarchy;
    const Count peak_bytes = run_.comm().sum(peak_bytes_);
    return {{"matrix", name_},
            {"field", name_of(scalar_field<T>)},
            {"rows", shape_.rows},
            {"nnz", entries_},
            {"method", name_of(result_.attempt.method)},
            {"preconditioner", name_of(result_.attempt.preconditioner)},
            {"converged", is_solved()},
            {"iterations", result_.iterations},
            {"levels", hierarchy ? Json(hierarchy->levels.size()) : Json()},
            {"complexity", hierarchy ? Json(hierarchy->complexity) : Json()},
            {"setup_ms", 1e3 * seconds_.setup},
            {"solve_ms", 1e3 * (seconds_.total - seconds_.setup)},
            {"ms", 1e3 * seconds_.total},
            {"peak_bytes", peak_bytes},
            {"peak_over_csr", static_cast<double>(peak_bytes) / static_cast<double>(csr_bytes_)}};
  }

 private:
  [[nodiscard]] bool is_solved() const { return result_.stop == LinearStop::solved; }

  void check(std::vector<T> x) const {
    check_solution(run_, is_solved(), [&] {
      const ColumnResult& column = result_.columns.front();
      LinearSystemClaim<T> claim{
          1, std::vector<T>(x.size(), 1), std::move(x), {column.rhs_norm}, {column.residual_norm}};
      if (is_solved()) claim.tolerance = default_linear_tolerance<T>;
      const auto again = reopen(run_, name_, run_.orientation(), shape_);
      const ReferenceOperator<T> a(CheckedMatrix(*again, scalar_field<T>), Preprocessing(), Sides::one);
      record_verdict(run_, check_linear_system(a, claim), Coverage::full, "the solution for " + name_);
    });
  }

  const Run& run_;
  std::string name_;
  Shape shape_;
  Count entries_ = 0;
  Count csr_bytes_ = 0;
  Count peak_bytes_ = 0;  ///< On this rank.
  LinearResult result_;
  SolveTimes seconds_;
};

/// Collective. Null unless this run is one like hypre's.
Json recorded_ms(const Run& run, const std::string& matrix) {
  const auto* system = std::ranges::find(solve_suite, matrix, &RecordedSolve::matrix);
  const bool is_alike = run.context().backend == Backend::cuda && run.context().gpus == 1 && !run.is_transposed() &&
                        run.options.precision == "f64";
  return is_alike && system != solve_suite.end() ? Json(1e3 * system->hypre_seconds) : Json();
}

/// Collective.
Input open_square(const Run& run, const std::string& name) {
  Input input = open_input(run, name);
  input.source = oriented(std::move(input.source), run.orientation());
  if (const auto [rows, cols] = input.source->shape(); rows != cols) {
    throw SharedError(bad_input("{}: solve needs a square matrix, and this one is {} x {}", name, rows, cols));
  }
  return input;
}

void BenchSolveJob::run(const Run& run) const {
  const std::vector<std::string>& names = common.matrices;
  std::vector<Input> inputs(names.size());  // a mistake in the last should not wait for the others
  std::ranges::transform(names, inputs.begin(), [&](const std::string& name) { return open_square(run, name); });

  const bool compares =
      std::ranges::any_of(names, [&](const std::string& name) { return !recorded_ms(run, name).is_null(); });
  std::vector<BenchTable::Column> columns{{"method", 18},  {"iterations", 10}, {"levels", 6}, {"complexity", 10},
                                          {"peak/CSR", 8}, {"set-up", 8},      {"solve", 8},  {"both", 8}};
  if (compares) columns.insert(columns.end(), {{"hypre", 6}, {"ratio", 6}});
  BenchTable table(
      run, names,
      fmt::format("ms per solve in {} with b of ones, the median of {} after a first{}", common.precision, repeat,
                  compares ? "; hypre's are its best, as recorded on an H100, and not timed here" : ""),
      columns);
  std::vector<std::string> unsolved;
  for (std::size_t i = 0; i < names.size(); ++i) {
    with_scalar(common.precision, inputs[i].field, [&]<Scalar T> {
      const SolveBenchmark<T> benchmark(run, names[i], *inputs[i].source, repeat);
      Json row = benchmark.describe();
      const bool is_solved = row["converged"];
      const Json hypre = recorded_ms(run, names[i]);
      row["hypre_recorded_ms"] = hypre;
      row["ratio"] = is_solved && !hypre.is_null() ? Json(hypre.get<double>() / row["ms"].get<double>()) : Json();
      std::vector<std::string> cells{is_solved ? in_words(benchmark.attempt()) : "NOT CONVERGED",
                                     cell(row["iterations"], 0),
                                     cell(row["levels"], 0),
                                     cell(row["complexity"], 2),
                                     cell(row["peak_over_csr"], 2),
                                     cell(row["setup_ms"], 1),
                                     cell(row["solve_ms"], 1),
                                     cell(row["ms"], 1),
                                     cell(hypre, 0),
                                     cell(row["ratio"], 2)};
      cells.resize(columns.size());
      table.add(std::move(row), cells);
      if (!is_solved) unsolved.push_back(names[i]);
    });
  }
  table.summarize("ratio", "hypre's recorded best");
  say_verdict(run, "the residual of every solution");
  if (!unsolved.empty()) give_up(run, fmt::format("{}; the solve job says why", listing(unsolved)));
}

}  // namespace

std::unique_ptr<Job> bench_solve_job() {
  return std::make_unique<BenchSolveJob>();
}

}  // namespace dspmv
