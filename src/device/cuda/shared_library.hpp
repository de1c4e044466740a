#pragma once

// NVIDIA's libraries come to a gigabyte, and most jobs need none of them. So each is loaded by its first call.

#include <atomic>
#include <string>

#include "core/types.hpp"

namespace dspmv::cuda {

class SharedLibrary {
 public:
  /// `name` is as in libNAME.so.MAJOR.
  constexpr SharedLibrary(const char* name, int major, int minor, int patch) noexcept
      : name_(name), major_(major), minor_(minor), patch_(patch) {}

  /// Throws if the library cannot be loaded, or lacks it.
  [[nodiscard]] void* find(const char* symbol);

  [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

  /// That of its headers, when this was built.
  [[nodiscard]] std::string built_version() const;

 private:
  const char* name_;
  int major_;
  int minor_;
  int patch_;
  std::atomic<void*> handle_ = nullptr;
};

template <typename Symbol, typename Function>
struct LateCall;

template <typename Symbol, typename Result, typename... Parameters>
struct LateCall<Symbol, Result(Parameters...)> {
  static Result call(Parameters... arguments) {
    static const auto function = reinterpret_cast<Result (*)(Parameters...)>(Symbol::find());
    return function(arguments...);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define DSPMV_IMPORT_EXPANDED(library, function) \
  struct function##_symbol {                     \
    static void* find() {                        \
      return library.find(#function);            \
    }                                            \
  };                                             \
  inline constexpr auto function = &::dspmv::cuda::LateCall<function##_symbol, decltype(::function)>::call

/// Hides a function of the library behind one of the same name in this namespace.
#define DSPMV_IMPORT(library, function) DSPMV_IMPORT_EXPANDED(library, function)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace dspmv::cuda
