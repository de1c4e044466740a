#include "jobs/inputs.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "io/load.hpp"
#include "io/open.hpp"

namespace dspmv {
namespace {

/// Collective. The estimate errs on the low side, so that nothing that would fit is refused.
void require_host_memory(const Run& run, const MatrixSource& source) {
  // An entry is held twice while it is split or assembled; a row has its starts, and its elements of vectors.
  const double split_bytes = run.options.precision == Precision::f32 ? 24 : 28;
  const double entry_bytes = dynamic_cast<const RowSource*>(&source) != nullptr ? split_bytes : 36;
  const auto [rows, cols] = source.shape();
  const double needed =
      entry_bytes * source.description().entries + 24 * static_cast<double>(rows) + 8 * static_cast<double>(cols);
  const Comm& comm = run.comm();
  const auto available = static_cast<double>(comm.sum(host_memory_bytes() / comm.place_on_host().count));
  if (needed <= available) return;
  throw SharedError(bad_input(
      "{}: a matrix of {} x {} with about {:.3g} entries needs at least {} of host memory, and the ranks have {} "
      "between them; use more nodes",
      source.name(), rows, cols, source.description().entries, byte_size(needed), byte_size(available)));
}

}  // namespace

std::unique_ptr<MatrixSource> open_input(const Run& run, const std::string& name) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = open_matrix(run.comm(), name, run.options.seed);
  require_host_memory(run, *source);
  require_local_indices(Partition::even(source->shape().rows, run.comm().size()), "rows");
  require_local_indices(Partition::even(source->shape().cols, run.comm().size()), "columns");
  return source;
}

template <Scalar T, Scalar Held>
SplitMatrix<Held> load_input(const Run& run, const MatrixSource& source) {
  DistributedRows rows = load_rows(run.comm(), source, run.options.partition, run.clock);
  run.clock.enter(Phase::partition);
  note_vanished(run, source.name(), round_values<T>(run.comm(), source.name(), rows));
  return split<Held>(run.comm(), rows);
}

template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const SplitMatrix<T>& a) {
  const Comm& comm = run.comm();
  const Shape stored{a.rows.total(), a.cols.total()};
  const auto [rows, cols] = run.options.transpose ? stored.transposed() : stored;
  const Count entries = comm.sum(a.local_entries());
  const Count halo_values = comm.sum(a.halo.ghosts);
  const auto most = static_cast<double>(comm.max(a.local_entries()));
  const double imbalance = entries == 0 ? 1 : most * comm.size() / static_cast<double>(entries);

  run.report["matrix"] = {{"rows", rows}, {"cols", cols}, {"nnz", entries}};
  run.report["partition"] = {{"halo_values", halo_values}, {"imbalance", imbalance}};
  run.say("matrix", fmt::format("{}{}: {} x {}, {} entries, {}", name, run.options.transpose ? ", transposed" : "",
                                with_commas(rows), with_commas(cols), with_commas(entries),
                                run.report["precision"].get<std::string>()));
  run.say_devices();
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f}, {} halo values", imbalance, with_commas(halo_values)));
  }
  return entries;
}

void note_vanished(const Run& run, const std::string& name, Count values) {
  if (values > 0) run.note(fmt::format("{}: values too small for f32 became zero: {}", name, with_commas(values)));
}

template SplitMatrix<float> load_input<float>(const Run&, const MatrixSource&);
template SplitMatrix<double> load_input<double>(const Run&, const MatrixSource&);
template SplitMatrix<double> load_input<float, double>(const Run&, const MatrixSource&);
template Count describe_input(const Run&, const std::string&, const SplitMatrix<float>&);
template Count describe_input(const Run&, const std::string&, const SplitMatrix<double>&);

}  // namespace dspmv
