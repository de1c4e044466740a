// When OpenBLAS is loaded, it starts a spinning thread for each core that it sees, and each reserves 128 MB. Few jobs
// need them, so the program sees one core while its libraries start. A variable of the environment cannot be set so
// early. A factorisation later asks for the threads that it wants.

#include <sched.h>

namespace {

cpu_set_t usual_cores;
bool are_cores_hidden = false;

void hide_cores() {
  const int current = sched_getcpu();
  if (current < 0 || sched_getaffinity(0, sizeof(usual_cores), &usual_cores) != 0) return;
  cpu_set_t one{};
  CPU_SET(current, &one);
  are_cores_hidden = sched_setaffinity(0, sizeof(one), &one) == 0;
}

// The loader calls this before the constructors of all libraries, and the program's own constructors after them.
[[gnu::section(".preinit_array"), gnu::used]] void (*const before_libraries)() = hide_cores;

[[gnu::constructor]] void show_cores() {
  if (are_cores_hidden) sched_setaffinity(0, sizeof(usual_cores), &usual_cores);
}

}  // namespace
