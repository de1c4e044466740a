#include "core/text.hpp"
#include "dist/spgemm/evaluate.hpp"
#include "dist/timing.hpp"
#include "io/output/output.hpp"
#include "jobs/checks/spgemm_check.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {
namespace {

/// Collective.
template <Scalar T>
void describe_operands(const Run& run, const Formula& formula, const SparseProduct<T>& product) {
  const Operand& a = formula[formula.size() - 2];
  const Operand& b = formula.back();
  run.report["matrix"] = {{"rows", a.shape.rows}, {"cols", a.shape.cols}, {"nnz", a.entries}};
  run.report["partition"] = {{"halo_values", run.comm().sum(product.fetched_entries())},
                             {"imbalance", imbalance_of(run.comm(), product.factor(0).entries())}};
  say_matrix(run, "A", a.name, a.orientation, a.shape, a.entries);
  say_matrix(run, "B", b.name, b.orientation, b.shape, b.entries);
  run.say_devices();
}

/// Collective. The norm and the time are added when they are known.
void describe_result(const Run& run, Shape shape, const Schedule& schedule) {
  const Comm& comm = run.comm();
  const Count entries = comm.sum(schedule.starts.back());
  const Count products = comm.sum(schedule.products);
  const double imbalance = imbalance_of(comm, schedule.products);
  run.report["partition"]["product_imbalance"] = imbalance;
  run.report["result"] = {
      {"rows", shape.rows},   {"cols", shape.cols},
      {"nnz", entries},       {"products", products},
      {"frobenius", nullptr}, {"batches", std::max<Count>(1, comm.max(std::ssize(schedule.batches)))}};
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f} in products, {} entries fetched", imbalance,
                                     with_commas(run.report["partition"]["halo_values"])));
  }
  run.say("C",
          fmt::format("{}: {} x {}, {} from {} products", run.options.galerkin ? "B^T A B" : "A B",
                      with_commas(shape.rows), with_commas(shape.cols), count_entries(entries), with_commas(products)));
}

void describe_time(const Run& run, const std::vector<double>& samples) {
  Json& result = run.report["result"];
  const double seconds = median(samples);
  const Count batches = result["batches"];
  std::string line = fmt::format("{:.3f} ms", 1e3 * seconds);
  if (samples.size() > 1) line += fmt::format(" (median of {})", samples.size());
  if (batches > 1) line += fmt::format(" in {} batches", with_commas(batches));
  result["ms"] = 1e3 * seconds;
  if (!run.options.count_only) {
    result["gflops"] = seconds > 0 ? 2e-9 * result["products"].get<double>() / seconds : 0;
    line += fmt::format(", {:.1f} GFLOP/s", result["gflops"].get<double>());
  }
  run.say(run.options.count_only ? "count" : "product", line);
}

Count cap_of(const Run& run) {
  return run.options.memory ? std::min(*run.options.memory, run.context.device->room()) : default_cap(run.context);
}

/// Collective.
template <Scalar T>
void count(const Run& run, const Formula& formula, const SparseProduct<T>& product) {
  run.clock.enter(Phase::compute);
  Schedule schedule;
  std::vector<double> samples(run.options.repeat);
  for (double& seconds : samples) {
    const Stopwatch watch;
    schedule = product.schedule(cap_of(run), Goal::count);
    seconds = run.comm().max(watch.seconds());
  }
  describe_result(run, product.shape(), schedule);
  describe_time(run, samples);

  SpgemmCheck<T> serial_check(run, formula, schedule);
  serial_check.judge_lengths();
  run.say_verdict(serial_check.scope());
}

/// Every member is collective. Rows in the file's order stream to it; any others wait on the hosts until all are there.
template <Scalar T>
class ResultFile {
 public:
  ResultFile(const Run& run, Index cols, const Schedule& schedule, std::optional<Layout> order)
      : run_(run), order_(std::move(order)), waiting_{cols} {
    if (!order_) open(schedule.starts);
  }

  void append(const GlobalCsr& piece) {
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
  GlobalCsr waiting_;
  std::unique_ptr<MatrixOutput<T>> output_;
};

/// Collective. The last of the timed products streams to the check and to the file.
template <Scalar T>
void form(const Run& run, const Formula& formula, const SparseProduct<T>& product) {
  const Options& options = run.options;
  run.clock.enter(Phase::setup);
  const Schedule schedule = product.schedule(cap_of(run));
  describe_result(run, product.shape(), schedule);

  run.clock.enter(Phase::compute);
  std::vector<double> samples(options.repeat - 1);
  for (double& seconds : samples) seconds = evaluate(product, schedule).seconds;

  SpgemmCheck<T> serial_check(run, formula, schedule);
  serial_check.begin();
  std::optional<ResultFile<T>> output;
  if (!options.output.empty()) output.emplace(run, product.shape().cols, schedule, formula.front().order);
  const PieceVisitor consume = [&](Range rows, const GlobalCsr& piece) {
    serial_check.judge(rows, piece);
    if (output) output->append(piece);
    run.clock.enter(Phase::compute);
  };
  run.clock.enter(Phase::compute);
  const auto [seconds, frobenius] = evaluate(product, schedule, serial_check.is_on() || output ? consume : nullptr);
  samples.push_back(seconds);
  describe_time(run, samples);

  serial_check.conclude(frobenius, "the result");
  run.report["result"]["frobenius"] = frobenius;
  run.say("result", fmt::format("Frobenius norm of C = {:.{}g}", frobenius, std::numeric_limits<T>::digits10));
  run.say_verdict(serial_check.scope());

  if (!output) return;
  output->finish();
  run.say("output", options.output);
}

}  // namespace

template <Scalar T>
void run_spgemm(const Run& run) {
  Formula formula = open_formula(run, run.options.matrices.front(), run.options.matrices.back());
  require_room_in_format(run.options.output, {formula.front().shape.rows, formula.back().shape.cols});
  const SparseProduct<T> product = load_product<T>(run, formula);
  describe_operands(run, formula, product);
  run.options.count_only ? count(run, formula, product) : form(run, formula, product);
}

DSPMV_INSTANTIATE(run_spgemm);

}  // namespace dspmv
