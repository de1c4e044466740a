#include "jobs/stop_signals.hpp"

#include <atomic>

namespace dspmv {
namespace {

std::atomic<int> noted = 0;

void handle_with(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_stop_signal(int signal) {
  handle_with(signal, [](int caught) { noted = caught; });
}

void release_stop_signal(int signal) {
  handle_with(signal, SIG_DFL);
}

int take_stop_signal() {
  return noted.exchange(0);
}

}  // namespace dspmv
