#pragma once

#include <csignal>
#include <vector>

namespace dspmv {

/// Those that users and schedulers end a process with, but for any that it holds, or ignores as under nohup.
std::vector<int> fatal_signals();

/// From now on they remove the drafts before they end the process.
void discard_drafts_on(const std::vector<int>& signals);

/// Keeps the signal pending until it is caught, since libraries may put in handlers of their own while they start.
void hold_stop_signal(int signal);

/// From now on the signal is only noted.
void catch_stop_signal(int signal);

/// From now on it removes the drafts and ends the process again.
void release_stop_signal(int signal);

/// The one that was noted since the last call, or 0.
int take_stop_signal();

}  // namespace dspmv
