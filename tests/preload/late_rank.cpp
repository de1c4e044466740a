// Preloaded, it keeps rank 0 listening for a second in Open MPI's start-up, before it is ready for messages.

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <thread>

#include <dlfcn.h>

/// Open MPI 4 calls this between its two barriers.
extern "C" int mca_pml_base_bsend_init(bool is_threaded) {
  const char* rank = std::getenv("PMIX_RANK");  // NOLINT(concurrency-mt-unsafe): no other thread sets one
  if (rank != nullptr && std::string_view(rank) == "0") {
    std::cerr << "rank 0 is late\n";
    const auto progress = reinterpret_cast<void (*)()>(dlsym(RTLD_NEXT, "opal_progress"));
    for (int round = 0; round < 1000; ++round) {
      progress();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return reinterpret_cast<int (*)(bool)>(dlsym(RTLD_NEXT, __func__))(is_threaded);
}
