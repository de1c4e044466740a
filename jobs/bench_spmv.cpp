#include <array>

#include "core/text.hpp"
#include "dist/norms.hpp"
#include "dist/timing.hpp"
#include "jobs/bench_table.hpp"
#include "jobs/inputs.hpp"
#include "verify/product_check.hpp"

namespace dspmv {
namespace {

constexpr std::array suite{"gen:poisson5:4096x4096",
                           "gen:poisson27:160x160x160",
                           "gen:heisenberg:26",
                           "gen:poisson9:4096x4096,random",
                           "gen:poisson7:256x256x256,random",
                           "gen:fem3:80x80x80",
                           "gen:band:4194304,mean=24,width=2000",
                           "gen:arrow:8388608",
                           "gen:rmat:22,edges=16",
                           "gen:uniform:8388608x1048576,per_row=12"};

constexpr std::array peers{Format::cusparse, Format::cusparse_alg2, Format::cusparse_sell};
constexpr Count batches = 9;

struct Timing {
  Format format;
  double ms;
  Count bytes;
};

/// One matrix, ready to be multiplied in one format after another.
template <Scalar T>
class Contest {
 public:
  /// Collective.
  Contest(const Run& run, const std::string& name)
      : run_(run),
        name_(name),
        parts_(load_input<T>(run, *open_input(run, name))),
        entries_(run.comm().sum(parts_.local_entries())),
        coverage_(run.coverage(entries_)),
        x_(random_vector(run, run.options.transpose ? parts_.rows : parts_.cols)) {
    if (!coverage_) return;
    run.clock.enter(Phase::verify);
    on_root(run.comm(), [&] {
      const std::unique_ptr<MatrixSource> source = run.reopen(name, run.orientation(), shape());
      const std::vector<T> x = reread_vector<T>(run, "random", source->shape().cols);
      check_.emplace(ProductOperands<T>{*source, x}, select_rows(shape().rows, *coverage_, run.options.seed));
    });
  }

  [[nodiscard]] Count entries() const { return entries_; }
  [[nodiscard]] Shape shape() const { return run_.as_used({parts_.rows.total(), parts_.cols.total()}); }

  /// Collective.
  Timing time(Format format) {
    Matrix<T> a(run_.context, parts_, run_.orientation(), format, run_.clock);
    run_.clock.enter(Phase::compute);
    // Poisoned, so that no format passes on what an earlier one left in memory.
    Vector<T> y(run_.context, a.range(), std::vector<T>(a.range().local_size(), NAN));
    const Count repeat = run_.options.repeat;
    const double seconds = median_seconds(
        run_.context, batches, [] {},
        [&] {
          for (Count i = 0; i < repeat; ++i) a.apply(x_, y);
        });
    if (coverage_) verify(y, *coverage_, fmt::format("{} in {}", name_, name_of(a.format())));
    return {a.format(), 1e3 * seconds / static_cast<double>(repeat), a.bytes()};
  }

  /// Collective. Empty for a peer that cannot take this matrix.
  std::optional<double> time_peer(Format format) {
    if (run_.context.backend != Backend::cuda) return std::nullopt;
    try {
      return time(format).ms;
    } catch (const SharedError& error) {
      if (error.status() != Status::bad_input) throw;
      return std::nullopt;
    }
  }

 private:
  static Vector<T> random_vector(const Run& run, const Layout& layout) {
    return {run.context, layout,
            VectorInput<T>(run.comm(), "random", layout.total(), "", run.options.seed).local_part(layout)};
  }

  void verify(const Vector<T>& y, Coverage coverage, const std::string& of_what) const {
    run_.clock.enter(Phase::verify);
    const double norm = two_norm(y);
    const std::vector<T> result = y.gather();
    on_root(run_.comm(), [&] { run_.record(check_.value().judge(result, norm), coverage, of_what); });
  }

  const Run& run_;
  std::string name_;
  SplitMatrix<T> parts_;
  Count entries_;
  std::optional<Coverage> coverage_;
  Vector<T> x_;
  std::optional<ProductCheck<T>> check_;  ///< On rank 0.
};

/// Collective. One row of the report.
template <Scalar T>
Json measure(const Run& run, const std::string& name) {
  Contest<T> contest(run, name);
  const Timing ours = contest.time(run.options.format);
  Json row{{"matrix", name},
           {"rows", contest.shape().rows},
           {"cols", contest.shape().cols},
           {"nnz", contest.entries()},
           {"format", name_of(ours.format)},
           {"format_bytes", ours.bytes},
           {"ms", ours.ms},
           {"peers", Json::object()},
           {"ratio", nullptr}};
  for (const Format peer : peers) {
    const std::optional<double> ms = contest.time_peer(peer);
    row["peers"][std::string(name_of(peer))] = ms ? Json(*ms) : Json();
    if (ms && (row["ratio"].is_null() || *ms / ours.ms < row["ratio"])) row["ratio"] = *ms / ours.ms;
  }
  return row;
}

}  // namespace

template <Scalar T>
void run_bench_spmv(const Run& run) {
  std::vector<std::string> names = run.options.matrices;
  if (names.empty()) names.assign(suite.begin(), suite.end());
  for (const std::string& name : names) open_input(run, name);  // a mistake in the last should not wait for the others

  BenchTable table(
      run, names,
      fmt::format("ms per product in {}, the median of {} batches of {}; ALG1, ALG2 and SELL are cuSPARSE's",
                  precision_name<T>, batches, run.options.repeat),
      {{"entries", 13}, {"format", 8}, {"ours", 8}, {"ALG1", 8}, {"ALG2", 8}, {"SELL", 8}, {"ratio", 6}});
  for (const std::string& name : names) {
    const Json row = measure<T>(run, name);
    const auto peer = [&](Format format) { return cell(row["peers"][std::string(name_of(format))], 3); };
    table.add(row, {with_commas(row["nnz"]), row["format"].get<std::string>(), cell(row["ms"], 3), peer(peers[0]),
                    peer(peers[1]), peer(peers[2]), cell(row["ratio"], 2)});
  }
  table.summarize();
  run.say_verdict(run.report["verification"]["method"] == "full" ? "every row of every result" : "sampled rows");
}

template void run_bench_spmv<float>(const Run&);
template void run_bench_spmv<double>(const Run&);

}  // namespace dspmv
