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

ProgressDisplay::~ProgressDisplay() {
  if (has_live_line_) console_.out << erase_line << std::flush;
}

void ProgressDisplay::show(const Progress& progress) {
  if (since_shown_.seconds() < interval_) return;
  since_shown_ = {};
  std::string state = fmt::format("{}, iteration {}", name_of(progress.activity), with_commas(progress.iterations));
  if (values_ > 0) state += fmt::format(", {} of {} values", progress.converged, values_);
  // A search that has no candidate yet has no residual either.
  if (progress.residual != 0) state += fmt::format(", residual {:.1e}", progress.residual);
  has_live_line_ = console_.is_terminal;
  console_.out << (has_live_line_
                       ? fmt::format("{}{:<10} {}", erase_line, fmt::format("{:.0f} s", since_start_.seconds()), state)
                       : fmt::format("{:%F %T}  {}\n", local_time(), state))
               << std::flush;
}

}  // namespace dspmv
