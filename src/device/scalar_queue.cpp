#include "device/scalar_queue.hpp"

#include "core/error.hpp"
#include "device/kernels.hpp"

namespace dspmv {
namespace {

/// The first ones hold the sums while the ranks add them up.
constexpr int most_cells = 4096;

ScalarInstruction instruction_at(ScalarOp op, int place, int operand = 0, int level = 0) {
  const auto a = static_cast<std::uint8_t>(operand);
  return {op, static_cast<std::uint8_t>(level), a, a, a, static_cast<std::uint16_t>(place)};
}

}  // namespace

class ScalarQueue::PinningRecording final : public Recording {
 public:
  PinningRecording(ScalarQueue& queue, std::unique_ptr<Recording> work) : queue_(queue), work_(std::move(work)) {
    for (Cell cell = 0; cell < std::ssize(queue.cells_); ++cell) {
      if (!queue.cells_[cell].was_stored) continue;
      pinned_.push_back(cell);
      if (queue.cells_[cell].users++ == 0) std::erase(queue.free_cells_, cell);
    }
  }
  PinningRecording(const PinningRecording&) = delete;
  PinningRecording& operator=(const PinningRecording&) = delete;
  ~PinningRecording() override {
    for (const Cell cell : pinned_) queue_.unpin(cell);
  }

  void replay() override {
    queue_.flush();
    work_->replay();
  }

 private:
  ScalarQueue& queue_;
  std::unique_ptr<Recording> work_;
  std::vector<Cell> pinned_;
};

ScalarQueue::ScalarQueue(const Context& context)
    : device_(*context.device),
      transport_(*context.transport),
      is_one_rank_(context.comm.size() == 1),
      memory_(device_, most_cells),
      parts_(device_, Count{ScalarProgram::most_sums} * most_partial_sums),
      cells_(ScalarProgram::most_sums) {
  device_.clear(memory_.data(), memory_.bytes());
  free_cells_.reserve(most_cells);  // since destructors add to it
}

ScalarQueue& ScalarQueue::of(const Context& context) {
  if (!context.scalars) context.scalars = std::make_shared<ScalarQueue>(context);
  return *context.scalars;
}

ScalarQueue::Cell ScalarQueue::acquire() {
  if (free_cells_.empty()) {
    if (cells_.size() == most_cells) throw failure("the device has room for no more than {} scalars", most_cells);
    free_cells_.push_back(static_cast<Cell>(cells_.size()));
    cells_.emplace_back();
  }
  const Cell cell = free_cells_.back();
  free_cells_.pop_back();
  cells_[cell].users = 1;
  return cell;
}

void ScalarQueue::release(Cell cell) {
  cells_[cell].instruction = in_memory;
  if (std::exchange(cells_[cell].is_dirty, false)) --dirty_count_;
  unpin(cell);
}

void ScalarQueue::unpin(Cell cell) {
  if (--cells_[cell].users == 0) free_cells_.push_back(cell);
}

/// For one operation: its three operands, itself and a store. That is also enough for two sums.
void ScalarQueue::make_room(int sums) {
  if (program_.size + dirty_count_ + 5 > ScalarProgram::most_instructions ||
      constant_count_ + 3 > ScalarProgram::most_constants || program_.sum_count + sums > ScalarProgram::most_sums) {
    flush();
  }
}

int ScalarQueue::append(ScalarInstruction instruction) {
  program_.levels = std::max(program_.levels, instruction.level + 1);
  program_.instructions[program_.size] = instruction;
  return program_.size++;
}

int ScalarQueue::instruction_for(Operand operand) {
  if (operand.cell == no_cell) {
    program_.constants[constant_count_] = operand.constant;
    return append(instruction_at(ScalarOp::constant, constant_count_++));
  }
  int& instruction = cells_[operand.cell].instruction;
  if (instruction == in_memory) instruction = append(instruction_at(ScalarOp::load, operand.cell));
  return instruction;
}

void ScalarQueue::bind(Cell target, int instruction) {
  cells_[target].instruction = instruction;
  if (!std::exchange(cells_[target].is_dirty, true)) ++dirty_count_;
}

void ScalarQueue::assign(Cell target, Operand value) {
  make_room();
  bind(target, instruction_for(value));
}

void ScalarQueue::compute(Cell target, ScalarOp op, std::initializer_list<Operand> operands) {
  make_room();
  const auto at = [&](std::size_t i, std::uint8_t otherwise) {
    return i < operands.size() ? static_cast<std::uint8_t>(instruction_for(std::data(operands)[i])) : otherwise;
  };
  const std::uint8_t a = at(0, 0);
  const std::uint8_t b = at(1, a);
  const std::uint8_t c = at(2, a);
  const auto& earlier = program_.instructions;
  const int level = std::max({earlier[a].level, earlier[b].level, earlier[c].level}) + 1;
  bind(target, append({op, static_cast<std::uint8_t>(level), a, b, c, 0}));
}

void ScalarQueue::note_sum(Cell target, int parts) {
  const int instruction = append(instruction_at(is_one_rank_ ? ScalarOp::sum : ScalarOp::load, program_.sum_count));
  program_.sums[program_.sum_count++] = {instruction, parts};
  bind(target, instruction);
}

/// Into the first cells, from which the program loads them.
void ScalarQueue::sum_over_ranks() {
  const int count = std::exchange(program_.sum_count, 0);
  ScalarProgram own_parts{.size = 2 * count, .levels = 2, .sum_count = count};
  for (int k = 0; k < count; ++k) {
    own_parts.sums[k] = {k, program_.sums[k].parts};
    own_parts.instructions[k] = instruction_at(ScalarOp::sum, k);
    own_parts.instructions[count + k] = instruction_at(ScalarOp::store, k, k, 1);
  }
  launch(own_parts);
  transport_.sum({memory_.data(), count});
}

void ScalarQueue::launch(const ScalarProgram& program) {
  device_.kernels<double>().dense().run(program, memory_.data(), parts_.data());
}

void ScalarQueue::flush() {
  if (program_.size == 0) return;
  // Loads are at level 0, so none can see a store of the same program.
  for (Cell cell = 0; cell < std::ssize(cells_); ++cell) {
    const int value = std::exchange(cells_[cell].instruction, in_memory);
    if (!std::exchange(cells_[cell].is_dirty, false)) continue;
    append(instruction_at(ScalarOp::store, cell, value, program_.instructions[value].level + 1));
    cells_[cell].was_stored = true;
  }
  if (std::exchange(dirty_count_, 0) > 0) {
    if (!is_one_rank_ && program_.sum_count > 0) sum_over_ranks();
    launch(program_);
  }
  program_.size = program_.levels = program_.sum_count = constant_count_ = 0;
}

const double* ScalarQueue::address(Cell cell) {
  if (cells_[cell].is_dirty) flush();
  return memory_.data() + cell;
}

std::vector<double> ScalarQueue::fetch() {
  flush();
  transport_.drain();
  return download(device_, memory_.view().slice({0, std::ssize(cells_)}));
}

std::unique_ptr<Recording> ScalarQueue::record(const std::function<void()>& work) {
  flush();
  for (CellState& cell : cells_) cell.was_stored = false;
  std::unique_ptr<Recording> recording = device_.record([&] {
    work();
    flush();
  });
  return recording ? std::make_unique<PinningRecording>(*this, std::move(recording)) : nullptr;
}

}  // namespace dspmv
