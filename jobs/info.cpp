#include "core/text.hpp"
#include "dist/structure.hpp"
#include "io/draft.hpp"
#include "jobs/inputs.hpp"
#include "jobs/spy.hpp"
#include "verify/digest.hpp"

namespace dspmv {
namespace {

void describe_symmetry(const Run& run, const Symmetries& symmetries, Shape shape) {
  run.report["result"].update({{"symmetric", symmetries.values},
                               {"skew_symmetric", symmetries.skew},
                               {"pattern_symmetric", symmetries.pattern}});
  std::string_view words = shape.rows == shape.cols ? "none" : "none (not square)";
  if (symmetries.pattern) words = "of the pattern, but not of the values";
  if (symmetries.skew) words = "skew-symmetric";
  if (symmetries.values) words = "symmetric";
  run.say("symmetry", words);
}

void describe_bandwidth(const Run& run, const Bandwidth& bandwidth) {
  run.report["result"].update({{"bandwidth", std::max(bandwidth.lower, bandwidth.upper)},
                               {"lower_bandwidth", bandwidth.lower},
                               {"upper_bandwidth", bandwidth.upper}});
  run.say("bandwidth",
          fmt::format("{} below the diagonal, {} above", with_commas(bandwidth.lower), with_commas(bandwidth.upper)));
}

void describe_values(const Run& run, const ValueSummary& values) {
  const bool has_any = values.distinct > 0;
  run.report["result"]["values"] = {{"distinct", values.distinct},
                                    {"distinct_is_exact", values.is_exact},
                                    {"min", has_any ? Json(values.least) : Json()},
                                    {"max", has_any ? Json(values.greatest) : Json()},
                                    {"stored_zeros", values.zeros}};
  std::string line = fmt::format("{}{} distinct", values.is_exact ? "" : "about ", with_commas(values.distinct));
  if (has_any) line += fmt::format(", from {:.6g} to {:.6g}", values.least, values.greatest);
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

/// Collective. The rows that the ranks hold are compared with a serial reading.
template <Scalar T>
void verify(const Run& run, const DistributedRows& a, Count entries) {
  const std::optional<Coverage> coverage = run.coverage(entries);
  if (!coverage) {
    run.say_exact_verdict("");
    return;
  }
  run.clock.enter(Phase::verify);
  const Comm& comm = run.comm();
  const RowSelection selection = select_rows(a.shape().rows, *coverage, run.options.seed);
  const Digest held = comm.sum(digest_of(a.local, a.partition.range(comm.rank()).begin, selection));
  on_root(comm, [&] {
    const auto source = run.reopen(run.options.matrices.front(), run.orientation(), a.shape());
    run.record(compare_digests(held, digest_of<T>(*source, selection)), *coverage, "what the ranks read");
  });
  run.say_exact_verdict(fmt::format("{}, read again serially", scope_of(selection, a.shape().rows)));
}

}  // namespace

template <Scalar T>
void run_info(const Run& run) {
  const Comm& comm = run.comm();
  const std::unique_ptr<MatrixSource> source = open_as_used(run);
  const DistributedRows a = load_rounded<T>(run, *source);

  run.clock.enter(Phase::compute);
  const auto [rows, cols] = a.shape();
  const Count entries = describe_rows(run, source->name(), a);
  describe_symmetry(run, symmetries_of(comm, a), a.shape());
  describe_bandwidth(run, bandwidth_of(comm, a));
  describe_values(run, summarize_values(comm, a));
  describe_row_lengths(run, row_lengths_of(comm, a), rows, entries);
  const SpyPlot coarse(comm, a, 32);
  run.say("pattern", legend_of(coarse));
  for (const std::string& line : coarse.lines()) run.say("", line);
  verify<T>(run, a, entries);

  if (run.options.output.empty()) return;
  run.clock.enter(Phase::write);
  const SpyPlot fine(comm, a, 256);
  const std::vector<std::string> caption{
      source->name() + (run.options.transpose ? ", transposed" : ""),
      fmt::format("{} x {}, {}; {}", with_commas(rows), with_commas(cols), count_entries(entries), legend_of(fine))};
  on_root(comm, [&] { replace_file(run.options.output, fine.svg(caption)); });
  run.say("output", run.options.output);
}

template void run_info<float>(const Run&);
template void run_info<double>(const Run&);

}  // namespace dspmv
