// For clang-tidy alone. Clang 19 includes this header, which CUDA 13 no longer has, and it lacks __ldcs.
template <typename T>
__attribute__((device)) T __ldcs(const T* address);
