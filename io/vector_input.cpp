#include "io/vector_input.hpp"

#include <cmath>

#include "core/random.hpp"
#include "io/load.hpp"
#include "io/open.hpp"

namespace dspmv {

template <Scalar T>
VectorInput<T>::VectorInput(const Comm& comm, std::string name, Count length, std::string_view role, std::uint64_t seed)
    : name_(std::move(name)), seed_(seed) {
  if (!is_generated()) read(comm, *open_matrix(comm, name_, seed, Role::vector), length, role);
}

template <Scalar T>
void VectorInput<T>::read(const Comm& comm, const MatrixSource& source, Count length, std::string_view role) {
  if (const Count found = source.shape().rows; found != length) {
    throw SharedError(bad_input("{}: has {} values, but needs {}, {}", source.name(), found, length, role));
  }
  PhaseClock unused;
  const std::vector<double> stored = elements_of<double>(comm, load_rows(comm, source, Balance::rows, unused).local);
  const Count first = comm.sum_below(std::ssize(stored));
  collectively(comm, [&] {
    stretch_.reserve(stored.size());
    for (const double value : stored) {
      const auto rounded = static_cast<T>(value);
      if (!std::isfinite(rounded)) {
        throw bad_input("{}: element {} (counted from 0) is {}, which is too large for {}", name_,
                        first + std::ssize(stretch_), value, precision_name<T>);
      }
      if (rounded == 0 && value != 0) ++vanished_;
      stretch_.push_back(rounded);
    }
  });
  vanished_ = comm.sum(vanished_);
}

template <Scalar T>
std::vector<T> VectorInput<T>::local_part(const Layout& layout) const {
  if (!is_generated()) return layout.from_file_order(stretch_);
  return collectively(layout.comm(), [&] {
    std::vector<T> part(layout.local_size(), 1);
    if (name_ == "ones") return part;
    const bool is_random = name_ == "random";
    const Random random = random_for(Purpose::vector, seed_);
    for (Index local = 0; local < layout.local_size(); ++local) {
      const Index i = layout.file_index(local);
      part[local] = is_random ? static_cast<T>(random.at(i).value()) : static_cast<T>(i);
    }
    return part;
  });
}

template class VectorInput<float>;
template class VectorInput<double>;

}  // namespace dspmv
