#include "model/forecast.hpp"

#include <limits>

#include "core/numbering.hpp"
#include "device/cpu/backend.hpp"
#include "device/kernels.hpp"
#include "device/sell/plan.hpp"

namespace dspmv {
namespace {

constexpr Count sector_bytes = 32;
constexpr Count samples = 64;
constexpr Count sample_entries = Count{1} << 16U;

// Fitted to products on one H100.
constexpr double memory_bytes_per_second = 2.8e12;
constexpr double step_seconds = 25e-12;
constexpr double sector_seconds = 9e-12;
constexpr double miss_seconds = 27e-12;
constexpr double cached_bytes = 28e6;
constexpr double launch_seconds = 4e-6;

// Of a solve. The matrix, its format and multigrid's levels peak at a multiple of the CSR. A part with a halo copies
// some of them, to join other parts' rows to its own or to set their columns apart.
constexpr double solve_bytes_per_csr_byte = 4;
constexpr double copied_bytes_per_csr_byte = 0.75;
constexpr Count cg_vectors = 11;  // of which CG spares two
constexpr Count gmres_vectors = 68;

// Public reports of NCCL, not measured here.
constexpr double near_latency = 3e-6;
constexpr double near_bytes_per_second = 476e9;
constexpr double far_latency = 20e-6;
constexpr double far_bytes_per_second = 47e9;

template <Scalar T>
EntryCost cost_of(const GlobalCsr<Wide<T>>& rows, Range part) {
  constexpr Index most_local = std::numeric_limits<LocalIndex>::max();
  const Range entries = rows.entries_of(part);
  Csr<T> block{
      std::min(rows.cols, most_local), {}, {}, {&rows.values[entries.begin], &rows.values[entries.end - 1] + 1}};
  for (Index row = part.begin; row <= part.end; ++row) block.starts.push_back(rows.starts[row] - entries.begin);
  std::vector<Index> sectors;
  for (Count k = entries.begin; k < entries.end; ++k) {
    sectors.push_back(rows.columns[k] / (sector_bytes / size_of<T>));
    block.columns.push_back(static_cast<LocalIndex>(rows.columns[k] % most_local));
  }
  const std::unique_ptr<Device> host = cpu::open_device(0);
  const sell::Plan<T> plan = host->kernels<T>().plan_sell({*host, block});
  const auto each = [&](Count total) { return static_cast<double>(total) / static_cast<double>(entries.size()); };
  return {each(plan.bytes()), each(plan.totals.slots), each(Numbering(sectors).size())};
}

double seconds_to_move(double bytes) {
  return launch_seconds + (bytes / memory_bytes_per_second);
}

/// Of a block's kernel, which is bound by memory or by its caches.
double seconds_to_multiply(Count entries, double x_bytes, double y_bytes, const EntryCost& cost) {
  const auto count = static_cast<double>(entries);
  // Rows that share few sectors with their neighbours find in the cache only as much of x as it holds.
  const double missed = cost.sectors < 0.25 ? 0 : 1 - (cached_bytes / std::max(cached_bytes, x_bytes));
  const double each = (cost.steps * step_seconds) + (cost.sectors * (sector_seconds + (missed * miss_seconds)));
  const double bytes = (count * cost.bytes) + std::min(x_bytes, count * sector_bytes) + y_bytes;
  return std::max(seconds_to_move(bytes), launch_seconds + (count * each));
}

double seconds_on_links(const Traffic& traffic, double value_bytes) {
  if (traffic.values == 0) return 0;
  const double near = static_cast<double>(traffic.values - traffic.far_values) * value_bytes;
  const double far = static_cast<double>(traffic.far_values) * value_bytes;
  return std::max(near_latency + (near / near_bytes_per_second),
                  far == 0 ? 0 : far_latency + (far / far_bytes_per_second));
}

}  // namespace

template <Scalar T>
FormatSample<T>::FormatSample(const Comm& comm, Count entries)
    : comm_(comm),
      stride_(std::max<Count>(1, entries / std::max<Count>(samples, 2L * comm.size()))),
      unseen_(stride_ / 2) {}

template <Scalar T>
void FormatSample<T>::add(const GlobalCsr<Wide<T>>& rows) {
  for (const Range part : cut_into_blocks(rows.starts, sample_entries)) {
    const Count size = rows.entries_of(part).size();
    unseen_ += size;
    // A few rows that are left over at the end of a stretch would be mostly padding.
    const bool is_left_over = 4 * size < std::min(std::exchange(last_size_, size), sample_entries);
    if (unseen_ < stride_ || size == 0 || is_left_over) continue;
    const Count marks = unseen_ / stride_;
    unseen_ %= stride_;
    const auto [bytes, steps, sectors] = cost_of<T>(rows, part);
    const auto weight = static_cast<double>(marks);
    sum_ = sum_ + EntryCost{weight * bytes, weight * steps, weight * sectors};
    marks_ += marks;
  }
}

template <Scalar T>
EntryCost FormatSample<T>::mean() const {
  const auto marks = static_cast<double>(std::max<Count>(1, comm_.sum(marks_)));
  const auto [bytes, steps, sectors] = comm_.sum(sum_);
  return {bytes / marks, steps / marks, sectors / marks};
}

template <Scalar T>
Forecast forecast(const PartCounts& part, const EntryCost& cost, int gpus, Count slot) {
  const Traffic gathered = gathering_traffic(slot, gpus, gpus_in_a_node);
  const Traffic received = slot > 0 ? gathered : part.received;
  const Traffic sent = slot > 0 ? gathered : part.sent;
  const Count packed = slot > 0 ? part.columns : sent.values;

  const auto bytes_of = [](Count values) { return static_cast<double>(values * size_of<T>); };
  const double owned =
      seconds_to_multiply(part.entries - part.boundary_entries, bytes_of(part.columns), bytes_of(part.rows), cost);
  const double packing = packed == 0 ? 0 : seconds_to_move(2.5 * bytes_of(packed));
  // Two stamps of the clock go with the boundary block and the scattering of its sums.
  const double boundary = part.boundary_rows == 0
                              ? 0
                              : seconds_to_multiply(part.boundary_entries, bytes_of(received.values), 0, cost) +
                                    seconds_to_move(4.5 * bytes_of(part.boundary_rows)) + (2 * launch_seconds);
  const double links = std::max(seconds_on_links(received, sizeof(T)), seconds_on_links(sent, sizeof(T)));

  const Count entry = entry_bytes<T>;
  const Count csr = (part.entries * entry) + (8 * (part.rows + part.boundary_rows));
  const auto sliced = static_cast<Count>(static_cast<double>(part.entries) * cost.bytes);
  const Count x = part.columns * size_of<T>;
  const Count vectors = x + (size_of<T> * (part.rows + received.values)) + (entry * (packed + part.boundary_rows));
  const Count while_splitting = part.boundary_rows == 0 ? 0 : (2 * csr) + (4 * part.rows);
  return {.device_bytes = std::max(while_splitting, sliced + std::max(csr + (8 * part.rows), vectors)),
          .least_device_bytes = csr + (part.entries / 8) + vectors,
          // The rows only pass through. What stays is x, y and its copies for the check, and the plan of the halo.
          .host_bytes = x + (3 * size_of<T> * part.rows) + (24 * (part.received.values + part.sent.values)),
          .kernel_seconds = packing + owned + boundary,
          .link_seconds = links,
          .seconds = packing + std::max(owned, links) + boundary};
}

template <Scalar T>
SolveForecast forecast_solve(const PartCounts& part) {
  const auto csr = static_cast<double>(csr_bytes<T>(part.rows, part.entries));
  const Count halos = size_of<T> * (part.received.values + part.sent.values);
  const double multiple = solve_bytes_per_csr_byte + (halos > 0 ? copied_bytes_per_csr_byte : 0);
  const Count matrices = static_cast<Count>(multiple * csr) + halos;
  const Count vector = size_of<T> * part.rows;
  return {matrices + (cg_vectors * vector), matrices + (gmres_vectors * vector)};
}

DSPMV_INSTANTIATE_CLASS(FormatSample);
DSPMV_INSTANTIATE(forecast);
DSPMV_INSTANTIATE(forecast_solve);

}  // namespace dspmv
