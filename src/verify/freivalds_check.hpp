#pragma once

#include <vector>

#include "core/random.hpp"
#include "verify/reference_factors.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// Checks every row of a product at the cost of reading it: C x must be A (B x), for a random x. A real x
/// serves a complex product as well.
template <Scalar T>
class FreivaldsCheck {
 public:
  FreivaldsCheck(FactorSources sources, std::uint64_t seed);

  void judge(Index row, std::span<const Index> columns, std::span<const Wide<T>> values, Verdict& verdict) const;

  /// That it holds for each row of a factor.
  static constexpr Count row_bytes() { return size_of<Element>; }

 private:
  /// One element of x, of B x, and so on, with what its bound needs. Each is a sum over the paths from its row to x.
  struct Element {
    ExtendedOf<T> value = 0;
    Extended magnitude = 0;
    Extended exposure = 0;  ///< The effect of a unit error in every product on those paths, as from underflow.
    Count steps = 0;        ///< Along those paths, which bounds the check's own roundings.
    Count roundings = 0;    ///< The most that a term of C would meet if every sum were in T.
  };

  [[nodiscard]] double x(Index column) const { return random_.at(column).value(); }

  /// Of a row with x, if its factor `is_last`, and else with the elements that are expected so far.
  template <WideScalar V>
  [[nodiscard]] Element multiply(const GlobalCsr<V>& block, Index row, bool is_last) const;

  Random random_;
  Count products_;  ///< One fewer than the factors.
  std::vector<Element> expected_;
};

}  // namespace dspmv
