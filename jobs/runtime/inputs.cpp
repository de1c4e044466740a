#include "jobs/runtime/inputs.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "io/sources/views.hpp"

namespace dspmv {
namespace {

/// Collective. The estimate errs on the low side, so that nothing that would fit is refused. Besides its entries, a row
/// has its starts, and its elements of vectors.
void require_memory(const Run& run, const MatrixSource& source, double entry_bytes, Index vector_length,
                    bool may_use_gpus) {
  const auto [rows, cols] = source.shape();
  const double entries = expected_entries(run.comm(), source);
  const double needed = entry_bytes * entries + 24 * static_cast<double>(rows) + 8 * static_cast<double>(vector_length);
  const Comm& comm = run.comm();
  auto available = static_cast<double>(comm.sum(host_memory_bytes() / comm.place_on_host().count));
  const bool counts_gpus = needed > available && may_use_gpus && run.context().backend != Backend::cpu;
  if (counts_gpus) available += static_cast<double>(comm.sum(run.context().device->room()));
  if (needed <= available) return;
  throw SharedError(bad_input(
      "{}: a matrix of {} x {} with about {:.3g} entries needs at least {} of {}memory, and the ranks have {} "
      "between them; use more nodes",
      source.name(), rows, cols, entries, byte_size(needed), counts_gpus ? "GPU and host " : "host ",
      byte_size(available)));
}

}  // namespace

void require_stored_to_fit_an_input(const Comm& comm, const std::vector<std::pair<std::string, Role>>& inputs,
                                    StoredType stored) {
  if (stored == StoredType::inferred) return;
  std::vector<std::string> misfits;
  for (const auto& [name, role] : inputs) {
    const StoredFit fit = fit_of(comm, name, role, stored);
    if (fit == StoredFit::fit) return;
    if (fit == StoredFit::misfit) misfits.push_back(name);
  }
  if (misfits.empty()) {
    throw SharedError(bad_input("--stored would have no effect, since no input is a binary or PETSc file"));
  }
  throw SharedError(bad_input("{}: --stored gives a type that does not fit the size of the file{}", listing(misfits),
                              stored == StoredType::f64 ? ", which may have been cut short" : ""));
}

std::unique_ptr<MatrixSource> open_input(const Run& run, const std::string& name) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = run.open(run.comm(), name);
  require_square_for_graph(run, source->name(), source->shape());
  require_room_for_rows(run, *source, Orientation::transposed);  // vectors go with its columns too
  return source;
}

std::unique_ptr<MatrixSource> open_as_used(const Run& run, Role role) {
  run.context();  // which refuses a back end that is missing
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = run.open(run.comm(), run.options.matrices.front(), role);
  return run.options.transpose ? transposed(std::move(source)) : std::move(source);
}

void require_room_to_read(const Run& run, const MatrixSource& source) {
  require_memory(run, source, source.by_rows() != nullptr ? 16 : 24, 0, false);
  require_local_indices(Partition::even(source.shape().rows, run.comm().size()), "rows");
}

void require_room_for_rows(const Run& run, const MatrixSource& source, Orientation orientation) {
  const auto [rows, cols] = source.shape();
  const bool is_transposed = orientation == Orientation::transposed;
  with_scalar(run.options.precision,
              [&]<Scalar T> { require_memory(run, source, entry_bytes<T>, is_transposed ? cols : 0, true); });
  require_local_indices(Partition::even(rows, run.comm().size()), "rows");
  if (is_transposed) require_local_indices(Partition::even(cols, run.comm().size()), "columns");
}

void require_square_for_graph(const Run& run, const std::string& name, Shape shape) {
  if (run.options.partition != Partitioning::graph || shape.rows == shape.cols) return;
  throw SharedError(
      bad_input("{}: --partition graph needs a square matrix, and this one is rectangular, {} x {}; use nnz", name,
                shape.rows, shape.cols));
}

void note_vanished(const Run& run, const std::string& name, Count values) {
  if (values > 0) run.note(fmt::format("{}: values too small for f32 became zero: {}", name, with_commas(values)));
}

}  // namespace dspmv
