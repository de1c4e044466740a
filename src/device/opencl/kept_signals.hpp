#pragma once

#include <array>
#include <csignal>

namespace dspmv::opencl {

/// Puts the process's signal handlers back at the end of a scope. A platform that is built on LLVM, such as PoCL,
/// replaces them as it starts or compiles, and a solver would then die without its checkpoint.
class KeptSignals {
 public:
  KeptSignals() {
    for (int signal = 1; signal < standard_signals; ++signal) sigaction(signal, nullptr, &actions_.at(signal));
  }
  KeptSignals(const KeptSignals&) = delete;
  KeptSignals& operator=(const KeptSignals&) = delete;
  ~KeptSignals() {
    for (int signal = 1; signal < standard_signals; ++signal) sigaction(signal, &actions_[signal], nullptr);
  }

 private:
  static constexpr int standard_signals = 32;

  std::array<struct sigaction, standard_signals> actions_{};
};

}  // namespace dspmv::opencl
