#pragma once

// Arithmetic on scalars that stay in device memory. A kernel for each operation would take longer than a short step of
// a solver, so the operations between two vector kernels are collected, and one kernel interprets them.

#include "core/types.hpp"
#include "device/scalar_instruction.hpp"

namespace dspmv {

/// Straight-line code in which each instruction has a value of its own. It is small enough to be a kernel's argument.
struct ScalarProgram {
  static constexpr int most_instructions = 192;
  static constexpr int most_constants = 48;
  static constexpr int most_sums = 8;

  int size = 0;
  int levels = 0;
  int sum_count = 0;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for kernels
  PendingSum sums[most_sums]{};
  ScalarInstruction instructions[most_instructions]{};
  double constants[most_constants]{};
  // NOLINTEND(modernize-avoid-c-arrays)

  /// The value of an instruction that is not a sum, from the `values` of those before it.
  DSPMV_PORTABLE double execute(ScalarInstruction instruction, const double* values, double* cells) const {
    if (instruction.op == ScalarOp::constant) return constants[instruction.place];
    if (instruction.op == ScalarOp::load) return cells[instruction.place];
    if (instruction.op == ScalarOp::store) return cells[instruction.place] = values[instruction.a];
    return calculate(instruction.op, values[instruction.a], values[instruction.b], values[instruction.c]);
  }
};

}  // namespace dspmv
