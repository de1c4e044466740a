#pragma once

#include <concepts>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "core/scalar.hpp"

/// As 1-2i, with the given format for each part.
template <typename Part>
struct fmt::formatter<dspmv::Complex<Part>> : fmt::formatter<Part> {
  auto format(dspmv::Complex<Part> z, auto& context) const {
    context.advance_to(fmt::formatter<Part>::format(z.re, context));
    if (!std::signbit(z.im)) context.advance_to(fmt::format_to(context.out(), "+"));
    return fmt::format_to(fmt::formatter<Part>::format(z.im, context), "i");
  }
};

namespace dspmv {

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

/// Marks a failure that is this rank's own, so that a message names even rank 0.
struct Blame {
  static Error this_rank(const std::string& message) {
    Error error(Status::failed, message);
    error.blames_rank_ = true;
    return error;
  }
  static bool is_on_rank(const Error& error) { return error.blames_rank_; }
};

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

/// Collective. What `work` throws on all ranks, if anything.
template <std::invocable Work>
std::optional<Error> shared_error_of(Work&& work) {
  try {
    std::forward<Work>(work)();
    return std::nullopt;
  } catch (const SharedError& error) {
    return Error(error.status(), error.what());
  }
}

/// What errno stands for.
std::string system_message();

}  // namespace dspmv
