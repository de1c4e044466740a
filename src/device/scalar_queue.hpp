#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "device/context.hpp"
#include "device/scalar_program.hpp"

namespace dspmv {

/// A context's scalars, each in a cell of device memory, and the arithmetic on them that has not been launched yet.
/// That waits until a result is needed, and only the scalars that still exist then are stored. The sums that have
/// gathered meanwhile share one reduction over the ranks, so all ranks must make the same calls.
class ScalarQueue {
 public:
  using Cell = int;
  static constexpr Cell no_cell = -1;

  /// A scalar, or else a constant.
  struct Operand {
    Cell cell = no_cell;
    double constant = 0;
  };

  explicit ScalarQueue(const Context& context);

  /// It is made at the first call.
  static ScalarQueue& of(const Context& context);

  [[nodiscard]] Cell acquire();
  void release(Cell cell);

  void assign(Cell target, Operand value);
  void compute(Cell target, ScalarOp op, std::initializer_list<Operand> operands);

  /// `queue_kernel(parts)` queues work that leaves partial sums there, and returns how many each target has. Those of
  /// one target begin most_partial_sums after those of the one before.
  void sum(std::initializer_list<Cell> targets, const auto& queue_kernel) {
    make_room(static_cast<int>(targets.size()));
    const int parts = queue_kernel(parts_.data() + (Count{program_.sum_count} * most_partial_sums));
    for (const Cell target : targets) note_sum(target, parts);
  }

  /// Where the work that is queued next finds a scalar.
  [[nodiscard]] const double* address(Cell cell);

  /// Launches the arithmetic that is waiting.
  void flush();

  /// Waits for the values of all cells.
  [[nodiscard]] std::vector<double> fetch();

  /// As Device::record, for work that may use scalars. No new scalar gets a cell that the recording writes to.
  [[nodiscard]] std::unique_ptr<Recording> record(const std::function<void()>& work);

 private:
  class PinningRecording;
  static constexpr int in_memory = -1;

  struct CellState {
    int instruction = in_memory;  ///< That has its value.
    int users = 0;                ///< Its scalar, and recordings.
    bool is_dirty = false;        ///< The memory is out of date.
    bool was_stored = false;
  };

  void make_room(int sums = 1);
  int append(ScalarInstruction instruction);
  int instruction_for(Operand operand);
  void bind(Cell target, int instruction);
  void note_sum(Cell target, int parts);
  void sum_over_ranks();
  void launch(const ScalarProgram& program);
  void unpin(Cell cell);

  Device& device_;
  Transport& transport_;
  bool is_one_rank_;
  Buffer<double> memory_;
  Buffer<double> parts_;
  std::vector<CellState> cells_;
  std::vector<Cell> free_cells_;
  ScalarProgram program_;
  int constant_count_ = 0;
  int dirty_count_ = 0;
};

}  // namespace dspmv
