#include <map>

#include "core/text.hpp"
#include "jobs/bench/spmv_benchmark.hpp"
#include "jobs/bench/spmv_groups.hpp"
#include "jobs/bench/table.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/job.hpp"

namespace dspmv {
namespace {

struct BenchSpmvJob final : Job {
  std::string_view format = "auto";
  std::string_view group = "all";
  Count vectors = 1;
  Count repeat = 20;
  bool deterministic = false;
  std::vector<MatrixGroup> groups;  ///< Matrices that the user names make one without a name.

  static Choices<std::string_view> group_names() {
    Choices<std::string_view> names{{"all", "all"}};
    for (const MatrixGroup& known : spmv_groups()) names.emplace_back(known.name, known.name);
    return names;
  }

  Usage usage() override {
    return {
        .operands = "[MATRIX...]",
        .summary = "time the product with a vector beside cuSPARSE's",
        .description =
            "Times our product with a vector beside cuSPARSE's fastest algorithm, with OpenCL beside ViennaCL's "
            "fastest format, or on a CPU beside "
            "Eigen's, and checks every result. Without matrices, the job runs its own groups of them.",
        .example = "dspmv bench spmv a.mtx gen:rmat:20 --report bench.json",
        .options = {format_option(format),
                    choice_option("--group", group, group_names(), "Times only this group of the built-in matrices.")
                        .see("performance.md#spmv"),
                    integer_option("--vectors", vectors, {1, 65}, "Multiplies this many vectors at once, up to 64."),
                    integer_option("--repeat", repeat, any_repeats, "Puts this many products in each timed batch."),
                    // Unlisted, and refused with the reason.
                    flag_option("--deterministic", deterministic, "")}};
  }

  Requirements settle(const Arguments& arguments) override {
    if (arguments.operands.empty()) {
      groups = spmv_groups();
      std::erase_if(groups, [&](const MatrixGroup& known) { return group != "all" && known.name != group; });
    } else {
      arguments.refuse_idle({"--group"}, "you have named the matrices");
      groups = {{"", arguments.operands}};
    }
    for (const MatrixGroup& chosen : groups) std::ranges::copy(chosen.matrices, std::back_inserter(common.matrices));
    if (deterministic) throw bad_input("--deterministic would have no effect, since spmv always adds in a fixed order");
    return {.is_random = true};
  }

