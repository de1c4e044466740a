#pragma once

#include "dspmv/solvers.hpp"
#include "library/numbers.hpp"
#include "problems/preconditioner.hpp"

namespace dspmv::library {

/// A user's NodeHints, tested and on the devices.
template <Number T>
class AdoptedHints {
 public:
  /// Collective. For a matrix with these `rows`. Unless multigrid `may_be_used`, it refuses any hint.
  AdoptedHints(const Context& context, const Layout& rows, const NodeHints<T>& given, bool may_be_used);

  /// They last as long as this does.
  [[nodiscard]] MultigridHints<ScalarOf<T>> get() const { return {block_size_, vectors_ ? &*vectors_ : nullptr}; }

 private:
  void adopt_coordinates(const Context& context, const Layout& rows, std::span<const double> coordinates,
                         int dimensions);

  std::optional<int> block_size_;
  std::optional<Vector<ScalarOf<T>>> vectors_;
};

}  // namespace dspmv::library
