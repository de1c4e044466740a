#pragma once

#include <optional>
#include <string>

#include "io/sources/source.hpp"
#include "io/sources/vector_input.hpp"
#include "jobs/runtime/loading.hpp"
#include "jobs/runtime/run.hpp"

namespace dspmv {

/// Collective. --stored applies to the binary and PETSc inputs whose size fits it, and is refused if there is none.
void require_stored_to_fit_an_input(const Comm& comm, const std::vector<std::pair<std::string, Role>>& inputs,
                                    StoredType stored);

/// A matrix, and the field in which it is held. That is real for a complex file whose imaginary parts are all zero.
struct Input {
  std::unique_ptr<MatrixSource> source;
  Field field;
};

/// Collective. Opens a matrix as it is stored, and refuses it at once if the ranks could not hold it. A field that is
/// `known` from an earlier opening spares the search for imaginary parts.
Input open_input(const Run& run, const std::string& name, std::optional<Field> known = std::nullopt);

/// Collective. The same for a factor of a sparse product, which is to be used in this orientation.
Input open_factor(const Run& run, const std::string& name, Orientation orientation, std::optional<Field> known);

/// The source itself, or a view of it.
std::unique_ptr<MatrixSource> oriented(std::unique_ptr<MatrixSource> source, Orientation orientation);

/// Collective. Complex if any of these vectors is a complex file. An empty name is one that was left out.
Field field_of_vectors(const Run& run, const std::vector<std::string>& names);

/// Collective. Opens the first matrix, after any --transpose or --adjoint, for a job that only reads its rows.
std::unique_ptr<MatrixSource> open_as_used(const Run& run);

/// Collective. Refuses such a matrix if the ranks could not hold its rows.
void require_room_to_read(const Run& run, const MatrixSource& source, Field field);

/// Refuses --partition graph for a matrix that is not square.
void require_square_for_graph(const Run& run, const std::string& name, Shape shape);

/// Tells what the user should know of a source that has been read in this field.
void note_on_source(const Run& run, const MatrixSource& source, Field field);

/// Warns that values were too small for f32.
void note_vanished(const Run& run, const std::string& name, Count values);

/// Collective. A vector with an element for each row or column, the `dimension`, of the matrix as it is used.
template <Scalar T>
VectorInput<T> open_vector(const Run& run, const std::string& name, Count length, std::string_view dimension,
                           int most_columns = 1) {
  const std::string role =
      fmt::format("one for each {} of the {}matrix", dimension, run.is_transposed() ? "transposed " : "");
  VectorInput<T> input(run.comm(), name, length, role, run.options.seed, most_columns, run.options.stored);
  for (const std::string& note : input.notes()) run.note(note);
  note_vanished(run, name, input.vanished());
  return input;
}

}  // namespace dspmv
