// For clang-tidy alone: what nvcc has and Clang lacks.
template <typename T>
__attribute__((device)) T __ldcs(const T* address);
__attribute__((device)) int __reduce_add_sync(unsigned mask, int value);
__attribute__((device)) int __reduce_min_sync(unsigned mask, int value);
__attribute__((device)) int __reduce_max_sync(unsigned mask, int value);
__attribute__((device)) unsigned __reduce_or_sync(unsigned mask, unsigned value);
