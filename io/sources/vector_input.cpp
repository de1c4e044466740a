#include "io/sources/vector_input.hpp"

#include "core/random.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"

namespace dspmv {
namespace {

/// The elements at the positions `row(0)`, `row(1)` and so on.
template <Scalar T>
std::vector<T> generate(const std::string& name, std::uint64_t seed, Count size, const auto& row) {
  const bool is_ones = name == "ones";
  const bool is_random = name == "random";
  const Random random = random_for(Purpose::vector, seed);
  std::vector<T> elements = large_vector<T>(size);
  parallel_ranges(size, [&](Range part) {
    if (is_ones) std::fill_n(elements.begin() + part.begin, part.size(), T{1});
    for (Count i = part.begin; i < part.end && !is_ones; ++i) {
      elements[i] = is_random ? static_cast<T>(random.at(row(i)).value()) : static_cast<T>(row(i));
    }
  });
  return elements;
}

}  // namespace

bool is_generated_vector(const std::string& name) {
  return name == "random" || name == "ones" || name == "index";
}

Field field_of_vector(const Comm& comm, const std::string& name, StoredType stored) {
  return is_generated_vector(name) ? Field::real : stored_field(comm, name, Role::vector, stored);
}

template <Scalar T>
VectorInput<T>::VectorInput(const Comm& comm, std::string name, Count length, std::string_view role, std::uint64_t seed,
                            int most_columns, StoredType stored)
    : name_(std::move(name)), seed_(seed) {
  if (!is_generated_vector(name_)) read(comm, *open_vectors(comm, name_, seed, most_columns, stored), length, role);
}

template <Scalar T>
void VectorInput<T>::read(const Comm& comm, const MatrixSource& source, Count length, std::string_view role) {
  const Shape shape = source.shape();
  if (shape.rows != length) {
    throw SharedError(bad_input("{}: has {} {}, but needs {}, {}", source.name(), shape.rows,
                                shape.cols == 1 ? "values" : "rows", length, role));
  }
  notes_ = notes_on(source);
  PhaseClock unused;
  const DistributedRows<Wide<T>> stored = load_rows<Wide<T>>(comm, source, Balance::rows, unused);
  const Index first = stored.partition.range(comm.rank()).begin;
  std::vector<double> largest(shape.cols);
  collectively(comm, [&] {
    stretches_.resize(shape.cols);
    for (std::vector<T>& stretch : stretches_) stretch.resize(stored.local.rows());
    for_each_entry(comm, stored, [&](const Entry<Wide<T>>& entry) {
      const auto rounded = static_cast<T>(entry.value);
      if (!is_finite(rounded)) {
        throw bad_input("{}: element {}{} (counted from 0) is {}, which is too large for {}", name_, entry.row,
                        shape.cols == 1 ? "" : fmt::format(" of column {}", entry.col), entry.value, precision_name<T>);
      }
      largest[entry.col] = std::max(largest[entry.col], magnitude(entry.value));
      if (rounded == 0 && entry.value != 0) ++vanished_;
      stretches_[entry.col][entry.row - first] = rounded;
    });
  });
  vanished_ = comm.sum(vanished_);
  for (const double mine : largest) require_normal_scale<T>(comm, name_, mine);
}

template <Scalar T>
std::vector<T> VectorInput<T>::local_part(const Layout& layout) const {
  if (is_generated_vector(name_)) {
    const auto row = [&](Index local) { return layout.file_index(local); };
    return collectively(layout.comm(), [&] { return generate<T>(name_, seed_, layout.local_size(), row); });
  }
  HostColumns<T> columns;
  for (const std::vector<T>& stretch : stretches_) columns.push_back(layout.from_file_order(stretch));
  return collectively(layout.comm(), [&] { return interleaved<T>(columns, {0, layout.local_size()}); });
}

template <Scalar T>
std::vector<T> reread_vector(const std::string& name, std::uint64_t seed, StoredType stored, Shape shape,
                             const RowSelection& selection) {
  if (is_generated_vector(name)) {
    return generate<T>(name, seed, selection.size(), [&](Count place) { return selection.row_at(place); });
  }
  const auto source = open_vectors(Comm::self(), name, seed, static_cast<int>(shape.cols), stored);
  if (source->shape() != shape) throw changed_file(name);
  std::vector<T> elements(selection.size() * shape.cols);
  scan_rows<Wide<T>>(*source, selection, [&](Count first_place, const GlobalCsr<Wide<T>>& rows) {
    for_each_entry(first_place, rows, [&](const Entry<Wide<T>>& entry) {
      elements[(entry.row * shape.cols) + entry.col] = static_cast<T>(entry.value);
    });
  });
  return elements;
}

DSPMV_INSTANTIATE(reread_vector);
DSPMV_INSTANTIATE_CLASS(VectorInput);

}  // namespace dspmv
