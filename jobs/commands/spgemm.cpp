#include "core/text.hpp"
#include "dist/spgemm/evaluate.hpp"
#include "dist/timing.hpp"
#include "io/output/output.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/checks/spgemm_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/result_summary.hpp"

namespace dspmv {
namespace {

struct SpgemmJob final : Job {
  ProductOptions product;
  bool count_only = false;
  Count repeat = 1;

  Usage usage() override {
    return {
        .operands = "A [B]",
        .summary = "C = A B, A^2, A^T B or B^H A B, with all of them sparse",
        .description =
            "Computes the sparse product C = A B, times it, and checks it. Without B, the job takes A as it is stored "
            "for B. `--transpose` puts A^T in the place of A, and `--adjoint` A^H. C is complex if A or B is.",
        .example = "mpirun -np 4 dspmv spgemm a.h5 p.mtx --galerkin --memory 8G -o coarse.h5",
        .options = {
            flag_option("--galerkin", product.galerkin,
                        "Computes the Galerkin product B^H A B, which for a real B is B^T A B."),
            flag_option("--count-only", count_only, "Counts the entries of C without forming it."),
            size_option("--memory", product.memory,
                        "Limits what a rank may hold beyond its operands. By default a rank may take nearly all its "
                        "share of its GPU, or on the CPU half its share of the host's memory.")
                .see("spgemm.md#memory-and-batches"),
            deterministic_option(product).excludes("--count-only"),
            integer_option("--repeat", repeat, any_repeats, "Times this many products, and reports the median."),
            output_option(common.output, "Writes C to this `.h5`, `.mtx`, `.mat`, `.npz`, `.petsc` or `.csr` file.")
                .see("files.md#results")
                .excludes("--count-only")}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(2);
    if (product.galerkin && common.matrices.size() == 1) {
      throw bad_input("--galerkin computes B^H A B, so it needs both A and B");
    }
    if (!common.output.empty()) require_extension(common.output, Role::matrix);
    return {.is_random = common.may_sample()};
  }

  void run(const Run& run) const override;
};

MatrixFacts facts_of(const Operand& operand) {
  return {operand.name, operand.orientation, operand.field, operand.shape, operand.entries};
}

/// Collective.
template <Scalar T>
void describe_operands(const Run& run, const Formula& formula, const FetchedFactors<T>& product) {
  run.report["partition"] = {{"halo_values", run.comm().sum(product.fetched_entries())},
                             {"imbalance", imbalance_of(run.comm(), product[0].entries())}};
  describe_matrix(run, "A", facts_of(formula[formula.size() - 2]));
  say_matrix(run, "B", facts_of(formula.back()));
  run.say_devices();
}

/// Collective. The norm and the time are added when they are known.
template <Scalar T>
void describe_result(const Run& run, const SpgemmJob& job, const SpgemmPlan<T>& plan) {
  const Shape shape = plan.factors().result()->shape();
  const Comm& comm = run.comm();
  const Count entries = comm.sum(plan.entries());
  const Count products = comm.sum(plan.products());
  const double imbalance = imbalance_of(comm, plan.products());
  run.report["partition"]["product_imbalance"] = imbalance;
  run.report["result"] = {{"rows", shape.rows},
                          {"cols", shape.cols},
                          {"nnz", entries},
                          {"field", name_of(scalar_field<T>)},
                          {"products", products},
                          {"frobenius", nullptr},
                          {"batches", std::max<Count>(1, comm.max(std::ssize(plan.batches())))}};
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f} in products, {} entries fetched", imbalance,
                                     with_commas(run.report["partition"]["halo_values"])));
  }
  const char* galerkin = is_complex<T> ? "B^H A B" : "B^T A B";
  run.say("C",
          fmt::format("{}: {} x {}, {} from {} products", job.product.galerkin ? galerkin : "A B",
                      with_commas(shape.rows), with_commas(shape.cols), count_entries(entries), with_commas(products)));
}

template <Scalar T>
void describe_time(const Run& run, const SpgemmJob& job, const std::vector<double>& samples) {
  Json& result = run.report["result"];
  const double seconds = median(samples);
  const Count batches = result["batches"];
  std::string line = duration(seconds);
  if (samples.size() > 1) line += fmt::format(" (median of {})", samples.size());
  if (batches > 1) line += fmt::format(" in {} batches", with_commas(batches));
  result["ms"] = 1e3 * seconds;
  if (!job.count_only) {
    result["gflops"] = seconds > 0 ? 1e-9 * flops_per_product<T> * result["products"].get<double>() / seconds : 0;
    line += fmt::format(", {:.1f} GFLOP/s", result["gflops"].get<double>());
  }
  run.say(job.count_only ? "count" : "product", line);
}

Count cap_of(const Run& run, const SpgemmJob& job) {
  return job.product.memory ? std::min(*job.product.memory, run.context().device->room()) : default_cap(run.context());
}

