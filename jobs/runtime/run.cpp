#include "jobs/runtime/run.hpp"

#include "core/text.hpp"
#include "io/sources/open.hpp"
#include "io/sources/views.hpp"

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
  account_for_waits();
  const auto seconds = clock.seconds();
  const double total = clock.total();
  std::string phases;
  for (std::size_t phase = 0; phase < seconds.size(); ++phase) {
    if (seconds.at(phase) < total / 20) continue;
    phases += fmt::format("{}{} {:.2f}", phases.empty() ? "" : ", ", phase_names.at(phase), seconds.at(phase));
  }
  say("time", fmt::format("{:.2f} s in all ({})", total, phases));
}

void Run::account_for_waits() const {
  context.synchronize();
  report.add_waits(context.transport->seconds_waited());
  const Json& waits = report["halo_wait"];
  if (waits["max"] < 0.005) return;
  const int awaited = waits["min_rank"];
  say("waiting",
      fmt::format("for halos {:.2f} s in the median, {:.2f} at most; least on rank {} ({}), {:.2f}",
                  waits["median"].get<double>(), waits["max"].get<double>(), awaited,
                  printable(report["placement"][awaited]["host"].get<std::string>()), waits["min"].get<double>()));
}

std::optional<Coverage> Run::coverage(Count entries, Count products) const {
  constexpr Count most_entries_in_full = 250'000'000;
  constexpr Count most_products_in_full = 10'000'000'000;
  if (options.verify == Verify::off) return std::nullopt;
  const bool is_large = entries > most_entries_in_full || products > most_products_in_full;
  const bool is_sampled = options.verify == Verify::sample || (options.verify == Verify::automatic && is_large);
  return is_sampled ? Coverage::sample : Coverage::full;
}

double Run::room_for_check() const {
  if (options.verify_memory) return static_cast<double>(*options.verify_memory);
  const bool is_beside_root = comm().broadcast(host_name()) == host_name();
  const Count on_host = host_memory_bytes() - comm().sum(is_beside_root ? host_resident_bytes() : 0);
  const auto unused = static_cast<double>(comm().broadcast(std::min(on_host, unused_process_limit())));
  return std::max(0.0, 0.8 * unused);  // the system needs some, and the check's needs are estimates
}

bool Run::has_room_to_check(std::string_view what, double bytes) const {
  const double room = room_for_check();
  if (bytes <= room) return true;
  const std::string text = fmt::format("checking {} would take {} on rank 0, which has {} for it; less is checked",
                                       what, byte_size(bytes), byte_size(room));
  options.verify == Verify::full ? warn(text) : note(text);
  return false;
}

RowSelection Run::sample_that_fits(Index rows, Count terms) const {
  constexpr double term_bytes = 100;
  return select_rows(rows, Coverage::sample, options.seed, terms, std::min(1e9, room_for_check() / term_bytes));
}

std::unique_ptr<MatrixSource> Run::open(const Comm& readers, const std::string& name, Role role) const {
  return open_matrix(readers, name, options.seed, role, options.stored);
}

std::unique_ptr<MatrixSource> Run::reopen(const std::string& name, Orientation orientation, Shape shape,
                                          Role role) const {
  std::unique_ptr<MatrixSource> source = open(Comm::self(), name, role);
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
