#include "jobs/runtime/stop_signals.hpp"

#include <atomic>
#include <cstdlib>

#include "io/output/draft_folder.hpp"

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

bool is_handled_with(int signal, void (*handler)(int)) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == handler;
}

/// For this thread, and those that it starts.
void mask(int how, int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  pthread_sigmask(how, &signals, nullptr);
}

/// The launcher still sees which signal it was.
void die_of(int signal) {
  discard_drafts();
  handle_with(signal, SIG_DFL);
  mask(SIG_UNBLOCK, signal);
  raise(signal);
  std::_Exit(128 + signal);  // the first process of a container survives that
}

}  // namespace

std::vector<int> fatal_signals() {
  std::vector signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGPIPE, SIGXCPU, SIGXFSZ};
  std::erase_if(signals, [](int signal) { return !is_handled_with(signal, SIG_DFL); });
  return signals;
}

void discard_drafts_on(const std::vector<int>& signals) {
  for (const int signal : signals) {
    if (!is_handled_with(signal, SIG_IGN)) handle_with(signal, die_of);
  }
}

void hold_stop_signal(int signal) {
  handle_with(signal, note);  // for a thread that is running already
  mask(SIG_BLOCK, signal);
}

void catch_stop_signal(int signal) {
  handle_with(signal, note);
  mask(SIG_UNBLOCK, signal);
}

void release_stop_signal(int signal) {
  handle_with(signal, die_of);
}

int take_stop_signal() {
  return noted.exchange(0);
}

}  // namespace dspmv
