#include <array>
#include <limits>
#include <vector>

#include "device/cpu/formats.hpp"

namespace dspmv::cpu {
namespace {

using sell::Extent;
using sell::Indexing;
using sell::lanes;

struct Step {
  LocalIndex base;
  Indexing indexing;
};

template <Scalar T>
Step survey_step(CsrView<T> a, Count first_row, Count step) {
  LocalIndex lowest = std::numeric_limits<LocalIndex>::max();
  LocalIndex highest = 0;
  bool is_run = true;
  for (int lane = 0; lane < lanes; ++lane) {
    const LocalIndex column = a.column(first_row + lane, step);
    is_run = is_run && column != no_column && column - lane == a.column(first_row, step);
    if (column == no_column) continue;
    lowest = std::min(lowest, column);
    highest = std::max(highest, column);
  }
  return {lowest, sell::indexing_for(lowest, highest, is_run)};
}

template <Scalar T>
Extent survey_slice(CsrView<T> a, Count first_row) {
  Count steps = 0;
  for (int lane = 0; lane < lanes; ++lane) steps = std::max(steps, a.length(first_row + lane));
  Indexing indexing = Indexing::run;
  for (Count step = 0; step < steps && indexing != Indexing::full; ++step) {
    indexing = std::max(indexing, survey_step(a, first_row, step).indexing);
  }
  return Extent::of(steps, indexing);
}

/// Empty if there are too many to code.
template <Scalar T>
std::vector<T> distinct_values(View<const T> values) {
  std::vector<T> table;
  for (Count k = 0; k < values.size; ++k) {
    const auto bits = sell::bits_of(values.data[k]);
    const auto place = std::ranges::lower_bound(table, bits, {}, sell::bits_of<T>);
    if (place != table.end() && sell::bits_of(*place) == bits) continue;
    if (table.size() == sell::most_codes) return {};
    table.insert(place, values.data[k]);
  }
  return table;
}

/// The sums of one slice's rows. `value(slot)` decodes a slot of the whole matrix.
template <Scalar T, int pack_size, typename Value>
auto multiply_slice(const sell::Arrays<T>& a, Count slice, const Operands<T, pack_size>& operands, const Value& value) {
  const Extent start = a.starts[slice];
  const Extent size = a.starts[slice + 1] - start;
  std::array<Pack<T, pack_size>, lanes> sums{};
  for (Count step = 0; step < size.steps; ++step) {
    const Count base = a.bases[start.steps + step];
    const Count slot = (start.steps + step) * lanes;
    if (size.indexing() == Indexing::run) {
      for (int lane = 0; lane < lanes; ++lane) sums[lane] += value(slot + lane) * operands.x_at(base + lane);
    } else if (size.indexing() == Indexing::offset) {
      const sell::Offset* offsets = a.offsets(start) + step * lanes;
      for (int lane = 0; lane < lanes; ++lane) {
        if (offsets[lane] != sell::no_offset) sums[lane] += value(slot + lane) * operands.x_at(base + offsets[lane]);
      }
    } else {
      const LocalIndex* columns = a.full_columns(start) + step * lanes;
      for (int lane = 0; lane < lanes; ++lane) {
        if (columns[lane] != no_column) sums[lane] += value(slot + lane) * operands.x_at(columns[lane]);
      }
    }
  }
  return sums;
}

template <Scalar T>
class SellMatrix final : public sell::Matrix<T> {
 public:
  SellMatrix(Device& device, const DeviceCsr<T>& csr, sell::Plan<T> plan)
      : sell::Matrix<T>(device, csr.rows, std::move(plan)) {
    const CsrView<T> a = csr.view();
    const sell::Arrays<T> arrays = this->arrays();
    for (Count slice = 0; slice < this->slices(); ++slice) {
      const Extent size = arrays.starts[slice + 1] - arrays.starts[slice];
      for (Count step = 0; step < size.steps; ++step) {
        const LocalIndex base = survey_step(a, slice * lanes, step).base;
        for (int lane = 0; lane < lanes; ++lane) {
          const Count row = slice * lanes + lane;
          arrays.encode(arrays.starts[slice], size.indexing(), step, lane, base, a.column(row, step),
                        a.value(row, step));
        }
      }
    }
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const sell::Arrays<T> a = this->arrays();
    const auto coded = [&](Count slot) { return a.table[a.codes[slot]]; };
    const auto plain = [&](Count slot) { return a.values[slot]; };
    multiply_in_groups(x, y, epilogue, lanes, [&](const auto& operands, Range rows) {
      const Count slice = rows.begin / lanes;
      const auto sums =
          a.table_size > 0 ? multiply_slice(a, slice, operands, coded) : multiply_slice(a, slice, operands, plain);
      for (Count lane = 0; lane < rows.size(); ++lane) operands.store(rows.begin + lane, sums[lane]);
    });
  }
};

}  // namespace

template <Scalar T>
sell::Plan<T> plan_sell(Device& device, const DeviceCsr<T>& a) {
  std::vector<Extent> starts{{0, 0}};
  for (Count row = 0; row < a.rows; row += lanes) starts.push_back(starts.back() + survey_slice(a.view(), row));
  return {Buffer<Extent>(device, starts), starts.back(), Buffer<T>(device, distinct_values(a.values.view()))};
}

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_sell(Device& device, const DeviceCsr<T>& a, sell::Plan<T> plan) {
  return std::make_unique<SellMatrix<T>>(device, a, std::move(plan));
}

template sell::Plan<float> plan_sell(Device&, const DeviceCsr<float>&);
template sell::Plan<double> plan_sell(Device&, const DeviceCsr<double>&);
template std::unique_ptr<LocalMatrix<float>> make_sell(Device&, const DeviceCsr<float>&, sell::Plan<float>);
template std::unique_ptr<LocalMatrix<double>> make_sell(Device&, const DeviceCsr<double>&, sell::Plan<double>);

}  // namespace dspmv::cpu
