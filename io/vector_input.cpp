#include "io/vector_input.hpp"

#include <cmath>

#include "core/random.hpp"
#include "io/binary.hpp"
#include "io/hdf5.hpp"
#include "io/matrix_market.hpp"

namespace dspmv {
namespace {

std::vector<double> read_stretch(const Comm& comm, const std::string& name) {
  const InputFile file = recognize(comm, name);
  if (file.kind == FileKind::matrix_market) return matrix_market::read_vector(comm, file);
  if (file.kind == FileKind::hdf5) return hdf5::read_vector(comm, file.path, file.object);
  return binary::read_vector(comm, file);
}

}  // namespace

template <Scalar T>
VectorInput<T>::VectorInput(const Comm& comm, std::string name, Count length, std::string_view role, std::uint64_t seed)
    : name_(std::move(name)), seed_(seed) {
  if (is_generated()) return;
  const std::vector<double> stored = read_stretch(comm, name_);
  const Count first = comm.sum_below(std::ssize(stored));
  if (const Count found = comm.sum(std::ssize(stored)); found != length) {
    throw SharedError(bad_input("{}: has {} values, but needs {}, {}", name_, found, length, role));
  }
  collectively(comm, [&] {
    stretch_.reserve(stored.size());
    for (const double value : stored) {
      const auto rounded = static_cast<T>(value);
      if (!std::isfinite(rounded)) {
        throw bad_input("{}: element {} (counted from 0) is {}, which is {} {}", name_, first + std::ssize(stretch_),
                        value, std::isfinite(value) ? "too large for" : "not finite in", precision_name<T>);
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
