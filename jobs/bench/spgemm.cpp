#include <array>

#include "core/text.hpp"
#include "device/baselines/baselines.hpp"
#include "dist/spgemm/evaluate.hpp"
#include "dist/timing.hpp"
#include "dist/vector/norms.hpp"
#include "jobs/bench/table.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/checks/spgemm_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/result_summary.hpp"

namespace dspmv {
namespace {

constexpr std::array spgemm_suite{
#include "jobs/bench/spgemm_suite.inc"
};

struct BenchSpgemmJob final : Job {
  ProductOptions product;
  Field group = Field::real;
  Count repeat = 20;
  std::string ignored;

  Usage usage() override {
    return {.operands = "[MATRIX...]",
            .summary = "time the square of each matrix beside cuSPARSE's",
            .description =
                "Times our square of each matrix beside cuSPARSE's fastest algorithm, and checks every "
                "result. Without matrices, the job runs a suite of ten.",
            .example = "dspmv bench spgemm a.mtx gen:rmat:16 --report bench.json",
            .options = {
                choice_option("--group", group, {{"real", Field::real}, {"complex", Field::complex}},
                              "With `complex`, each entry of the suite's matrices has a random phase."),
                deterministic_option(product),
                integer_option("--repeat", repeat, any_repeats, "Times this many products, and reports the median."),
                // Unlisted, and refused with the reason.
                file_option("--format", ignored, ""), file_option("--vectors", ignored, "")}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.operands;
    if (common.matrices.empty()) {
      for (const std::string name : spgemm_suite) {
        common.matrices.push_back(group == Field::real ? name : name + ",phases");
      }
    } else {
      arguments.refuse_idle({"--group"}, "you have named the matrices");
    }
    arguments.refuse_idle({"--format"}, "spgemm always works on CSR");
    arguments.refuse_idle({"--vectors"}, "spgemm multiplies two matrices");
    return {.is_random = true};
  }

  void run(const Run& run) const override;
};

using baselines::spgemm_algorithms;

std::string key_of(baselines::Spgemm peer) {
  return std::string(name_of(peer));
}

struct Cost {
  double ms = 0;
  Count workspace_bytes = 0;  ///< Beyond A, B and C, over all ranks.
};

/// One square, ready to be formed by one algorithm after another. Every member is collective.
template <Scalar T>
class SpgemmBenchmark {
 public:
  SpgemmBenchmark(const Run& run, const BenchSpgemmJob& job, Formula& formula)
      : run_(run), repeat_(job.repeat), product_(load_product<T>(run, job.product, formula)) {
    SpgemmPlan<T> plan(product_, default_cap(run.context()));
    batches_ = plan.batches();
    entries_ = run.comm().sum(plan.entries());
    products_ = run.comm().sum(plan.products());
    SpgemmReference<T> reference(run, formula);
    SpgemmCheck<T> serial_check(run, reference, plan);
    serial_check.begin();
    const PieceVisitor<Wide<T>> judge = [&](Range rows, const GlobalCsr<Wide<T>>& piece) {
      serial_check.judge(rows, piece);
    };
    frobenius_ = evaluate(plan, serial_check.is_on() ? judge : nullptr).frobenius;
    serial_check.conclude(frobenius_, "the square of " + formula.front().name);
  }

  [[nodiscard]] Shape shape() const { return product_.result()->shape(); }
  [[nodiscard]] Count entries() const { return entries_; }
  [[nodiscard]] Count products() const { return products_; }

  [[nodiscard]] Cost time_ours() const {
    return time([&] {
      Count largest = 0;
      for (const Range batch : batches_) largest = std::max(largest, product_.multiply(batch, 2).bytes());
      return largest;
    });
  }

  /// Empty for an algorithm that cannot take this product.
  [[nodiscard]] std::optional<Cost> time_peer(baselines::Spgemm algorithm) const {
    try {
      const auto peer = collectively(
          run_.comm(), [&] { return baselines::prepare_product(run_.context(), product_[0], product_[1]); });
      require_agreement(collectively(run_.comm(), [&] { return peer(algorithm); }), algorithm);
      return time([&] { return peer(algorithm).bytes(); });
    } catch (const SharedError& error) {
      if (error.status() != Status::bad_input) throw;
      return std::nullopt;
    }
  }

 private:
  [[nodiscard]] Device& device() const { return *run_.context().device; }

  /// form() returns the bytes of C that it held.
  Cost time(const std::function<Count()>& form) const {
    run_.clock.enter(Phase::compute);
    Count result_bytes = 0;
    double seconds = 0;
    const Count peak = device().peak_during(
        [&] { seconds = median_seconds(run_.context(), repeat_, [] {}, [&] { result_bytes = form(); }); });
    return {1e3 * seconds, run_.comm().sum(peak - result_bytes)};
  }

