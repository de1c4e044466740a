#include "jobs/reports/gpu_plan.hpp"

#include <limits>

#include "core/text.hpp"
#include "device/gpu_memory.hpp"
#include "io/sources/load.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {
namespace {

/// Collective. A file in no order is read again for each part of it that a rank can hold, so those are large.
template <WideScalar V>
Count choose_held_entries(const Comm& comm) {
  const Count affordable = host_memory_bytes() / comm.place_on_host().count / (2 * held_entry_bytes<V>);
  return std::max(Count{1} << 22U, affordable);
}

template <typename Item>
auto largest(const std::vector<Item>& items, const auto& field) {
  return std::invoke(field, std::ranges::max(items, {}, field));
}

std::string size_of_bytes(Count bytes) {
  return byte_size(static_cast<double>(bytes));
}

}  // namespace

template <Scalar T>
Plan<T>::Plan(const Run& run, const MatrixSource& source, int gpus)
    : run_(run), source_(source), held_entries_(choose_held_entries<Wide<T>>(run.comm())), rows_(cut_rows(gpus)) {}

template <Scalar T>
Partition Plan<T>::cut_rows(int gpus) {
  const Comm& comm = run_.comm();
  constexpr unsigned column_bits = is_complex<T> ? 58 : 59;  // so that the bytes of x fit in a Count
  if (source_.shape().cols > Index{1} << column_bits) {
    throw SharedError(bad_input("{}: --gpus plans for up to 2^{} columns, and this has {}", source_.name(), column_bits,
                                with_commas(source_.shape().cols)));
  }
  run_.clock.enter(Phase::partition);
  const Range mine = comm.share().of(source_.shape().rows);
  const bool is_even = run_.options.balance() == Balance::rows;
  if (const RowSource* by_rows = source_.by_rows()) {
    const RowBlocks blocks = collectively(comm, [&] { return RowBlocks(*by_rows, mine); });
    entries_ = comm.sum(blocks.entries());
    return is_even ? Partition::even(source_.shape().rows, gpus) : blocks.cut(comm, gpus);
  }
  const std::vector<Count> starts = collectively(comm, [&] {
    std::vector<Count> lengths(mine.size());
    const auto keep = [&](const Task& /*task*/, Count first, const GlobalCsr<Wide<T>>& block) {
      std::ranges::copy(lengths_of(block.starts), lengths.begin() + first);
    };
    scan_blocks<Wide<T>>(source_, RowSelection({mine}), keep, 0, held_entries_);
    return starts_of(lengths);
  });
  entries_ = comm.sum(starts.back());
  if (is_even) return Partition::even(source_.shape().rows, gpus);
  return Partition::by_entries(comm, gpus, mine.size(), starts.back(),
                               [&](Count entries) { return nearest_boundary(starts, entries); });
}

template <Scalar T>
void Plan<T>::stream(const ScanVisitor<Wide<T>>& visit) {
  const Comm& comm = run_.comm();
  run_.clock.enter(Phase::read);
  const Range parts = comm.share().of(rows_.ranks());
  HaloCounter halo_counter(rows_, source_.shape().cols, parts);
  FormatSample<T> sample(comm, entries_);
  Count vanished = 0;
  collectively(comm, [&] {
    if (parts.size() == 0) return;
    const Range mine{rows_.range(static_cast<int>(parts.begin)).begin,
                     rows_.range(static_cast<int>(parts.end - 1)).end};
    const auto take = [&](const Task& task, Count place, GlobalCsr<Wide<T>>& block) {
      const Count lost = round_values<T>(source_.name(), mine.begin + place, block);
      task.in_order([&] {
        vanished += lost;
        halo_counter.add(mine.begin + place, block);
        sample.add(block);
        visit(mine.begin + place, block);
      });
    };
    scan_blocks<Wide<T>>(source_, RowSelection({mine}), take, 1, held_entries_);
  });
  note_vanished(run_, source_.name(), comm.sum(vanished));
  note_on_source(run_, source_, scalar_field<T>);
  parts_ = halo_counter.finish(comm);
  cost_ = sample.mean();
  run_.clock.enter(Phase::compute);
}

