#include "jobs/reports/progress_display.hpp"

#include <ctime>
#include <filesystem>

#include <fmt/chrono.h>
#include <unistd.h>

#include "core/text.hpp"

namespace dspmv {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

std::tm local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return local;
}

}  // namespace

bool output_is_terminal() {
  if (isatty(STDOUT_FILENO) == 0) return false;
  if (isatty(STDERR_FILENO) != 0) return true;
  // mpirun gives its ranks a terminal for their output wherever its own goes.
  std::error_code ignored;
  const std::string launchers = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/1", getppid()), ignored);
  return launchers.starts_with("/dev/pts/") || launchers.starts_with("/dev/tty");
}

void ProgressDisplay::erase_live_line() {
  if (std::exchange(has_live_line_, false)) console_.out << erase_line << std::flush;
}

void ProgressDisplay::show(const Progress& progress) {
  if (since_shown_.seconds() < interval_) return;
  std::string state = fmt::format("{}, iteration {}", name_of(progress.activity), with_commas(progress.iterations));
  if (values_ > 0) state += fmt::format(", {} of {} values", progress.converged, values_);
  // A search that has no candidate yet has no residual either.
  if (progress.residual != 0) state += fmt::format(", residual {:.1e}", progress.residual);
  show_line(state);
}

void ProgressDisplay::show_pass(Phase phase, std::optional<double> done) {
  const bool is_new_phase = std::exchange(phase_, phase) != phase;
  if (!is_in_pass_ && (is_new_phase || since_pass_.seconds() > interval_)) since_shown_ = {};
  is_in_pass_ = done.has_value();
  since_pass_ = {};
  if (!done) erase_live_line();
  if (!done || since_shown_.seconds() < interval_) return;
  std::string_view activity = phase == Phase::verify ? "checking" : "reading";
  if (phase == Phase::compute) activity = "computing";
  if (phase == Phase::write) activity = "writing";
  show_line(fmt::format("{}, {:.0f}% of this pass", activity, 100 * *done));
}

void ProgressDisplay::show_line(std::string_view state) {
  since_shown_ = {};
  has_live_line_ = console_.is_terminal;
  console_.out << (has_live_line_
                       ? fmt::format("{}{:<10} {}", erase_line, fmt::format("{:.0f} s", since_start_.seconds()), state)
                       : fmt::format("{:%F %T}  {}\n", local_time(), state))
               << std::flush;
}

}  // namespace dspmv
