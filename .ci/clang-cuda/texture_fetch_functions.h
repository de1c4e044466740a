// For clang-tidy alone. Clang 19 includes this header, which CUDA 13 no longer has, and it lacks these functions.
template <typename T>
__attribute__((device)) T __ldcs(const T* address);
__attribute__((device)) int __reduce_add_sync(unsigned mask, int value);
__attribute__((device)) int __reduce_min_sync(unsigned mask, int value);
__attribute__((device)) int __reduce_max_sync(unsigned mask, int value);
