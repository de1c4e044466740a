#pragma once

// Arithmetic on scalars that stay in device memory. A kernel for each operation would take longer than a short step of
// a solver, so the operations between two vector kernels are collected, and one kernel interprets them.

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv {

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

/// A kernel that adds up a vector leaves at most so many partial sums, which a program finishes.
inline constexpr int most_partial_sums = 2048;

/// Straight-line code in which each instruction has a value of its own. It is small enough to be a kernel's argument.
struct ScalarProgram {
  static constexpr int most_instructions = 192;
  static constexpr int most_constants = 48;
  static constexpr int most_sums = 8;

  struct alignas(8) Instruction {
    ScalarOp op;
    std::uint8_t level;  ///< Above that of each operand, so those of one level may run side by side.
    std::uint8_t a;      ///< The operands are earlier instructions.
    std::uint8_t b;
    std::uint8_t c;
    std::uint16_t place;  ///< Of a constant, or of the cell to load or store.
  };

  /// The parts of sum k begin at k * most_partial_sums. A back end adds them up before level 0.
  struct Sum {
    int instruction;
    int parts;
  };

  int size = 0;
  int levels = 0;
  int sum_count = 0;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for kernels
  Sum sums[most_sums]{};
  Instruction instructions[most_instructions]{};
  double constants[most_constants]{};
  // NOLINTEND(modernize-avoid-c-arrays)

  /// The value of an instruction that is not a sum, from the `values` of those before it.
  DSPMV_PORTABLE double execute(Instruction instruction, const double* values, double* cells) const {
    if (instruction.op == ScalarOp::constant) return constants[instruction.place];
    if (instruction.op == ScalarOp::load) return cells[instruction.place];
    const double a = values[instruction.a];
    const double b = values[instruction.b];
    // clang-format off
    switch (instruction.op) {
      case ScalarOp::store:         return cells[instruction.place] = a;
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
      default:                      return a != 0 ? b : values[instruction.c];
    }
    // clang-format on
  }
};

}  // namespace dspmv
