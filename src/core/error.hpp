#pragma once

#include <concepts>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/core.h>

namespace dspmv {

/// The program's exit statuses.
enum class Status : std::uint8_t {
  ok = 0,
  failed = 1,
  bad_input = 2,
  check_failed = 3,
  not_converged = 4,
  interrupted = 75,  ///< With a checkpoint. It is EX_TEMPFAIL, which means "try again".
};

/// A fault that only this rank may know of. `collectively` turns it into a SharedError.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

  /// A failure that is this rank's own, so that a message names even rank 0.
  static Error of_this_rank(const std::string& message) {
    Error error(Status::failed, message);
    error.blames_rank_ = true;
    return error;
  }
  [[nodiscard]] bool blames_rank() const { return blames_rank_; }

 private:
  Status status_;
  bool blames_rank_ = false;
};

/// A fault that every rank throws at the same point, so that unwinding through collective calls is safe.
class SharedError : public Error {
 public:
  explicit SharedError(const Error& error) : Error(error) {}
};

/// What the program's operator new throws.
struct AllocationFailure : std::bad_alloc {
  explicit AllocationFailure(std::size_t size) : bytes(size) {}
  std::size_t bytes;
};

template <typename... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::bad_input, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error failure(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::failed, fmt::format(format, std::forward<Args>(args)...)};
}

/// The exception being handled, whatever its type.
Error current_error();

/// What `work` throws, if anything.
template <std::invocable Work>
std::optional<Error> error_of(Work&& work) {
  try {
    std::forward<Work>(work)();
    return std::nullopt;
  } catch (...) {
    return current_error();
  }
}

/// What errno stands for.
std::string system_message();

}  // namespace dspmv
