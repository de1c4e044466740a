#include "jobs/runtime/inputs.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "io/sources/views.hpp"
#include "jobs/runtime/outputs.hpp"
#include "partition/graph/graph.hpp"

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

/// Entries that are negligible beside the largest still decide a least-squares solution, and the smallest eigenvalues.
bool needs_small_entries(const Options& options) {
  return options.job == Job::lsqr || (options.job == Job::eigs && (options.which == Which::smallest || options.all ||
                                                                   options.transforms.laplacian != Laplacian::none));
}

/// All but the generated vectors.
std::vector<std::pair<std::string, Role>> inputs_of(const Options& options) {
  std::vector<std::pair<std::string, Role>> inputs;
  const Role role = options.job == Job::convert ? role_of_result(options) : Role::matrix;
  std::ranges::transform(options.matrices, std::back_inserter(inputs),
                         [&](const std::string& name) { return std::pair(name, role); });
  std::vector vectors{options.x, options.y, options.x0};
  if (options.job == Job::lsqr) {
    vectors.push_back(inputs.back().first);
    inputs.pop_back();
  }
  for (const std::string& name : vectors) {
    if (!name.empty() && !is_generated_vector(name)) inputs.emplace_back(name, Role::vector);
  }
  return inputs;
}

}  // namespace

void require_stored_to_fit_an_input(const Comm& comm, const Options& options) {
  if (options.stored == StoredType::inferred) return;
  std::vector<std::string> misfits;
  for (const auto& [name, role] : inputs_of(options)) {
    const StoredFit fit = fit_of(comm, name, role, options.stored);
    if (fit == StoredFit::fit) return;
    if (fit == StoredFit::misfit) misfits.push_back(name);
  }
  if (misfits.empty()) {
    throw SharedError(bad_input("--stored would have no effect, since no input is a binary or PETSc file"));
  }
  throw SharedError(bad_input("{}: --stored gives a type that does not fit the size of the file{}", listing(misfits),
                              options.stored == StoredType::f64 ? ", which may have been cut short" : ""));
}

std::unique_ptr<MatrixSource> open_input(const Run& run, const std::string& name) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = run.open(run.comm(), name);
  require_square_for_graph(run, source->name(), source->shape());
  require_room_for_rows(run, *source, Orientation::transposed);  // vectors go with its columns too
  return source;
}

std::unique_ptr<MatrixSource> open_as_used(const Run& run, Role role) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = run.open(run.comm(), run.options.matrices.front(), role);
  if (run.options.transpose) source = transposed(std::move(source));
  if (!run.options.gpus) require_room_for_rows(run, *source, Orientation::plain);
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
  const Comm& comm = run.comm();
  DistributedRows rows = load_rows(comm, source, run.options.balance(), run.clock);
  run.clock.enter(Phase::partition);
  const Index first = rows.partition.range(comm.rank()).begin;
  if constexpr (is_single_precision<T>) {
    double largest = 0;
    for (const double value : rows.local.values) largest = std::max(largest, std::abs(value));
    require_normal_scale<T>(comm, source.name(), largest);
  }
  const Count vanished =
      comm.sum(collectively(comm, [&] { return round_values<T>(source.name(), first, rows.local); }));
  if (vanished > 0 && needs_small_entries(run.options)) {
    throw SharedError(bad_input("{}: has {} too small for f32, which may decide the answer; use --precision f64",
                                source.name(), count_entries(vanished)));
  }
  note_vanished(run, source.name(), vanished);
  for (const std::string& note : notes_on(source)) run.note(note);
  return rows;
}

void require_square_for_graph(const Run& run, const std::string& name, Shape shape) {
  if (run.options.partition != Partitioning::graph || shape.rows == shape.cols) return;
  throw SharedError(
      bad_input("{}: --partition graph needs a square matrix, and this one is rectangular, {} x {}; use nnz", name,
                shape.rows, shape.cols));
}

std::optional<Layout> graph_order(const Run& run, const DistributedRows& a) {
  if (run.options.partition != Partitioning::graph) return std::nullopt;
  run.clock.enter(Phase::partition);
  const Layout layout = cut_graph(run.comm(), a);
  return layout.is_reordered() ? std::optional(layout) : std::nullopt;
}

std::optional<Layout> reorder(const Run& run, DistributedRows& a) {
  std::optional<Layout> order = graph_order(run, a);
  if (order) a = with_rows_and_columns_in(*order, std::move(a));
  return order;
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
  const bool gathers = a.halo.slot > 0 && (held != Orientation::plain || !run.options.transpose);
  const Count halo_values = gathers ? (comm.size() - 1) * stored.cols : comm.sum(a.halo.ghosts);
  const double imbalance = imbalance_of(comm, a.local_entries());

  describe_matrix(run, name, shape, entries);
  run.report["partition"] = {{"halo_values", halo_values}, {"imbalance", imbalance}, {"all_gather", gathers}};
  run.say_devices();
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f}, {} halo values{}", imbalance, with_commas(halo_values),
                                     gathers ? ", by all-gather" : ""));
  }
  return entries;
}

Count describe_rows(const Run& run, const MatrixSource& source, Count local_entries) {
  const Count entries = run.comm().sum(local_entries);
  describe_matrix(run, source.name(), source.shape(), entries);
  run.report["partition"] = {{"imbalance", imbalance_of(run.comm(), local_entries)}};
  return entries;
}

void note_vanished(const Run& run, const std::string& name, Count values) {
  if (values > 0) run.note(fmt::format("{}: values too small for f32 became zero: {}", name, with_commas(values)));
}

DSPMV_INSTANTIATE(load_rounded);
DSPMV_INSTANTIATE(describe_input);

}  // namespace dspmv
