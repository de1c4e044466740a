#pragma once

#include <csignal>

namespace dspmv {

/// Keeps the signal pending until it is caught, since libraries may put in handlers of their own while they start.
void hold_stop_signal(int signal);

/// From now on the signal is only noted.
void catch_stop_signal(int signal);

/// From now on it ends the process again.
void release_stop_signal(int signal);

/// The one that was noted since the last call, or 0.
int take_stop_signal();

}  // namespace dspmv
