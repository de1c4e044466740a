#pragma once

#include "core/connections.hpp"
#include "device/context.hpp"
#include "dspmv/session.hpp"

namespace dspmv::library {

/// Reaches what stands behind a public handle.
struct Access {
  static const auto& state_of(const auto& handle) { return handle.state_; }

  template <typename Handle>
  static Handle make(auto state) {
    return Handle(std::move(state));
  }
};

/// What stands behind a Session, and keeps the device for all that was made from it.
class SessionState {
 public:
  /// Collective.
  SessionState(MPI_Comm comm, const SessionOptions& options);
  SessionState(const SessionState&) = delete;
  SessionState& operator=(const SessionState&) = delete;
  ~SessionState();

  [[nodiscard]] const Context& context() const { return context_; }

  /// The same, for a collective call that has just come from the user's code.
  [[nodiscard]] const Context& enter() const;

  /// Collective.
  void close();

 private:
  std::shared_ptr<Connection> connection_;
  Context context_;
};

}  // namespace dspmv::library
