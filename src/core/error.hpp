#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/core.h>

namespace dspmv {

/// The program's exit statuses.
enum class Status : std::uint8_t { ok = 0, failed = 1, bad_input = 2, check_failed = 3, not_converged = 4 };

/// A fault that only this rank may know of. `collectively` turns it into a SharedError.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

/// A fault that every rank throws at the same point, so that unwinding through collective calls is safe.
class SharedError : public Error {
 public:
  explicit SharedError(const Error& error) : Error(error) {}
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
