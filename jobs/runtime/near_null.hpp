#pragma once

#include "jobs/cli/option.hpp"
#include "jobs/runtime/inputs.hpp"
#include "problems/preconditioner.hpp"
#include "problems/rigid_body_modes.hpp"

namespace dspmv {

/// What a user may tell multigrid.
struct MultigridOptions {
  std::string coordinates;
  std::string near_null;
  std::optional<Count> block_size;

  [[nodiscard]] std::vector<Option> options();
};

/// The files that those options name. Every member is collective.
template <Scalar T>
class NearNullInput {
 public:
  /// Reads them at once, and refuses what does not fit a matrix of so many rows.
  NearNullInput(const Run& run, const MultigridOptions& options, Index rows);

  /// For a matrix whose rows are spread like this. They last until the next call.
  [[nodiscard]] MultigridHints<T> hints_for(const Layout& rows);

 private:
  void read_coordinates(const std::string& name, Index rows);

  const Run& run_;
  std::optional<int> block_size_;
  std::optional<Nodes> body_;
  std::optional<VectorInput<T>> given_;
  std::optional<Vector<T>> vectors_;
};

}  // namespace dspmv
