#include "jobs/checks/serial_check.hpp"

#include "core/text.hpp"
#include "jobs/runtime/inputs.hpp"
#include "verify/checked_matrix.hpp"

namespace dspmv {

std::optional<Coverage> coverage_for(const Run& run, Count entries, CheckEffort effort) {
  if (run.options.verify == Verify::off) return std::nullopt;
  // Entries in no order that cannot be held would take many passes.
  const Count most_entries = std::clamp<Count>(entries_to_hold(run, Field::real), 250'000'000, 1'000'000'000);
  constexpr Count most_products = 10'000'000'000;
  const bool is_large = entries > most_entries || effort.products + (effort.vector_products / 10) > most_products;
  const bool is_sampled = run.options.verify == Verify::sample || (run.options.verify == Verify::automatic && is_large);
  return is_sampled ? Coverage::sample : Coverage::full;
}

double room_for_check(const Run& run) {
  if (run.options.verify_memory) return static_cast<double>(*run.options.verify_memory);
  const bool is_beside_root = run.comm().broadcast(host_name()) == host_name();
  const Count on_host = host_memory_bytes() - run.comm().sum(is_beside_root ? host_resident_bytes() : 0);
  const auto unused = static_cast<double>(run.comm().broadcast(std::min(on_host, unused_process_limit())));
  return std::max(0.0, 0.8 * unused);  // the system needs some, and the check's needs are estimates
}

bool has_room_to_check(const Run& run, std::string_view what, double bytes) {
  const double room = room_for_check(run);
  if (bytes <= room) return true;
  const std::string text = fmt::format("checking {} would take {} on rank 0, which has {} for it; less is checked",
                                       what, byte_size(bytes), byte_size(room));
  run.options.verify == Verify::full ? run.warn(text) : run.note(text);
  return false;
}

bool has_ample_room(const Run& run, double bytes) {
  return 2 * bytes <= room_for_check(run);
}

Count entries_to_hold(const Run& run, Field field) {
  const auto entry_bytes = static_cast<double>(held_entry_bytes_in(field));
  return std::max(default_held_entries, static_cast<Count>(room_for_check(run) / (2 * entry_bytes)));
}

RowSelection sample_that_fits(const Run& run, Index rows, Count terms) {
  constexpr double term_bytes = 100;
  return select_rows(rows, Coverage::sample, run.options.seed, terms, std::min(1e9, room_for_check(run) / term_bytes));
}

std::unique_ptr<MatrixSource> reopen(const Run& run, const std::string& name, Orientation orientation, Shape shape,
                                     Role role) {
  std::unique_ptr<MatrixSource> source = oriented(run.open(Comm::self(), name, role), orientation);
  if (source->shape() != shape) throw changed_file(name);
  return source;
}

void check_on_root(const Run& run, const std::function<void()>& work) {
  run.clock.enter(Phase::verify);
  on_root(run.comm(), [&] {
    const ThreadPool::Loan loan;
    work();
  });
}

void record_verdict(const Run& run, const Verdict& verdict, Coverage coverage, std::string_view of_what) {
  Json& verification = run.report["verification"];
  verification["status"] = verdict.passed() ? "passed" : "failed";
  if (verification["method"] != "sample") verification["method"] = coverage == Coverage::full ? "full" : "sample";
  verification["error"] = std::max(verdict.error(), verification["error"].get<double>());
  if (verdict.passed()) return;
  run.say("check", "FAILED");
  throw Error(Status::check_failed,
              fmt::format("the serial check disagrees with {}: {}. If no input changed during the run, the fault lies "
                          "with dspmv or the hardware; try --backend cpu",
                          of_what, verdict.worst()));
}

void say_verdict(const Run& run, std::string_view scope) {
  say_exact_verdict(run, fmt::format("{}; the worst error is {:.2f} of its bound", scope,
                                     run.report["verification"]["error"].get<double>()));
}

void say_exact_verdict(const Run& run, std::string_view scope) {
  if (run.report["verification"]["status"] == "failed") return;  // which has been said
  run.say("check", run.options.verify == Verify::off ? "skipped (--verify off)" : fmt::format("passed: {}", scope));
}

}  // namespace dspmv
