#include "io/vector_input.hpp"

#include <cmath>

#include "core/random.hpp"
#include "io/load.hpp"
#include "io/open.hpp"

namespace dspmv {

template <Scalar T>
VectorInput<T>::VectorInput(const Comm& comm, std::string name, Count length, std::string_view role, std::uint64_t seed,
                            int most_columns)
    : name_(std::move(name)), seed_(seed) {
  if (!is_generated()) read(comm, *open_vectors(comm, name_, seed, most_columns), length, role);
}

template <Scalar T>
void VectorInput<T>::read(const Comm& comm, const MatrixSource& source, Count length, std::string_view role) {
  const Shape shape = source.shape();
  if (shape.rows != length) {
    throw SharedError(bad_input("{}: has {} {}, but needs {}, {}", source.name(), shape.rows,
                                shape.cols == 1 ? "values" : "rows", length, role));
  }
  PhaseClock unused;
  const DistributedRows stored = load_rows(comm, source, Balance::rows, unused);
  const Index first = stored.partition.range(comm.rank()).begin;
  collectively(comm, [&] {
    stretches_.resize(shape.cols);
    for (std::vector<T>& stretch : stretches_) stretch.resize(stored.local.rows());
    for_each_entry(comm, stored, [&](const Entry& entry) {
      const auto rounded = static_cast<T>(entry.value);
      if (!std::isfinite(rounded)) {
        throw bad_input("{}: element {}{} (counted from 0) is {}, which is too large for {}", name_, entry.row,
                        shape.cols == 1 ? "" : fmt::format(" of column {}", entry.col), entry.value, precision_name<T>);
      }
      if (rounded == 0 && entry.value != 0) ++vanished_;
      stretches_[entry.col][entry.row - first] = rounded;
    });
  });
  vanished_ = comm.sum(vanished_);
}

template <Scalar T>
std::vector<T> VectorInput<T>::local_part(const Layout& layout) const {
  if (is_generated()) return collectively(layout.comm(), [&] { return generate(layout); });
  HostColumns<T> columns;
  for (const std::vector<T>& stretch : stretches_) columns.push_back(layout.from_file_order(stretch));
  return collectively(layout.comm(), [&] { return interleaved<T>(columns, {0, layout.local_size()}); });
}

template <Scalar T>
std::vector<T> VectorInput<T>::generate(const Layout& layout) const {
  std::vector<T> part(layout.local_size(), 1);
  if (name_ == "ones") return part;
  const bool is_random = name_ == "random";
  const Random random = random_for(Purpose::vector, seed_);
  for (Index local = 0; local < layout.local_size(); ++local) {
    const Index i = layout.file_index(local);
    part[local] = is_random ? static_cast<T>(random.at(i).value()) : static_cast<T>(i);
  }
  return part;
}

template class VectorInput<float>;
template class VectorInput<double>;

}  // namespace dspmv
