// Interprets a ScalarProgram in one work-group. A work-item has one instruction, and runs it when its level comes.

static inline void interpret(global const ScalarInstruction* instructions, int size, int levels,
                             global const PendingSum* sums, int sum_count, global const double* constants,
                             global double* cells, global const double* parts, local double* values,
                             local double* scratch) {
  const int item = local_item();
  for (int k = 0; k < sum_count; ++k) {
    double sum = 0;
    for (int part = item; part < sums[k].parts; part += group_size) sum += parts[(k * most_partial_sums) + part];
    sum = group_sum(sum, scratch);
    if (item == 0) values[sums[k].instruction] = sum;
  }

  const ScalarInstruction mine = instructions[item < size ? item : 0];
  const int my_level = item < size && mine.op != ScalarOp_sum ? mine.level : -1;
  for (int level = 0; level < levels; ++level) {
    if (level == my_level) {
      if (mine.op == ScalarOp_constant) {
        values[item] = constants[mine.place];
      } else if (mine.op == ScalarOp_load) {
        values[item] = cells[mine.place];
      } else if (mine.op == ScalarOp_store) {
        cells[mine.place] = values[mine.a];
      } else {
        values[item] = calculate(mine.op, values[mine.a], values[mine.b], values[mine.c]);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}
