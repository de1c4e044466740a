#include "jobs/run.hpp"

#include "io/open.hpp"
#include "io/views.hpp"

namespace dspmv {

void Run::print(std::string_view line) const {
  if (comm().is_root()) console.out << line << '\n' << std::flush;  // a batch log should show how far a run got
}

void Run::say(std::string_view label, std::string_view text) const {
  print(fmt::format("{:<10} {}", label, text));
}

void Run::note(std::string_view text) const {
  if (comm().is_root()) console.err << fmt::format("dspmv: note: {}\n", text);
}

void Run::warn(std::string_view text) const {
  if (comm().is_root()) console.err << fmt::format("dspmv: warning: {}\n", text);
}

void Run::say_devices() const {
  const int ranks = comm().size();
  const std::string devices =
      context.backend == Backend::cuda ? fmt::format("{} x {}", context.gpus, context.device->name()) : "the CPU";
  say("devices", ranks == 1 ? fmt::format("1 rank on {}", devices)
                            : fmt::format("{} ranks on {}, halos by {}", ranks, devices,
                                          context.transport->name() == "nccl" ? "NCCL" : "MPI"));
}

void Run::say_time() const {
  const auto seconds = clock.seconds();
  const double total = clock.total();
  std::string phases;
  for (std::size_t phase = 0; phase < seconds.size(); ++phase) {
    if (seconds.at(phase) < total / 20) continue;
    phases += fmt::format("{}{} {:.2f}", phases.empty() ? "" : ", ", phase_names.at(phase), seconds.at(phase));
  }
  say("time", fmt::format("{:.2f} s in all ({})", total, phases));
}

std::optional<Coverage> Run::coverage(Count entries, Count products) const {
  constexpr Count most_entries_in_full = 250'000'000;
  constexpr Count most_products_in_full = 10'000'000'000;
  if (options.verify == Verify::off) return std::nullopt;
  const bool is_large = entries > most_entries_in_full || products > most_products_in_full;
  const bool is_sampled = options.verify == Verify::sample || (options.verify == Verify::automatic && is_large);
  return is_sampled ? Coverage::sample : Coverage::full;
}

std::unique_ptr<MatrixSource> Run::reopen(const std::string& name, Orientation orientation, Shape shape,
                                          Role role) const {
  std::unique_ptr<MatrixSource> source = open_matrix(Comm::self(), name, options.seed, role);
  if (orientation == Orientation::transposed) source = transposed(std::move(source));
  if (source->shape() != shape) throw bad_input("{}: changed while the job ran", name);
  return source;
}

void Run::record(const Verdict& verdict, Coverage coverage, std::string_view of_what) const {
  Json& verification = report["verification"];
  verification["status"] = verdict.passed() ? "passed" : "failed";
  if (verification["method"] != "sample") verification["method"] = coverage == Coverage::full ? "full" : "sample";
  verification["error"] = std::max(verdict.error(), verification["error"].get<double>());
  if (verdict.passed()) return;
  say("check", "FAILED");
  throw Error(Status::check_failed,
              fmt::format("the serial check disagrees with {}: {}. If no input changed during the run, the fault lies "
                          "with dspmv or the hardware; try --backend cpu",
                          of_what, verdict.worst()));
}

void Run::say_verdict(std::string_view scope) const {
  say_exact_verdict(
      fmt::format("{}; the worst error is {:.2f} of its bound", scope, report["verification"]["error"].get<double>()));
}

void Run::say_exact_verdict(std::string_view scope) const {
  if (report["verification"]["status"] == "failed") return;  // which has been said
  say("check", options.verify == Verify::off ? "skipped (--verify off)" : fmt::format("passed: {}", scope));
}

}  // namespace dspmv