/// Collective.
template <Scalar T>
void count(const Run& run, const SpgemmJob& job, SpgemmReference<T>& reference, const FetchedFactors<T>& product) {
  run.clock.enter(Phase::compute);
  const Count cap = cap_of(run, job);
  std::unique_ptr<SpgemmPlan<T>> plan;
  std::vector<double> samples(job.repeat);
  for (double& seconds : samples) {
    plan.reset();
    const Stopwatch watch;
    plan = std::make_unique<SpgemmPlan<T>>(product, cap, Goal::count);
    seconds = run.comm().max(watch.seconds());
  }
  describe_result(run, job, *plan);
  describe_time<T>(run, job, samples);

  SpgemmCheck<T> serial_check(run, reference, *plan);
  serial_check.judge_lengths();
  say_verdict(run, serial_check.scope());
}

/// Every member is collective. Rows in the file's order stream to it; any others wait on the hosts until all are there.
template <Scalar T>
class ResultFile {
 public:
  ResultFile(const Run& run, const SpgemmPlan<T>& plan, std::optional<Layout> order)
      : run_(run), order_(std::move(order)), waiting_{plan.factors().result()->shape().cols} {
    if (!order_) open(collectively(run.comm(), [&] { return plan.starts(); }));
  }

  void append(const GlobalCsr<Wide<T>>& piece) {
    run_.clock.enter(Phase::write);
    if (output_) {
      output_->append(piece);
    } else {
      collectively(run_.comm(), [&] { append_rows(waiting_, piece, {0, piece.rows()}); });
    }
  }

  void finish() {
    run_.clock.enter(Phase::write);
    if (order_) {
      waiting_ = order_->to_file_order(std::move(waiting_));
      open(waiting_.starts);
      output_->append(waiting_);
    }
    output_->finish();
  }

 private:
  void open(std::span<const Count> starts) {
    run_.clock.enter(Phase::write);
    output_ = std::make_unique<MatrixOutput<T>>(run_.comm(), run_.options.output, waiting_.cols, starts,
                                                run_.report.provenance());
  }

  const Run& run_;
  std::optional<Layout> order_;
  GlobalCsr<Wide<T>> waiting_;
  std::unique_ptr<MatrixOutput<T>> output_;
};

/// Collective. The last of the timed products streams to the check and to the file.
template <Scalar T>
void form(const Run& run, const SpgemmJob& job, SpgemmReference<T>& reference, const FetchedFactors<T>& product) {
  const CommonOptions& options = run.options;
  run.clock.enter(Phase::setup);
  const Count cap = cap_of(run, job);
  // Not every device works on while the host takes a batch.
  const bool is_taken = options.verify != Verify::off || !options.output.empty();
  const Goal goal = is_taken && run.context().device->overlaps_copies() ? Goal::overlap : Goal::form;
  std::optional<SpgemmPlan<T>> plan(std::in_place, product, cap, goal);
  describe_result(run, job, *plan);

  run.clock.enter(Phase::compute);
  std::vector<double> samples(job.repeat - 1);
  for (double& seconds : samples) {
    seconds = evaluate(*plan).seconds;
    plan.emplace(product, cap, goal);  // counting is a part of each product
  }

  SpgemmCheck<T> serial_check(run, reference, *plan);
  serial_check.begin();
  serial_check.describe();
  std::optional<ResultFile<T>> output;
  if (!options.output.empty()) output.emplace(run, *plan, reference.formula().front().order);
  const PieceVisitor<Wide<T>> consume = [&](Range rows, const GlobalCsr<Wide<T>>& piece) {
    serial_check.judge(rows, piece);
    if (output) output->append(piece);
    run.clock.enter(Phase::compute);
  };
  run.clock.enter(Phase::compute);
  const auto [seconds, frobenius] = evaluate(*plan, is_taken ? consume : nullptr);
  samples.push_back(seconds);
  describe_time<T>(run, job, samples);

  serial_check.conclude(frobenius, "the result");
  run.report["result"]["frobenius"] = frobenius;
  run.say("result", fmt::format("Frobenius norm of C = {:.{}g}", frobenius, std::numeric_limits<Real<T>>::digits10));
  say_verdict(run, serial_check.scope());

  if (!output) return;
  output->finish();
  say_output<T>(run);
}

template <Scalar T>
void run_spgemm(const Run& run, const SpgemmJob& job, Formula& formula) {
  require_room_in_format(run.options.output, {formula.front().shape.rows, formula.back().shape.cols}, scalar_field<T>);
  SpgemmReference<T> reference(run, formula);
  if (!job.count_only && job.repeat == 1) reference.begin_early();  // which would disturb a measurement
  const FetchedFactors<T> product = load_product<T>(run, job.product, formula);
  describe_operands(run, formula, product);
  job.count_only ? count(run, job, reference, product) : form(run, job, reference, product);
}

void SpgemmJob::run(const Run& run) const {
  Formula formula = open_formula(run, product, common.matrices.front(), common.matrices.back());
  with_scalar(common.precision, field_of(formula), [&]<Scalar T> { run_spgemm<T>(run, *this, formula); });
}

}  // namespace

std::unique_ptr<Job> spgemm_job() {
  return std::make_unique<SpgemmJob>();
}

}  // namespace dspmv
