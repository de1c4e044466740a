#pragma once

#include <dlfcn.h>

#include "core/comm.hpp"
#include "core/threads.hpp"

namespace dspmv {

/// OpenBLAS reserves this for each thread. It is hardly used, but under `ulimit` OpenBLAS waits for it for ever.
inline constexpr Count blas_thread_bytes = Count{160} << 20U;

/// Collective. The smallest pool counts, since that of rank 0 includes threads that it may only borrow.
inline int threads_for_blas(const Comm& comm) {
  const Count affordable = 1 + (unused_process_limit() / 16 / blas_thread_bytes);
  return static_cast<int>(std::ranges::min(comm.all_gather(std::min<Count>(ThreadPool::size(), affordable))));
}

/// For as long as it lives, OpenBLAS and any OpenMP code under MUMPS use so many threads. Which of them is there is
/// known only at run time.
class BlasThreads {
 public:
  explicit BlasThreads(int threads)
      : openblas_("openblas_get_num_threads", "openblas_set_num_threads", threads),
        openmp_("omp_get_max_threads", "omp_set_num_threads", threads) {}

 private:
  class Setting {
   public:
    Setting(const char* getter, const char* setter, int threads)
        : set_(reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, setter))) {
      if (set_ == nullptr) return;
      before_ = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, getter))();
      set_(threads);
    }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() {
      if (set_ != nullptr) set_(before_);
    }

   private:
    void (*set_)(int);
    int before_ = 1;
  };

  Setting openblas_;
  Setting openmp_;
};

}  // namespace dspmv
