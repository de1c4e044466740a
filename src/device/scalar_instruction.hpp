#pragma once

// The instructions of a ScalarProgram.

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"

namespace dspmv {

/// A kernel that adds up a vector leaves at most so many partial sums, which a program finishes.
inline constexpr int most_partial_sums = 2048;

/// Comparisons give 1 or 0.
enum class ScalarOp : std::uint8_t {
  constant,
  load,
  store,
  sum,
  negate,
  abs,
  sqrt,
  add,
  subtract,
  multiply,
  divide,
  hypot,
  min,
  max,
  less,
  less_or_equal,
  equal,
  select,  ///< b if a is not 0, and else c.
};

struct alignas(8) ScalarInstruction {
  ScalarOp op;
  std::uint8_t level;  ///< Above that of each operand, so those of one level may run side by side.
  std::uint8_t a;      ///< The operands are earlier instructions.
  std::uint8_t b;
  std::uint8_t c;
  std::uint16_t place;  ///< Of a constant, or of the cell to load or store.
};

/// The parts of sum k begin at k * most_partial_sums. A back end adds them up before level 0.
struct PendingSum {
  int instruction;
  int parts;
};

/// The value of an operation that touches no memory, from those of its operands.
DSPMV_PORTABLE inline double calculate(ScalarOp op, double a, double b, double c) {
  // clang-format off
  switch (op) {
    case ScalarOp::negate:        return -a;
    case ScalarOp::abs:           return fabs(a);
    case ScalarOp::sqrt:          return sqrt(a);
    case ScalarOp::add:           return a + b;
    case ScalarOp::subtract:      return a - b;
    case ScalarOp::multiply:      return a * b;
    case ScalarOp::divide:        return a / b;
    case ScalarOp::hypot:         return hypot(a, b);
    case ScalarOp::min:           return fmin(a, b);
    case ScalarOp::max:           return fmax(a, b);
    case ScalarOp::less:          return a < b ? 1 : 0;
    case ScalarOp::less_or_equal: return a <= b ? 1 : 0;
    case ScalarOp::equal:         return a == b ? 1 : 0;
    default:                      return a != 0 ? b : c;
  }
  // clang-format on
}

}  // namespace dspmv