template <Scalar T>
void Plan<T>::describe() const {
  const int gpus = rows_.ranks();
  const Partition columns = column_partition(rows_, source_.shape().cols);
  Count entries = 0;
  Traffic ghosts;
  for (const PartCounts& part : parts_) {
    entries += part.entries;
    ghosts = ghosts + part.received;
  }
  const bool gathers = is_worth_gathering(columns, ghosts, gpus_in_a_node);
  const Count halo_values = gathers ? (gpus - 1) * columns.total() : ghosts.values;
  const auto halo_of = [&](const PartCounts& part) {
    return gathers ? columns.total() - part.columns : part.received.values;
  };
  const double imbalance =
      entries == 0 ? 1
                   : static_cast<double>(largest(parts_, &PartCounts::entries)) * gpus / static_cast<double>(entries);

  std::vector<Forecast> forecasts;
  Json each = Json::array();
  for (const PartCounts& part : parts_) {
    const Forecast& own = forecasts.emplace_back(forecast<T>(part, cost_, gpus, gathers ? columns.largest() : 0));
    each.push_back({{"rows", part.rows},
                    {"nnz", part.entries},
                    {"halo_values", halo_of(part)},
                    {"neighbours", part.neighbours},
                    {"device_bytes", own.device_bytes},
                    {"ms", 1e3 * own.seconds}});
  }
  const Count device_bytes = largest(forecasts, &Forecast::device_bytes);
  const Count least_bytes = std::min(device_bytes, largest(forecasts, &Forecast::least_device_bytes));
  constexpr int h100 = 90;
  const Count reserve_bytes =
      cuda_reserve_bytes + (gpus == 1 ? 0 : nccl_reserve_bytes(h100, std::min(gpus, gpus_in_a_node)));
  const Count host_bytes = largest(forecasts, &Forecast::host_bytes);
  const double ms = 1e3 * largest(forecasts, &Forecast::seconds);
  const double kernel_ms = 1e3 * largest(forecasts, &Forecast::kernel_seconds);
  const double link_ms = 1e3 * largest(forecasts, &Forecast::link_seconds);
  run_.report["result"]["plan"] = {{"gpus", gpus},
                                   {"imbalance", imbalance},
                                   {"halo_values", halo_values},
                                   {"largest_halo", largest(parts_, halo_of)},
                                   {"all_gather", gathers},
                                   {"bytes_per_entry", cost_.bytes},
                                   {"device_bytes", device_bytes},
                                   {"least_device_bytes", least_bytes},
                                   {"reserve_bytes", reserve_bytes},
                                   {"host_bytes", host_bytes},
                                   {"ms", ms},
                                   {"kernel_ms", kernel_ms},
                                   {"link_ms", link_ms},
                                   {"parts", each}};

  run_.say("plan", fmt::format("a product on {}: imbalance {:.2f}", count_of(gpus, "GPU"), imbalance));
  run_.say("halos", fmt::format("{} values in all{}; at most {} for one GPU, from at most {}", with_commas(halo_values),
                                gathers ? ", by all-gather" : "", with_commas(largest(parts_, halo_of)),
                                count_of(largest(parts_, &PartCounts::neighbours), "other")));
  run_.say("GPU", fmt::format("about {} each{}, and {} for {}", size_of_bytes(device_bytes),
                              least_bytes < device_bytes
                                  ? fmt::format(" (or {} in CSR, which is slower)", size_of_bytes(least_bytes))
                                  : "",
                              size_of_bytes(reserve_bytes), gpus == 1 ? "CUDA" : "CUDA and NCCL"));
  run_.say("host", fmt::format("about {} for each rank, and 0.5 GB for the program", size_of_bytes(host_bytes)));
  run_.say("product", fmt::format("about {:.3g} ms (kernels {:.3g}, links {:.3g}), by a model of H100s, {} to a node",
                                  ms, kernel_ms, link_ms, gpus_in_a_node));
  if (source_.shape().rows == source_.shape().cols) describe_solve();
  if (run_.is_transposed()) {
    run_.note(fmt::format("this plan cuts the transpose, as the solvers do; that of spmv {0} is the one without {0}",
                          option_for(run_.orientation())));
  }
  if (std::max(rows_.largest(), columns.largest()) > std::numeric_limits<LocalIndex>::max()) {
    run_.warn("a GPU would own 2^31 rows or columns or more, which a run refuses; plan for more GPUs");
  }
}

template <Scalar T>
void Plan<T>::describe_solve() const {
  std::vector<SolveForecast> forecasts(parts_.size());
  std::ranges::transform(parts_, forecasts.begin(), forecast_solve<T>);
  const Count cg = largest(forecasts, &SolveForecast::cg_bytes);
  const Count gmres = largest(forecasts, &SolveForecast::gmres_bytes);
  run_.report["result"]["plan"]["solve_device_bytes"] = {{"cg", cg}, {"gmres", gmres}};
  run_.say("solve", fmt::format("up to about {} on each GPU with multigrid and CG or BiCGStab, or {} with GMRES",
                                size_of_bytes(cg), size_of_bytes(gmres)));
}

DSPMV_INSTANTIATE_CLASS(Plan);

}  // namespace dspmv
