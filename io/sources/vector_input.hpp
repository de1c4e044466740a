#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/host_columns.hpp"
#include "io/sources/scan.hpp"
#include "io/sources/stored_type.hpp"
#include "partition/layout.hpp"

namespace dspmv {

/// Whether it is random, ones or index.
bool is_generated_vector(const std::string& name);

/// Collective. As a file stores it. Those three are real.
Field field_of_vector(const Comm& comm, const std::string& name, StoredType stored);

/// A vector that a user asked for: random, ones, index, or the name of a file, which may hold several.
template <Scalar T>
class VectorInput {
 public:
  /// Collective. Reads a file at once, in shares, so that its faults show before the matrix is read.
  /// `role` says in a message why the vector must have this length.
  VectorInput(const Comm& comm, std::string name, Count length, std::string_view role, std::uint64_t seed,
              int most_columns = 1, StoredType stored = StoredType::inferred);

  [[nodiscard]] int width() const { return static_cast<int>(stretches_.size()); }

  /// Collective. This rank's elements, row by row, which are the same for any layout.
  [[nodiscard]] std::vector<T> local_part(const Layout& layout) const;

  /// How many values of the file were too small for T, over all ranks.
  [[nodiscard]] Count vanished() const { return vanished_; }

  /// What the user should know of the file.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  void read(const Comm& comm, const MatrixSource& source, Count length, std::string_view role);

  std::string name_;
  std::uint64_t seed_;
  HostColumns<T> stretches_ = HostColumns<T>(1);
  Count vanished_ = 0;
  std::vector<std::string> notes_;
};

/// Rank-local. The selected rows of such a vector, one after another, read anew for the serial check. `shape` is what
/// the job found.
template <Scalar T>
std::vector<T> reread_vector(const std::string& name, std::uint64_t seed, StoredType stored, Shape shape,
                             const RowSelection& selection);

}  // namespace dspmv
