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

void note(int signal) {
  noted = signal;
}

/// For this thread, and those that it starts.
void mask(int how, int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  pthread_sigmask(how, &signals, nullptr);
}

}  // namespace

void hold_stop_signal(int signal) {
  handle_with(signal, note);  // for a thread that is running already
  mask(SIG_BLOCK, signal);
}

void catch_stop_signal(int signal) {
  handle_with(signal, note);
  mask(SIG_UNBLOCK, signal);
}

void release_stop_signal(int signal) {
  handle_with(signal, SIG_DFL);
}

int take_stop_signal() {
  return noted.exchange(0);
}

}  // namespace dspmv
