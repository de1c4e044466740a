#include "jobs/runtime/run.hpp"

#include "core/text.hpp"
#include "io/sources/open.hpp"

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
      context().device->is_host() ? "the CPU" : fmt::format("{} x {}", context().gpus, context().device->name());
  std::string transport(context().transport->name());
  for (char& letter : transport) letter = static_cast<char>(std::toupper(letter));
  say("devices", ranks == 1 ? fmt::format("1 rank on {}", devices)
                            : fmt::format("{} ranks on {}, halos by {}", ranks, devices, transport));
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
  context().synchronize();
  report.add_waits(context().transport->seconds_waited());
  const Json& waits = report["halo_wait"];
  if (waits["max"] < 0.005) return;
  const int awaited = waits["min_rank"];
  say("waiting",
      fmt::format("for halos {:.2f} s in the median, {:.2f} at most; least on rank {} ({}), {:.2f}",
                  waits["median"].get<double>(), waits["max"].get<double>(), awaited,
                  printable(report["placement"][awaited]["host"].get<std::string>()), waits["min"].get<double>()));
}

std::unique_ptr<MatrixSource> Run::open(const Comm& readers, const std::string& name, Role role) const {
  return open_matrix(readers, name, options.seed, role, options.stored);
}

}  // namespace dspmv