  /// A time means nothing unless the peer computed the product that the check has passed.
  void require_agreement(const baselines::CusparseArrays<T>& c, baselines::Spgemm algorithm) const {
    const Count entries = run_.comm().sum(c.values.size());
    double frobenius = 0;
    for (const double part : run_.comm().all_gather(local_two_norm(device(), c.values.view()))) {
      frobenius = std::hypot(frobenius, part);
    }
    const double tolerance = std::sqrt(std::numeric_limits<Real<T>>::epsilon());
    if (entries == entries_ && std::abs(frobenius - frobenius_) <= tolerance * frobenius_) return;
    run_.note(fmt::format("{} is left out: it found {} entries with the norm {}, not {} with {}", key_of(algorithm),
                          entries, frobenius, entries_, frobenius_));
    throw SharedError(bad_input("the peer disagrees"));
  }

  const Run& run_;
  Count repeat_;
  FetchedFactors<T> product_;
  std::vector<Range> batches_;
  Count entries_ = 0;
  Count products_ = 0;
  double frobenius_ = 0;
};

/// Collective. One row of the report.
template <Scalar T>
Json measure(const Run& run, const BenchSpgemmJob& job, Formula formula) {
  const SpgemmBenchmark<T> benchmark(run, job, formula);
  const Cost ours = benchmark.time_ours();
  Json row{{"matrix", formula.front().name},
           {"field", name_of(scalar_field<T>)},
           {"rows", benchmark.shape().rows},
           {"cols", benchmark.shape().cols},
           {"nnz", benchmark.entries()},
           {"products", benchmark.products()},
           {"ms", ours.ms},
           {"gflops", 1e-6 * flops_per_product<T> * static_cast<double>(benchmark.products()) / ours.ms},
           {"workspace_bytes", ours.workspace_bytes},
           {"peers", Json::object()},
           {"peer_workspace_bytes", Json::object()},
           {"best_peer", nullptr},
           {"ratio", nullptr}};
  for (const baselines::Spgemm peer : spgemm_algorithms) {
    // ALG3 is the slowest. In cuSPARSE 12.6 it writes out of bounds on some complex products, which ends the run.
    const bool is_spared = is_complex<T> && peer == baselines::Spgemm::alg3 && !row["ratio"].is_null();
    const std::optional<Cost> cost = is_spared ? std::nullopt : benchmark.time_peer(peer);
    row["peers"][key_of(peer)] = cost ? Json(cost->ms) : Json();
    row["peer_workspace_bytes"][key_of(peer)] = cost ? Json(cost->workspace_bytes) : Json();
    if (cost && (row["ratio"].is_null() || cost->ms / ours.ms < row["ratio"])) {
      row.update({{"best_peer", key_of(peer)}, {"ratio", cost->ms / ours.ms}});
    }
  }
  return row;
}

void run_bench_spgemm(const Run& run, const BenchSpgemmJob& job) {
  const std::vector<std::string>& names = run.options.matrices;
  std::vector<Formula> formulas(names.size());  // a mistake in the last should not wait for the others
  std::ranges::transform(names, formulas.begin(),
                         [&](const std::string& name) { return open_formula(run, job.product, name, name); });

  if (!baselines::can_run(baselines::Library::cusparse, run.context())) {
    run.note("cuSPARSE needs a GPU with CUDA, so there is nothing to compare with");
  }
  BenchTable table(run, names,
                   fmt::format("ms per {} in {}, the median of {}; ALG1 to ALG3 are cuSPARSE's, and 'its' "
                               "workspace is that of the fastest",
                               std::array{"square", "A^T A", "A^H A"}.at(static_cast<int>(run.orientation())),
                               run.options.precision, job.repeat),
                   {{"products", 13},
                    {"ours", 8},
                    {"GFLOP/s", 7},
                    {"workspace", 9},
                    {"ALG1", 8},
                    {"ALG2", 8},
                    {"ALG3", 8},
                    {"its", 9},
                    {"ratio", 6}});
  for (const Formula& formula : formulas) {
    Json row;
    with_scalar(run.options.precision, field_of(formula), [&]<Scalar T> { row = measure<T>(run, job, formula); });
    const auto peer = [&](baselines::Spgemm algorithm) { return cell(row["peers"][key_of(algorithm)], 2); };
    const Json& best = row["best_peer"];
    table.add(row, {with_commas(row["products"]), cell(row["ms"], 3), cell(row["gflops"], 1),
                    byte_size(row["workspace_bytes"]), peer(spgemm_algorithms[0]), peer(spgemm_algorithms[1]),
                    peer(spgemm_algorithms[2]),
                    best.is_null() ? "-" : byte_size(row["peer_workspace_bytes"][best.get<std::string>()]),
                    cell(row["ratio"], 2)});
  }
  table.summarize("ratio", "cuSPARSE's best");
  say_verdict(run, run.report["verification"]["method"] == "full"
                       ? "every row of every result"
                       : "every row, exactly or by a product with a random vector");
}

void BenchSpgemmJob::run(const Run& run) const {
  run_bench_spgemm(run, *this);
}

}  // namespace

std::unique_ptr<Job> bench_spgemm_job() {
  return std::make_unique<BenchSpgemmJob>();
}

}  // namespace dspmv
