#include "device/cuda/dense.hpp"
#include "device/cuda/sums.cuh"

namespace dspmv::cuda {
namespace {

constexpr int interpreter_block = ScalarProgram::most_instructions;
static_assert(interpreter_block % warp_size == 0);

/// A thread has one instruction, and runs it when its level comes. The time so goes with the longest chain of
/// operations, and not with their number.
__global__ void interpret_kernel(const __grid_constant__ ScalarProgram program, double* cells, const double* parts) {
  __shared__ double values[interpreter_block];
  const auto mine = static_cast<int>(threadIdx.x);
  const ScalarInstruction instruction = program.instructions[mine < program.size ? mine : 0];
  for (int k = mine / warp_size; k < program.sum_count; k += interpreter_block / warp_size) {
    const double sum = sum_of_chunks(parts + Count{k} * most_partial_sums, program.sums[k].parts, 1);
    if (lane_index() == 0) values[program.sums[k].instruction] = sum;
  }
  const int my_level = mine < program.size && instruction.op != ScalarOp::sum ? instruction.level : -1;
  for (int level = 0; level < program.levels; ++level) {
    if (level == my_level) values[mine] = program.execute(instruction, values, cells);
    __syncthreads();
  }
}

}  // namespace

void interpret(Queue queue, const ScalarProgram& program, double* cells, const double* parts) {
  launch<interpreter_block>(queue, interpreter_block, interpret_kernel, program, cells, parts);
}

}  // namespace dspmv::cuda
