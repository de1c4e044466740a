#pragma once

#include "device/context.hpp"
#include "dspmv/session.hpp"

namespace dspmv::library {

/// Reaches what stands behind a public handle.
struct Access {
  static const auto& state_of(const auto& handle) { return handle.state_; }
};

/// What stands behind a Session.
class Ranks {
 public:
  /// Collective.
  Ranks(MPI_Comm comm, const SessionOptions& options);

  [[nodiscard]] const Context& context() const { return context_; }

  /// The same, for a collective call that has just come from the user's code.
  [[nodiscard]] const Context& enter() const;

 private:
  /// Keeps our messages apart from the user's.
  struct Duplicate {
    explicit Duplicate(MPI_Comm comm);
    Duplicate(const Duplicate&) = delete;
    Duplicate& operator=(const Duplicate&) = delete;
    ~Duplicate();

    MPI_Comm handle = MPI_COMM_NULL;
  };

  Duplicate duplicate_;
  Context context_;
};

}  // namespace dspmv::library
