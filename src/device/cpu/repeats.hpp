#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "device/local_matrix.hpp"

namespace dspmv::cpu {

/// Finds the rows of A B that are sure to have the pattern of the row before: in place, as in a block, or moved along,
/// as in a grid. They need no counting, nor any ordering if they fit one window.
template <Scalar T>
class RepeatFinder {
 public:
  /// Shifted rows of B, which nearby rows of A ask about again. A prime keeps the lines of a grid from taking each
  /// other's places.
  static constexpr unsigned remembered = 4093;

  RepeatFinder(CsrView<T> a, CsrView<T> b) : a_(a), b_(b) {}

  [[nodiscard]] bool repeats(LocalIndex row) {
    if (row == 0) return false;
    const Columns columns = columns_of(a_, row);
    const Columns before = columns_of(a_, row - 1);
    if (columns.empty() || before.empty()) return false;
    const LocalIndex shift = columns.front() - before.front();
    if (!is_shifted(columns, before, shift)) return false;
    return shift == 0 || std::ranges::all_of(columns, [&](LocalIndex k) { return holds({k, shift}); });
  }

 private:
  using Columns = std::span<const LocalIndex>;

  /// That `row` of B has the columns of row `row - shift`, each moved by `shift`.
  struct Claim {
    LocalIndex row = 0;
    LocalIndex shift = 0;

    bool operator==(const Claim&) const = default;
  };

  static Columns columns_of(const CsrView<T>& m, LocalIndex row) {
    return {m.columns + m.starts[row], m.columns + m.starts[row + 1]};
  }

  static bool is_shifted(Columns columns, Columns before, LocalIndex shift) {
    return std::ranges::equal(columns, before, [=](LocalIndex x, LocalIndex y) { return x - y == shift; });
  }

  bool holds(Claim claim) {
    Claim& proven = proven_[static_cast<unsigned>(claim.row) % remembered];
    if (proven == claim) return true;
    if (!is_shifted(columns_of(b_, claim.row), columns_of(b_, claim.row - claim.shift), claim.shift)) return false;
    proven = claim;
    return true;
  }

  CsrView<T> a_;
  CsrView<T> b_;
  std::array<Claim, remembered> proven_{};
};

}  // namespace dspmv::cpu
