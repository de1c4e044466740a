#include "jobs/inputs.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "io/load.hpp"
#include "io/open.hpp"
#include "io/views.hpp"

namespace dspmv {
namespace {

/// Collective. The estimate errs on the low side, so that nothing that would fit is refused.
void require_host_memory(const Run& run, const MatrixSource& source, Index vector_length) {
  // An entry is held twice while it is split; a row has its starts, and its elements of vectors.
  const double split_bytes = run.options.precision == Precision::f32 ? 24 : 28;
  const double read_bytes = dynamic_cast<const RowSource*>(&source) != nullptr ? 16 : 24;
  const double held_bytes = run.options.only_reads() ? read_bytes : split_bytes;
  const auto [rows, cols] = source.shape();
  const double entries = expected_entries(run.comm(), source);
  const double needed = held_bytes * entries + 24 * static_cast<double>(rows) + 8 * static_cast<double>(vector_length);
  const Comm& comm = run.comm();
  const auto available = static_cast<double>(comm.sum(host_memory_bytes() / comm.place_on_host().count));
  if (needed <= available) return;
  throw SharedError(bad_input(
      "{}: a matrix of {} x {} with about {:.3g} entries needs at least {} of host memory, and the ranks have {} "
      "between them; use more nodes",
      source.name(), rows, cols, entries, byte_size(needed), byte_size(available)));
}

void describe_matrix(const Run& run, const std::string& name, Shape shape, Count entries) {
  run.report["matrix"] = {{"rows", shape.rows}, {"cols", shape.cols}, {"nnz", entries}};
  say_matrix(run, "matrix", name, run.orientation(), shape, entries);
}

}  // namespace

std::unique_ptr<MatrixSource> open_input(const Run& run, const std::string& name) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = open_matrix(run.comm(), name, run.options.seed);
  require_room_for_rows(run, *source, Orientation::transposed);  // vectors go with its columns too
  return source;
}

std::unique_ptr<MatrixSource> open_as_used(const Run& run, Role role) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = open_matrix(run.comm(), run.options.matrices.front(), run.options.seed, role);
  if (run.options.transpose) source = transposed(std::move(source));
  require_room_for_rows(run, *source, Orientation::plain);
  return source;
}

void require_room_for_rows(const Run& run, const MatrixSource& source, Orientation orientation) {
  const auto [rows, cols] = source.shape();
  const bool is_transposed = orientation == Orientation::transposed;
  require_host_memory(run, source, is_transposed ? cols : 0);
  require_local_indices(Partition::even(rows, run.comm().size()), "rows");
  if (is_transposed) require_local_indices(Partition::even(cols, run.comm().size()), "columns");
}

template <Scalar T>
DistributedRows load_rounded(const Run& run, const MatrixSource& source) {
  DistributedRows rows = load_rows(run.comm(), source, run.options.partition, run.clock);
  run.clock.enter(Phase::partition);
  note_vanished(run, source.name(), round_values<T>(run.comm(), source.name(), rows));
  return rows;
}

template <Scalar T>
SplitMatrix<T> load_input(const Run& run, const MatrixSource& source) {
  return split<T>(run.comm(), load_rounded<T>(run, source));
}

double imbalance_of(const Comm& comm, Count mine) {
  const Count total = comm.sum(mine);
  const auto most = static_cast<double>(comm.max(mine));
  return total == 0 ? 1 : most * comm.size() / static_cast<double>(total);
}

void say_matrix(const Run& run, std::string_view label, const std::string& name, Orientation orientation, Shape shape,
                Count entries) {
  run.say(label,
          fmt::format("{}{}: {} x {}, {}, {}", printable(name),
                      orientation == Orientation::transposed ? ", transposed" : "", with_commas(shape.rows),
                      with_commas(shape.cols), count_entries(entries), run.report["precision"].get<std::string>()));
}

template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const SplitMatrix<T>& a, Orientation held) {
  const Comm& comm = run.comm();
  const Shape stored{a.rows.total(), a.cols.total()};
  const Shape shape = held == Orientation::plain ? run.as_used(stored) : stored;
  const Count entries = comm.sum(a.local_entries());
  const Count halo_values = comm.sum(a.halo.ghosts);
  const double imbalance = imbalance_of(comm, a.local_entries());

  describe_matrix(run, name, shape, entries);
  run.report["partition"] = {{"halo_values", halo_values}, {"imbalance", imbalance}};
  run.say_devices();
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f}, {} halo values", imbalance, with_commas(halo_values)));
  }
  return entries;
}

Count describe_rows(const Run& run, const std::string& name, const DistributedRows& a) {
  const Count entries = run.comm().sum(a.local.entries());
  describe_matrix(run, name, a.shape(), entries);
  run.report["partition"] = {{"imbalance", imbalance_of(run.comm(), a.local.entries())}};
  return entries;
}

void note_vanished(const Run& run, const std::string& name, Count values) {
  if (values > 0) run.note(fmt::format("{}: values too small for f32 became zero: {}", name, with_commas(values)));
}

template DistributedRows load_rounded<float>(const Run&, const MatrixSource&);
template DistributedRows load_rounded<double>(const Run&, const MatrixSource&);
template SplitMatrix<float> load_input<float>(const Run&, const MatrixSource&);
template SplitMatrix<double> load_input<double>(const Run&, const MatrixSource&);
template Count describe_input(const Run&, const std::string&, const SplitMatrix<float>&, Orientation);
template Count describe_input(const Run&, const std::string&, const SplitMatrix<double>&, Orientation);

}  // namespace dspmv
