#include "core/text.hpp"
#include "dist/matrix/structure.hpp"
#include "io/output/atomic_file.hpp"
#include "io/sources/load.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/gpu_plan.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/spy_plot.hpp"
#include "jobs/runtime/inputs.hpp"
#include "verify/digest.hpp"

namespace dspmv {
namespace {

struct InfoJob final : Job {
  std::optional<Count> gpus;

  Usage usage() override {
    return {.operands = "A",
            .summary = "shape, symmetry, row lengths, values and a spy plot; plans for N GPUs",
            .description = "Describes A: its shape, symmetry, bandwidth, values and row lengths, with a spy plot.",
            .example = "mpirun -np 4 dspmv info well1033.tar.gz -o spy.svg",
            .options = {integer_option("--gpus", gpus, {1, 65'537},
                                       "Also plans a run on this many GPUs, up to 65,536. The plan needs no GPU, and "
                                       "works on matrices that the hosts could not hold.")
                            .see("scaling.md#planning"),
                        output_option(common.output, "Also draws the spy plot in this `.svg` file.")}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(1);
    if (gpus && common.partition == Partitioning::graph) {
      throw bad_input(
          "--gpus cannot plan --partition graph, which needs the whole matrix; spmv on as many CPU ranks shows its "
          "halos");
    }
    common.settle_for_hosts();
    if (!common.output.empty() && !common.output.ends_with(".svg")) {
      throw bad_input("{}: the spy plot is written to .svg", common.output);
    }
    return {.is_random = common.may_sample()};
  }

  void run(const Run& run) const override;
};

void describe_symmetry(const Run& run, const Symmetries& symmetries, Shape shape, Field field) {
  run.report["result"].update({{"symmetric", symmetries.values},
                               {"skew_symmetric", symmetries.skew},
                               {"hermitian", symmetries.hermitian},
                               {"skew_hermitian", symmetries.skew_hermitian},
                               {"pattern_symmetric", symmetries.pattern}});
  std::string_view words = shape.rows == shape.cols ? "none" : "none (not square)";
  if (symmetries.pattern) words = "of the pattern, but not exactly of the values";
  if (symmetries.skew_hermitian) words = "skew-Hermitian";
  if (symmetries.skew) words = "skew-symmetric";
  if (symmetries.values) words = "complex symmetric, but not Hermitian";
  if (symmetries.hermitian) words = field == Field::real ? "symmetric" : "Hermitian";
  run.say("symmetry", words);
}

void describe_bandwidth(const Run& run, const Bandwidth& bandwidth) {
  run.report["result"].update({{"bandwidth", std::max(bandwidth.lower, bandwidth.upper)},
                               {"lower_bandwidth", bandwidth.lower},
                               {"upper_bandwidth", bandwidth.upper}});
  run.say("bandwidth",
          fmt::format("{} below the diagonal, {} above", with_commas(bandwidth.lower), with_commas(bandwidth.upper)));
}

void describe_values(const Run& run, const ValueSummary& values, Field field) {
  const bool is_real = field == Field::real;
  const bool has_any = values.distinct > 0;
  run.report["result"]["values"] = {{"distinct", values.distinct},
                                    {"distinct_is_exact", values.is_exact},
                                    {is_real ? "min" : "min_magnitude", has_any ? Json(values.least) : Json()},
                                    {is_real ? "max" : "max_magnitude", has_any ? Json(values.greatest) : Json()},
                                    {"stored_zeros", values.zeros}};
  std::string line = fmt::format("{}{} distinct", values.is_exact ? "" : "about ", with_commas(values.distinct));
  if (has_any) {
    line += fmt::format(", {}from {:.6g} to {:.6g}", is_real ? "" : "with magnitudes ", values.least, values.greatest);
  }
  if (values.zeros > 0) line += fmt::format("; stored zeros: {}", with_commas(values.zeros));
  run.say("values", line);
}

void describe_row_lengths(const Run& run, const RowLengths& lengths, Count rows, Count entries) {
  constexpr double longest_bar = 40;
  const double mean = rows == 0 ? 0 : static_cast<double>(entries) / static_cast<double>(rows);
  run.say("rows", fmt::format("{} to {} entries, {:.1f} in the mean", with_commas(lengths.shortest),
                              with_commas(lengths.longest), mean));
  Json histogram = Json::array();
  for (Count bin = 0; const Count count : lengths.histogram) {
    const Range range = RowLengths::lengths_in(bin++);
    if (range.end <= lengths.shortest) continue;
    histogram.push_back({{"from", range.begin}, {"to", range.end - 1}, {"rows", count}});
    const std::string label = with_commas(range.begin) + (range.size() > 1 ? "-" + with_commas(range.end - 1) : "");
    const double share = static_cast<double>(count) / static_cast<double>(std::ranges::max(lengths.histogram));
    run.say("", fmt::format("{:>15} {:>13} {}", label, with_commas(count),
                            std::string(static_cast<std::size_t>(std::ceil(longest_bar * share)), '#')));
  }
  run.report["result"]["row_lengths"] = {
      {"min", lengths.shortest}, {"max", lengths.longest}, {"mean", mean}, {"histogram", histogram}};
}

std::string legend_of(const SpyPlot& plot) {
  return fmt::format("a cell is {} x {}; darker ones hold more entries", with_commas(plot.cell().rows),
                     with_commas(plot.cell().cols));
}

/// All that is said of a matrix, from rows that a rank need not hold at once.
template <Scalar T>
class MatrixSummary {
 public:
  /// Collective. The matrix has about these `entries`.
  MatrixSummary(const Run& run, const MatrixSource& source, Count entries)
      : run_(run), source_(source), coverage_(coverage_for(run, entries)) {
    if (coverage_) selection_ = select_rows(shape_.rows, *coverage_, run.options.seed);
    if (!run.options.output.empty()) fine_.emplace(shape_, 256);
  }

  void add(Index first_row, const GlobalCsr<Wide<T>>& rows) {
    local_entries_ += rows.entries();
    structure_.add(first_row, rows);
    coarse_.add(first_row, rows);
    if (fine_) fine_->add(first_row, rows);
    digest_ = digest_ + digest_of(rows, first_row, selection_);
  }

  /// Collective, as are the members below.
  void describe() {
    const Count entries = describe_rows(run_, source_, scalar_field<T>, local_entries_);
    describe_symmetry(run_, structure_.symmetries(), shape_, scalar_field<T>);
    describe_bandwidth(run_, structure_.bandwidth());
    describe_values(run_, structure_.values(), scalar_field<T>);
    describe_row_lengths(run_, structure_.row_lengths(), shape_.rows, entries);
    coarse_.merge(run_.comm());
    run_.say("pattern", legend_of(coarse_));
    for (const std::string& line : coarse_.lines()) run_.say("", line);
  }

  /// The rows that the ranks have read are compared with a serial reading.
  void verify() const {
    if (coverage_) {
      const Count held_entries = entries_to_hold(run_, scalar_field<T>);
      const Digest read = run_.comm().sum(digest_);
      check_on_root(run_, [&, coverage = *coverage_] {
        const auto again = reopen(run_, run_.options.matrices.front(), run_.orientation(), shape_);
        record_verdict(run_, compare_digests(read, digest_of_source<T>(*again, selection_, Role::matrix, held_entries)),
                       coverage, "what the ranks read");
      });
    }
    say_exact_verdict(run_, fmt::format("{}, read again serially", scope_of(selection_, shape_.rows)));
  }

  void draw() {
    if (!fine_) return;
    SpyPlot& plot = *fine_;
    run_.clock.enter(Phase::write);
    plot.merge(run_.comm());
    const std::vector<std::string> caption{
        name_as_used(source_.name(), run_.orientation()),
        fmt::format("{} x {}, {}; {}", with_commas(shape_.rows), with_commas(shape_.cols),
                    count_entries(structure_.entries()), legend_of(plot))};
    on_root(run_.comm(), [&] { replace_file(run_.options.output, plot.svg(caption)); });
    run_.say("output", run_.options.output);
  }

 private:
  const Run& run_;
  const MatrixSource& source_;
  Shape shape_ = source_.shape();
  std::optional<Coverage> coverage_;
  RowSelection selection_{{}};
  Count local_entries_ = 0;
  StructureTally structure_{run_.comm(), shape_};
  SpyPlot coarse_{shape_, 32};
  std::optional<SpyPlot> fine_;
  Digest digest_;
};

template <Scalar T>
void run_info(const Run& run, const InfoJob& job, const MatrixSource& source) {
  const Comm& comm = run.comm();
  std::optional<MatrixSummary<T>> summary;
  if (job.gpus) {
    Plan<T> plan(run, source, static_cast<int>(*job.gpus));
    summary.emplace(run, source, plan.entries());
    plan.stream([&](Index first_row, const GlobalCsr<Wide<T>>& rows) { summary->add(first_row, rows); });
    summary->describe();
    plan.describe();
  } else {
    const DistributedRows<Wide<T>> a = load_on_hosts<T>(run, source);
    run.clock.enter(Phase::compute);
    summary.emplace(run, source, comm.sum(a.local.entries()));
    summary->add(a.partition.range(comm.rank()).begin, a.local);
    summary->describe();
  }
  summary->verify();
  summary->draw();
}

void InfoJob::run(const Run& run) const {
  const std::unique_ptr<MatrixSource> source = open_as_used(run);
  if (!gpus) require_room_to_read(run, *source, Field::real);  // before a pass that looks for imaginary parts
  with_scalar(common.precision, field_of_values(run.comm(), *source),
              [&]<Scalar T> { run_info<T>(run, *this, *source); });
}

}  // namespace

std::unique_ptr<Job> info_job() {
  return std::make_unique<InfoJob>();
}

}  // namespace dspmv