  void run(const Run& run) const override;
};

using baselines::Library;
using baselines::Spmv;
using baselines::Transposition;

struct Peer {
  Spmv format;
  std::string heading;
};

/// The ways in which another library computes the same product. Ours is compared with the fastest.
struct Baseline {
  std::string name;
  std::string suffix;  ///< Of its keys in the report.
  Transposition transposition;
  std::vector<Peer> peers;
  bool can_run;
};

/// cuSPARSE comes first, and is in the report even where it cannot run.
std::vector<Baseline> baselines_in(const Run& run, const BenchSpmvJob& job) {
  const bool has_cusparse = can_run(Library::cusparse, run.context());
  std::vector<Peer> peers{{Spmv::cusparse, "ALG1"}, {Spmv::cusparse_alg2, "ALG2"}};
  peers.push_back(job.vectors == 1 ? Peer{Spmv::cusparse_sell, "SELL"} : Peer{Spmv::cusparse_alg3, "ALG3"});
  // Halos travel row by row.
  if (job.vectors > 1 && run.comm().size() == 1) peers.push_back({Spmv::cusparse_by_columns, "COLS"});

  const char* name = run.is_transposed() ? "cuSPARSE's best on a transposed copy" : "cuSPARSE's best";
  std::vector<Baseline> libraries{{name, "", Transposition::copy, peers, has_cusparse}};
  if (can_run(Library::eigen, run.context())) {
    libraries.push_back({"Eigen", "_eigen", Transposition::copy, {{Spmv::eigen, "Eigen"}}, true});
  } else if (can_run(Library::viennacl, run.context()) && job.vectors == 1) {
    const std::vector<Peer> formats{{Spmv::viennacl_csr, "CSR"},
                                    {Spmv::viennacl_coo, "COO"},
                                    {Spmv::viennacl_ell, "ELL"},
                                    {Spmv::viennacl_sell, "SELL"},
                                    {Spmv::viennacl_hyb, "HYB"}};
    libraries.push_back({"ViennaCL's best", "_viennacl", Transposition::copy, formats, true});
  } else if (has_cusparse && run.is_transposed()) {
    std::erase_if(peers, [](const Peer& peer) { return peer.format == Spmv::cusparse_alg3; });  // it cannot transpose
    for (Peer& peer : peers) peer.heading += run.orientation() == Orientation::adjoint ? "^H" : "^T";
    libraries.push_back({"cuSPARSE's best transposed product", "_in_place", Transposition::in_place, peers, true});
  }
  return libraries;
}

std::string beside(const std::vector<Baseline>& libraries) {
  const auto first = std::ranges::find(libraries, true, &Baseline::can_run);
  return first == libraries.end() ? "" : ", beside " + first->name;
}

/// Collective. One row of the report, and of the table.
template <Scalar T>
void measure(const Run& run, const BenchSpmvJob& job, const std::string& name, const MatrixSource& source,
             const std::vector<Baseline>& libraries, BenchTable& table) {
  SpmvBenchmark<T> benchmark(run, name, source, static_cast<int>(job.vectors), job.repeat);
  Json row{{"matrix", name},
           {"field", name_of(scalar_field<T>)},
           {"rows", benchmark.shape().rows},
           {"cols", benchmark.shape().cols},
           {"nnz", benchmark.entries()}};
  // The peers go first, so that our set-up finds the memory pool as warm as they leave it for one another.
  for (const Baseline& baseline : libraries) {
    for (const Peer& peer : baseline.peers) {
      const std::optional<double> ms =
          baseline.can_run ? benchmark.time_peer(peer.format, baseline.transposition) : std::nullopt;
      row["peers" + baseline.suffix][std::string(name_of(peer.format))] = ms ? Json(*ms) : Json();
    }
  }
  const Timing ours = benchmark.time(job.format, converter_named<T>(run.context(), job.format));
  row["format"] = ours.format;
  row["format_bytes"] = ours.bytes;
  row["ms"] = ours.ms;
  row["setup_ms"] = ours.setup_ms;
  row["copy_ms"] = benchmark.time_copy(ours.bytes);

  std::vector<std::string> cells{with_commas(row["nnz"]), row["format"], cell(ours.setup_ms, 1), cell(ours.ms, 4)};
  for (const Baseline& baseline : libraries) {
    Json ratio;
    for (const Peer& peer : baseline.peers) {
      const Json& ms = row["peers" + baseline.suffix][std::string(name_of(peer.format))];
      if (!ms.is_null() && (ratio.is_null() || ms.get<double>() / ours.ms < ratio)) ratio = ms.get<double>() / ours.ms;
      if (baseline.can_run) cells.push_back(cell(ms, 4));
    }
    row["ratio" + baseline.suffix] = ratio;
    if (baseline.can_run) cells.push_back(cell(ratio, 2));
  }
  table.add(row, cells);
}

void run_bench_spmv(const Run& run, const BenchSpmvJob& job) {
  const std::vector<std::string>& names = run.options.matrices;
  std::map<std::string, Field> fields;  // a mistake in the last should not wait for the others
  for (const std::string& name : names) fields[name] = open_input(run, name).field;

  const std::vector<Baseline> libraries = baselines_in(run, job);
  std::vector<BenchTable::Column> columns{{"entries", 13}, {"format", 8}, {"set-up", 8}, {"ours", 8}};
  for (const Baseline& baseline : libraries) {
    if (!baseline.can_run) continue;
    for (const Peer& peer : baseline.peers) columns.push_back({peer.heading, 8});
    columns.push_back({"ratio", 6});
  }
  BenchTable table(run, names,
                   fmt::format("ms per product{} in {}, the median of {} batches of {} unless one takes over 500{}",
                               job.vectors == 1 ? "" : fmt::format(" with {} vectors", job.vectors),
                               run.options.precision, timed_batches, job.repeat, beside(libraries)),
                   columns);
  run.report["result"]["vectors"] = job.vectors;
  for (const MatrixGroup& group : job.groups) {
    table.begin_group(group.name);
    for (const std::string& name : group.matrices) {
      const Input input = open_input(run, name, fields.at(name));
      with_scalar(run.options.precision, input.field,
                  [&]<Scalar T> { measure<T>(run, job, name, *input.source, libraries, table); });
    }
    for (const Baseline& baseline : libraries) table.summarize("ratio" + baseline.suffix, baseline.name);
  }
  say_verdict(run, run.report["verification"]["method"] == "full" ? "every row of every result" : "sampled rows");
}

void BenchSpmvJob::run(const Run& run) const {
  run_bench_spmv(run, *this);
}

}  // namespace

std::unique_ptr<Job> bench_spmv_job() {
  return std::make_unique<BenchSpmvJob>();
}

}  // namespace dspmv
