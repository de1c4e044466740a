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
  const bool counts_gpus = needed > available && may_use_gpus && !run.context().device->is_host();
  if (counts_gpus) available += static_cast<double>(comm.sum(run.context().device->room()));
  if (needed <= available) return;
  throw SharedError(bad_input(
      "{}: a matrix of {} x {} with about {:.3g} entries needs at least {} of {}memory, and the ranks have {} "
      "between them; use more nodes",
      source.name(), rows, cols, entries, byte_size(needed), counts_gpus ? "GPU and host " : "host ",
      byte_size(available)));
}

/// Collective. Refuses a matrix whose rows the ranks could not hold, as it is stored or transposed.
void require_room_for_rows(const Run& run, const MatrixSource& source, Field field, Orientation orientation) {
  const Shape shape = source.shape();
  const bool is_transposed = orientation != Orientation::plain;
  with_scalar(run.options.precision, field,
              [&]<Scalar T> { require_memory(run, source, entry_bytes<T>, is_transposed ? shape.cols : 0, true); });
  require_local_indices(Partition::even(shape.rows, run.comm().size()), "rows");
  if (is_transposed) require_local_indices(Partition::even(shape.cols, run.comm().size()), "columns");
}

/// Collective. Finding the field may take a whole pass, which is not spent on what would not even fit as real numbers.
Input admit(const Run& run, std::unique_ptr<MatrixSource> source, Orientation orientation, std::optional<Field> known) {
  require_room_for_rows(run, *source, Field::real, orientation);
  const Field field = known ? *known : field_of_values(run.comm(), *source);
  if (field != Field::real) require_room_for_rows(run, *source, field, orientation);
  return {std::move(source), field};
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

Input open_input(const Run& run, const std::string& name, std::optional<Field> known) {
  run.clock.enter(Phase::read);
  std::unique_ptr<MatrixSource> source = run.open(run.comm(), name);
  require_square_for_graph(run, source->name(), source->shape());
  return admit(run, std::move(source), Orientation::transposed, known);  // vectors go with its columns too
}

Input open_factor(const Run& run, const std::string& name, Orientation orientation, std::optional<Field> known) {
  run.clock.enter(Phase::read);
  return admit(run, run.open(run.comm(), name), orientation, known);
}

std::unique_ptr<MatrixSource> oriented(std::unique_ptr<MatrixSource> source, Orientation orientation) {
  if (orientation == Orientation::plain) return source;
  return orientation == Orientation::adjoint ? adjoint(std::move(source)) : transposed(std::move(source));
}

Field field_of_vectors(const Run& run, const std::vector<std::string>& names) {
  Field field = Field::real;
  for (const std::string& name : names) {
    if (!name.empty()) field = std::max(field, field_of_vector(run.comm(), name, run.options.stored));
  }
  return field;
}

std::unique_ptr<MatrixSource> open_as_used(const Run& run) {
  run.context();  // which refuses a back end that is missing
  run.clock.enter(Phase::read);
  return oriented(run.open(run.comm(), run.options.matrices.front()), run.orientation());
}

void require_room_to_read(const Run& run, const MatrixSource& source, Field field) {
  const Count index_bytes = (source.by_rows() != nullptr ? 1 : 2) * size_of<Index>;
  const Count value_bytes = with_wide_scalar(field, []<WideScalar V> { return size_of<V>; });
  require_memory(run, source, static_cast<double>(index_bytes + value_bytes), 0, false);
  require_local_indices(Partition::even(source.shape().rows, run.comm().size()), "rows");
}

void require_square_for_graph(const Run& run, const std::string& name, Shape shape) {
  if (run.options.partition != Partitioning::graph || shape.rows == shape.cols) return;
  throw SharedError(
      bad_input("{}: --partition graph needs a square matrix, and this one is rectangular, {} x {}; use nnz", name,
                shape.rows, shape.cols));
}

void note_on_source(const Run& run, const MatrixSource& source, Field field) {
  for (const std::string& note : notes_on(source)) run.note(note);
  if (source.field() == Field::complex && field == Field::real) {
    run.note(fmt::format("{}: its imaginary parts are all zero, so it is held as a real matrix", source.name()));
  }
}

void note_vanished(const Run& run, const std::string& name, Count values) {
  if (values > 0) run.note(fmt::format("{}: values too small for f32 became zero: {}", name, with_commas(values)));
}

}  // namespace dspmv
